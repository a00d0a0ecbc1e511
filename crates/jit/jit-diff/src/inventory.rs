//! The totals and largest methods of one tree.

use std::path::{Path, PathBuf};

use crate::error::InFile;
use crate::summary::first;
use crate::tree::{Tree, last_component};
use crate::twin::Source;
use crate::{
    Error, Listing, Method, Metric, Metrics, Options, Progress, Warning, collate, workers,
};

/// One file of an [`Inventory`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct FileTotals {
    /// The relative path, with `/`.
    pub name: String,
    /// Where it was read from.
    pub path: PathBuf,
    /// The sums over its methods.
    pub totals: Metrics,
    /// How many names it has.
    pub methods: usize,
    /// Only those that can be among the largest.
    largest: Vec<(Box<str>, Method)>,
    warning: Option<Warning>,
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
    pub fn new(
        root: &Path,
        options: &Options,
        metrics: &[Metric],
        count: usize,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let file = |name: &std::ffi::OsStr, path| FileTotals {
            name: name.to_string_lossy().into_owned(),
            path,
            ..FileTotals::default()
        };
        let (mut files, mut warnings) = if std::fs::metadata(root).in_file(root)?.is_dir() {
            let tree = Tree::list(root, options, false)?;
            (
                tree.selected()
                    .map(|name| file(name, root.join(name)))
                    .collect(),
                tree.warnings,
            )
        } else {
            (
                vec![file(&last_component(root), root.to_owned())],
                Vec::new(),
            )
        };
        workers::for_each(&mut files, options.threads, progress, |file, buffers| {
            let mut listing = Listing::default();
            let length = listing
                .append(Source::open(&file.path)?, &mut buffers[0])
                .in_file(&file.path)?;
            file.warning = listing.end_file(&file.path, length);
            file.methods = listing.methods.len();
            listing
                .methods()
                .for_each(|(_, method)| file.totals += &method.metrics);
            for &metric in metrics {
                let largest = first(listing.methods().collect(), count, |a, b| {
                    larger(metric, *a, *b)
                });
                file.largest.extend(
                    largest
                        .into_iter()
                        .map(|(name, method)| (name.into(), *method)),
                );
            }
            file.largest.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            file.largest.dedup_by(|a, b| a.0 == b.0);
            file.largest.shrink_to_fit();
            Ok(())
        })?;
        warnings.extend(files.iter_mut().filter_map(|file| file.warning.take()));
        Ok(Self {
            files,
            metrics: metrics.to_vec(),
            count,
            warnings,
        })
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
    pub fn largest_methods(&self, metric: Metric) -> Vec<(&FileTotals, &str, &Method)> {
        let all = self.files.iter().flat_map(|file| {
            file.largest
                .iter()
                .map(move |(name, method)| (file, &**name, method))
        });
        let measured = all
            .filter(|(_, _, method)| method.metrics[metric] != 0.0)
            .collect();
        first(measured, self.count, |a, b| {
            larger(metric, (a.1, a.2), (b.1, b.2)).then_with(|| a.0.name.cmp(&b.0.name))
        })
    }
}

fn larger(metric: Metric, a: (&str, &Method), b: (&str, &Method)) -> std::cmp::Ordering {
    b.1.metrics[metric]
        .total_cmp(&a.1.metrics[metric])
        .then_with(|| collate::compare(a.0, b.0))
}
