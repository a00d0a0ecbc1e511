//! Two trees, two files, or texts in memory, compared.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::delta::FileDelta;
use crate::error::{Error, ErrorKind, InFile, Result, Warning};
use crate::input::Input;
use crate::line_count;
use crate::listing::Listing;
use crate::options::{Limits, Options};
use crate::pair::{self, Buffers};
use crate::tree::{Scope, Tree, last_component};

/// Where the text of a pair comes from.
#[derive(Debug)]
pub(crate) enum Origin {
    /// The roots are the two files.
    Files,
    /// Each pair is at its name below the roots.
    Directories,
    /// The one pair is made of these files.
    Concatenated([Vec<Input>; 2]),
    /// The pairs by name.
    Memory(BTreeMap<OsString, [Input; 2]>),
}

/// The result of comparing base with diff. Summaries, assembly diffs, verdicts and the files to
/// retain all derive from it.
#[derive(Debug)]
pub struct Comparison {
    /// Base and diff, as in every array of two here.
    pub(crate) roots: [PathBuf; 2],
    pub(crate) origin: Origin,
    /// Files of either tree that are reached by a symbolic link.
    pub(crate) linked: Vec<PathBuf>,
    pub(crate) one_sided: [Vec<OsString>; 2],
    pub(crate) limits: Limits,
    files: Vec<FileDelta>,
    text_diffs: usize,
    warnings: Vec<Warning>,
}

/// A path that both sides have, and what reading it found.
#[derive(Default)]
struct Job {
    file: FileDelta,
    /// If not, only its bytes are compared.
    is_selected: bool,
    bytes_differ: bool,
    warnings: Vec<Warning>,
}

impl Job {
    fn new(name: OsString, is_selected: bool) -> Self {
        let mut job = Self {
            is_selected,
            ..Self::default()
        };
        job.file.base_name = name;
        job
    }

    fn run(&mut self, inputs: &[Input; 2], options: &Options, buffers: &mut Buffers) -> Result<()> {
        if !self.is_selected {
            self.bytes_differ = pair::bytes_differ(inputs, buffers)?;
            return Ok(());
        }
        let mut pair = pair::read_pair(inputs, options, buffers)?;
        self.bytes_differ = pair.bytes_differ;
        self.warnings.append(&mut pair.base.warnings);
        self.warnings.append(&mut pair.diff.warnings);
        let name = std::mem::take(&mut self.file.base_name);
        self.file = FileDelta::new(name, pair.base, pair.diff, options);
        if self.bytes_differ && !self.file.is_changed() && inputs.iter().all(Input::can_be_reread) {
            let lines = line_count::changed_lines(inputs, &mut buffers[0], &options.limits)?;
            self.file.changed_lines = Some(lines);
        }
        Ok(())
    }
}

impl Comparison {
    /// Compares two directories, or two files of any names.
    pub fn new(base: &Path, diff: &Path, options: &Options) -> Result<Self> {
        let roots = [base.to_owned(), diff.to_owned()];
        let mismatch = |file: &Path, directory: &Path| {
            let directory = directory.to_owned();
            Error::from(ErrorKind::FileAgainstDirectory { directory }).in_file(file)
        };
        match (is_directory(base)?, is_directory(diff)?) {
            (true, true) => Self::empty(roots, Origin::Directories, options).read_trees(options),
            (false, false) => {
                let job = Job::new(last_component(base), true);
                let mut comparison = Self::empty(roots, Origin::Files, options);
                comparison.run_jobs(vec![job], options)?;
                comparison.files[0].diff_name = Some(last_component(diff));
                Ok(comparison)
            }
            (false, true) => Err(mismatch(base, diff)),
            (true, false) => Err(mismatch(diff, base)),
        }
    }

    /// Compares listings in memory. Each pair is a name of its own, its text in base and its text
    /// in diff. The options that select files play no part.
    pub fn from_texts<'t>(
        pairs: impl IntoIterator<Item = (&'t str, &'t [u8], &'t [u8])>,
        options: &Options,
    ) -> Result<Self> {
        let roots = ["base", "diff"].map(PathBuf::from);
        let mut inputs = BTreeMap::new();
        for (name, base, diff) in pairs {
            let base = Input::memory(&roots[0].join(name), base);
            let diff = Input::memory(&roots[1].join(name), diff);
            if inputs.insert(OsString::from(name), [base, diff]).is_some() {
                return Err(Error::from(ErrorKind::RepeatedName).in_file(name));
            }
        }
        let jobs = inputs
            .keys()
            .map(|name| Job::new(name.clone(), true))
            .collect();
        let mut comparison = Self::empty(roots, Origin::Memory(inputs), options);
        comparison.run_jobs(jobs, options)?;
        Ok(comparison)
    }

    fn empty(roots: [PathBuf; 2], origin: Origin, options: &Options) -> Self {
        Self {
            roots,
            origin,
            linked: Vec::new(),
            one_sided: Default::default(),
            limits: options.limits,
            files: Vec::new(),
            text_diffs: 0,
            warnings: Vec::new(),
        }
    }

    fn read_trees(mut self, options: &Options) -> Result<Self> {
        let scope = if options.compare_text {
            Scope::Everything
        } else {
            Scope::Selected
        };
        let list = |side: usize| Tree::list(&self.roots[side], options, scope);
        let (base, diff) = pgokit_parallel::join(|| list(0), || list(1));
        let mut trees = [base?, diff?];
        for tree in &mut trees {
            self.warnings.append(&mut tree.warnings);
            self.linked.append(&mut tree.linked);
        }
        let concatenated = options
            .concatenate
            .then(|| [0, 1].map(|side| self.selected_inputs(&trees[side], side)));
        let jobs = self.pair_up(trees, options);
        self.run_jobs(jobs, options)?;
        if let Some(inputs) = concatenated {
            self.read_concatenated(inputs, options)?;
        }
        Ok(self)
    }

    fn selected_inputs(&self, tree: &Tree, side: usize) -> Vec<Input> {
        tree.selected()
            .map(|name| Input::file(self.roots[side].join(name)))
            .collect()
    }

    /// Merges the two sorted lists of paths.
    fn pair_up(&mut self, trees: [Tree; 2], options: &Options) -> Vec<Job> {
        let mut jobs = Vec::with_capacity(trees[0].files.len().min(trees[1].files.len()));
        let mut sides = trees.map(|tree| tree.files.into_iter().peekable());
        loop {
            let order = match sides.each_mut().map(|side| side.peek()) {
                [Some(base), Some(diff)] => base
                    .path
                    .as_encoded_bytes()
                    .cmp(diff.path.as_encoded_bytes()),
                [Some(_), None] => Ordering::Less,
                [None, _] => Ordering::Greater,
            };
            let side = usize::from(order.is_gt());
            let Some(entry) = sides[side].next() else {
                return jobs;
            };
            let is_selected = entry.selected && !options.concatenate;
            if order.is_eq() {
                sides[1].next();
                if is_selected || options.compare_text {
                    jobs.push(Job::new(entry.path, is_selected));
                }
            } else if is_selected {
                self.one_sided[side].push(entry.path);
            }
        }
    }

    fn run_jobs(&mut self, mut jobs: Vec<Job>, options: &Options) -> Result<()> {
        let total = jobs.len() as u64;
        let done = AtomicU64::new(0);
        pgokit_parallel::try_for_each(&mut jobs, |buffers, job| {
            job.run(&self.pair_inputs(&job.file.base_name), options, buffers)?;
            options
                .progress
                .report(done.fetch_add(1, Relaxed) + 1, Some(total));
            Ok::<(), Error>(())
        })?;
        for job in &mut jobs {
            self.text_diffs += usize::from(job.bytes_differ);
            self.warnings.append(&mut job.warnings);
        }
        // Collecting in place reuses the jobs' memory, which matters with 100,000 pairs.
        self.files = jobs
            .into_iter()
            .filter(|job| job.is_selected)
            .map(|job| job.file)
            .collect();
        self.warnings
            .extend(self.files.iter().filter_map(FileDelta::padded_name));
        Ok(())
    }

    fn read_concatenated(&mut self, inputs: [Vec<Input>; 2], options: &Options) -> Result<()> {
        let read = |side: usize| Listing::read_all(&inputs[side], &mut Vec::new(), &options.limits);
        let (base, diff) = pgokit_parallel::join(|| read(0), || read(1));
        let mut base = base?;
        let mut diff = diff?;
        self.warnings.append(&mut base.warnings);
        self.warnings.append(&mut diff.warnings);
        let mut file = FileDelta::new(last_component(&self.roots[0]), base, diff, options);
        file.diff_name = Some(last_component(&self.roots[1]));
        self.warnings.extend(file.padded_name());
        self.files.push(file);
        self.origin = Origin::Concatenated(inputs);
        Ok(())
    }

    fn pair_inputs(&self, name: &OsStr) -> [Input; 2] {
        match &self.origin {
            Origin::Files => self.roots.clone().map(Input::file),
            Origin::Memory(pairs) if pairs.contains_key(name) => pairs[name].clone(),
            _ => self
                .roots
                .each_ref()
                .map(|root| Input::file(root.join(name))),
        }
    }

    /// What one side of `file` was read from.
    pub(crate) fn inputs(&self, file: &FileDelta, side: usize) -> Vec<Input> {
        match &self.origin {
            Origin::Concatenated(inputs) => inputs[side].clone(),
            _ => vec![self.pair_inputs(&file.base_name)[side].clone()],
        }
    }

    /// Every analysed pair, changed or not, in byte order of their paths.
    pub fn files(&self) -> &[FileDelta] {
        &self.files
    }

    /// How many paths of the whole trees, selected or not, have other bytes in diff than in base.
    pub fn text_diffs(&self) -> usize {
        self.text_diffs
    }

    /// Selected files that diff lacks. They take no part in any figure.
    pub fn only_in_base(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.one_sided[0].iter().map(Path::new)
    }

    /// Selected files that base lacks. They take no part in any figure.
    pub fn only_in_diff(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.one_sided[1].iter().map(Path::new)
    }

    /// What was odd about the inputs.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

pub(crate) fn is_directory(path: &Path) -> Result<bool> {
    Ok(std::fs::metadata(path).in_file(path)?.is_dir())
}
