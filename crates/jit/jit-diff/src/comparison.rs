//! Two trees, or two files, compared.

use std::cmp::Ordering;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::error::InFile;
use crate::tree::{Tree, last_component};
use crate::twin::{self, Source};
use crate::workers::{self, Buffers};
use crate::{Error, FileDelta, Listing, Options, Progress, Warning, line_count};

/// Where the text of a pair came from.
#[derive(Debug)]
pub(crate) enum Origin {
    /// The roots are the two files.
    Files,
    /// Each pair is at its name below the roots.
    Directories,
    /// The one pair is made of these files.
    Concatenated([Vec<PathBuf>; 2]),
}

/// The result of comparing base with diff. Summaries, assembly diffs and the files to
/// retain all derive from it.
#[derive(Debug)]
pub struct Comparison {
    pub(crate) roots: [PathBuf; 2],
    pub(crate) origin: Origin,
    /// Files of either tree that are reached by a symbolic link.
    pub(crate) linked: Vec<PathBuf>,
    pub(crate) one_sided: [Vec<OsString>; 2],
    files: Vec<FileDelta>,
    text_diffs: usize,
    warnings: Vec<Warning>,
}

/// A path that both sides have.
#[derive(Default)]
struct Job {
    file: FileDelta,
    analyse: bool,
    differs: bool,
    warnings: Vec<Warning>,
}

impl Job {
    fn new(base_name: OsString, analyse: bool) -> Self {
        let mut job = Self {
            analyse,
            ..Self::default()
        };
        job.file.base_name = base_name;
        job
    }

    fn run(
        &mut self,
        paths: [&Path; 2],
        options: &Options,
        buffers: &mut Buffers,
    ) -> Result<(), Error> {
        if !self.analyse {
            self.differs = twin::bytes_differ(paths, buffers)?;
            return Ok(());
        }
        let ([base, diff], differs) =
            twin::read_pair(paths, options.compare_text, buffers, &mut self.warnings)?;
        self.file = FileDelta::new(
            std::mem::take(&mut self.file.base_name),
            base,
            diff,
            options,
        );
        self.differs = differs;
        // A pipe cannot be read a second time.
        if differs && !self.file.is_changed() && paths.iter().all(|path| path.is_file()) {
            self.file.changed_lines = Some(line_count::changed_lines(paths, &mut buffers[0])?);
        }
        Ok(())
    }
}

impl Comparison {
    /// Compares two directories, or two files of any names.
    pub fn new(base: &Path, diff: &Path, options: &Options) -> Result<Self, Error> {
        Self::with_progress(base, diff, options, &|_, _| {})
    }

    /// The same, telling `progress` of each file done.
    pub fn with_progress(
        base: &Path,
        diff: &Path,
        options: &Options,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let is_directory = |path: &Path| {
            std::fs::metadata(path)
                .map(|found| found.is_dir())
                .in_file(path)
        };
        let mut result = Self {
            roots: [base.to_owned(), diff.to_owned()],
            origin: Origin::Files,
            linked: Vec::new(),
            one_sided: Default::default(),
            files: Vec::new(),
            text_diffs: 0,
            warnings: Vec::new(),
        };
        let mixed = |file: &Path, directory: &Path| Error::FileAgainstDirectory {
            file: file.to_owned(),
            directory: directory.to_owned(),
        };
        match (is_directory(base)?, is_directory(diff)?) {
            (true, true) => result.read_directories(options, progress)?,
            (false, false) => {
                let mut job = Job::new(last_component(base), true);
                job.run([base, diff], options, &mut Buffers::default())?;
                job.file.diff_name = Some(last_component(diff));
                result.collect(vec![job]);
            }
            (false, true) => return Err(mixed(base, diff)),
            (true, false) => return Err(mixed(diff, base)),
        }
        let padded = result.files.iter().filter_map(FileDelta::padded_name);
        result.warnings.extend(padded);
        Ok(result)
    }

    fn read_directories(&mut self, options: &Options, progress: Progress<'_>) -> Result<(), Error> {
        let mut trees = self.roots.each_ref().map(|root| (root, Tree::default()));
        workers::for_each(
            &mut trees,
            options.threads,
            &|_, _| {},
            |(root, tree), _| {
                Tree::list(root, options, options.compare_text).map(|listed| *tree = listed)
            },
        )?;
        let mut trees = trees.map(|(_, tree)| tree);
        for tree in &mut trees {
            self.warnings.append(&mut tree.warnings);
            self.linked.append(&mut tree.linked);
        }
        self.origin = Origin::Directories;
        let whole = options
            .concatenate
            .then(|| self.concatenate(&trees, options))
            .transpose()?;
        let mut jobs = self.pair_up(trees, options);
        workers::for_each(&mut jobs, options.threads, progress, |job, buffers| {
            let [base, diff] = self
                .roots
                .each_ref()
                .map(|root| root.join(&job.file.base_name));
            job.run([&base, &diff], options, buffers)
        })?;
        self.collect(jobs);
        self.files.extend(whole);
        Ok(())
    }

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
            let analyse = entry.selected && !options.concatenate;
            if order.is_eq() {
                sides[1].next();
                if analyse || options.compare_text {
                    jobs.push(Job::new(entry.path, analyse));
                }
            } else if analyse {
                self.one_sided[side].push(entry.path);
            }
        }
    }

    fn concatenate(&mut self, trees: &[Tree; 2], options: &Options) -> Result<FileDelta, Error> {
        let paths = [0, 1].map(|side| {
            trees[side]
                .selected()
                .map(|path| self.roots[side].join(path))
                .collect::<Vec<_>>()
        });
        let mut sides = paths
            .each_ref()
            .map(|paths| (paths, Listing::default(), Vec::new()));
        workers::for_each(
            &mut sides,
            options.threads,
            &|_, _| {},
            |(paths, listing, warnings), buffers| {
                paths.iter().try_for_each(|path| {
                    let length = listing
                        .append(Source::open(path)?, &mut buffers[0])
                        .in_file(path)?;
                    warnings.extend(listing.end_file(path, length));
                    Ok(())
                })
            },
        )?;
        let [base, diff] = sides.map(|(_, listing, mut warnings)| {
            self.warnings.append(&mut warnings);
            listing
        });
        let mut file = FileDelta::new(last_component(&self.roots[0]), base, diff, options);
        file.diff_name = Some(last_component(&self.roots[1]));
        self.origin = Origin::Concatenated(paths);
        Ok(file)
    }

    fn collect(&mut self, jobs: Vec<Job>) {
        let analysed = jobs.into_iter().filter_map(|mut job| {
            self.text_diffs += usize::from(job.differs);
            self.warnings.append(&mut job.warnings);
            job.analyse.then_some(job.file)
        });
        self.files = analysed.collect();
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

    /// The files that `file` was read from: base, then diff.
    pub fn sources(&self, file: &FileDelta) -> [Vec<PathBuf>; 2] {
        match &self.origin {
            Origin::Files => self.roots.clone().map(|root| vec![root]),
            Origin::Directories => self
                .roots
                .each_ref()
                .map(|root| vec![root.join(&file.base_name)]),
            Origin::Concatenated(paths) => paths.clone(),
        }
    }
}
