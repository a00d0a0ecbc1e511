//! The totals and largest methods of one tree.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::collate;
use crate::comparison::is_directory;
use crate::error::{Error, Result, Warning};
use crate::input::Input;
use crate::listing::{Listing, Method};
use crate::metric::{Metric, Metrics};
use crate::options::Options;
use crate::summary::first;
use crate::tree::{Scope, Tree, last_component};

/// One file of an [`Inventory`].
#[derive(Debug)]
#[non_exhaustive]
pub struct FileTotals {
    /// The relative path, with `/`.
    pub name: String,
    /// The sums over its methods.
    pub totals: Metrics,
    /// How many names it has.
    pub methods: usize,
    /// Only those that can be among the largest.
    largest: Vec<(Box<str>, Method)>,
    input: Input,
    warnings: Vec<Warning>,
}

impl FileTotals {
    fn unread(name: &OsStr, input: Input) -> Self {
        Self {
            name: name.to_string_lossy().into_owned(),
            totals: Metrics::default(),
            methods: 0,
            largest: Vec::new(),
            input,
            warnings: Vec::new(),
        }
    }

    fn add_up(&mut self, listing: Listing, metrics: &[Metric], count: usize) {
        self.methods = listing.methods.len();
        for (_, method) in listing.methods() {
            self.totals += &method.metrics;
        }
        for &metric in metrics {
            let largest = first(listing.methods().collect(), count, |a, b| {
                larger(metric, *a, *b)
            });
            for (name, method) in largest {
                self.largest.push((name.into(), *method));
            }
        }
        // A method may be among the largest by several metrics.
        self.largest.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        self.largest.dedup_by(|a, b| a.0 == b.0);
        self.largest.shrink_to_fit();
        self.warnings = listing.warnings;
    }
}

/// A row of [`Inventory::largest_methods`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct LargestMethod<'i> {
    /// Its file.
    pub file: &'i FileTotals,
    /// Its name, tier suffix included.
    pub name: &'i str,
    /// Its figures.
    pub method: &'i Method,
}

/// What one tree, or one file, holds.
#[derive(Debug)]
pub struct Inventory {
    files: Vec<FileTotals>,
    pub(crate) metrics: Vec<Metric>,
    count: usize,
    warnings: Vec<Warning>,
}

impl Inventory {
    /// Reads the files that `options` select, keeping the `count` largest methods by each of `metrics`.
    pub fn new(root: &Path, options: &Options, metrics: &[Metric], count: usize) -> Result<Self> {
        let mut inventory = Self::empty(metrics, count);
        if is_directory(root)? {
            let tree = Tree::list(root, options, Scope::Selected)?;
            for name in tree.selected() {
                inventory
                    .files
                    .push(FileTotals::unread(name, Input::file(root.join(name))));
            }
            inventory.warnings = tree.warnings;
        } else {
            let input = Input::file(root.to_owned());
            inventory
                .files
                .push(FileTotals::unread(&last_component(root), input));
        }
        inventory.read_files(options)
    }

    /// Like [`new`](Self::new), for listings in memory: each is a name and its text.
    pub fn from_texts<'t>(
        texts: impl IntoIterator<Item = (&'t str, &'t [u8])>,
        options: &Options,
        metrics: &[Metric],
        count: usize,
    ) -> Result<Self> {
        let mut inventory = Self::empty(metrics, count);
        for (name, text) in texts {
            let input = Input::memory(Path::new(name), text);
            inventory
                .files
                .push(FileTotals::unread(OsStr::new(name), input));
        }
        inventory.files.sort_by(|a, b| a.name.cmp(&b.name));
        inventory.read_files(options)
    }

    fn empty(metrics: &[Metric], count: usize) -> Self {
        Self {
            files: Vec::new(),
            metrics: metrics.to_vec(),
            count,
            warnings: Vec::new(),
        }
    }

    fn read_files(mut self, options: &Options) -> Result<Self> {
        let total = self.files.len() as u64;
        let done = AtomicU64::new(0);
        pgokit_parallel::try_for_each(&mut self.files, |buffer, file| {
            let inputs = std::slice::from_ref(&file.input);
            let listing = Listing::read_all(inputs, buffer, &options.limits)?;
            file.add_up(listing, &self.metrics, self.count);
            options
                .progress
                .report(done.fetch_add(1, Relaxed) + 1, Some(total));
            Ok::<(), Error>(())
        })?;
        for file in &mut self.files {
            self.warnings.append(&mut file.warnings);
        }
        Ok(self)
    }

    /// The metrics that it ranks methods by.
    pub fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    /// Every file read, in byte order of their paths.
    pub fn files(&self) -> &[FileTotals] {
        &self.files
    }

    /// What was odd about the inputs.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The sum of `metric` over all files.
    pub fn total(&self, metric: Metric) -> f64 {
        self.files
            .iter()
            .fold(0.0, |sum, file| sum + file.totals[metric])
    }

    /// How many methods all files have.
    pub fn methods(&self) -> usize {
        self.files.iter().map(|file| file.methods).sum()
    }

    /// The files with the most of `metric`.
    pub fn largest_files(&self, metric: Metric) -> Vec<&FileTotals> {
        let files = self
            .files
            .iter()
            .filter(|file| file.totals[metric] != 0.0)
            .collect();
        first(files, self.count, |a, b| {
            b.totals[metric]
                .total_cmp(&a.totals[metric])
                .then_with(|| a.name.cmp(&b.name))
        })
    }

    /// The methods with the most of `metric`, which is one of those given to [`Inventory::new`].
    pub fn largest_methods(&self, metric: Metric) -> Vec<LargestMethod<'_>> {
        let mut rows = Vec::new();
        for file in &self.files {
            for (name, method) in &file.largest {
                if method.metrics[metric] != 0.0 {
                    rows.push(LargestMethod { file, name, method });
                }
            }
        }
        first(rows, self.count, |a, b| {
            larger(metric, (a.name, a.method), (b.name, b.method))
                .then_with(|| a.file.name.cmp(&b.file.name))
        })
    }
}

fn larger(metric: Metric, a: (&str, &Method), b: (&str, &Method)) -> Ordering {
    b.1.metrics[metric]
        .total_cmp(&a.1.metrics[metric])
        .then_with(|| collate::compare(a.0, b.0))
}
