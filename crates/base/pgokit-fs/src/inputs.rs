//! The inputs of a merge: named, listed in a file, or found in a folder.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::error::Error;
use crate::kind::is_report_file;
use crate::list_file::{ListFile, ListSyntax, ListedInput};
use crate::target::{Target, is_same_file};
use crate::walk::{EntryKind, FolderEntry, Walk, is_hidden};

/// Files, folders and lists of them, expanded lazily so that millions of inputs fit in memory.
///
/// What is named or listed is always an input. A folder yields the files below it, except hidden
/// ones, the job's own outputs and lists, pgokit's reports, and links to its other files.
#[derive(Debug, Default)]
pub struct InputList {
    named: Vec<ListedInput>,
    lists: Vec<ListFile>,
    /// Paths without links.
    outputs: Vec<PathBuf>,
    /// Paths without links, of the job's lists and other side files.
    side_files: Vec<PathBuf>,
    skipped_extensions: &'static [&'static str],
    passed_over: Mutex<PassedOver>,
}

/// What the folders held besides inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassedOver {
    /// The job's own outputs, from an earlier run.
    pub outputs: Vec<PathBuf>,
    /// How many links led to a file that the folder yields anyway.
    pub duplicates: u64,
    /// How many files were hidden, reports, or otherwise no inputs.
    pub others: u64,
}

type Inputs<'a> = Box<dyn Iterator<Item = Result<ListedInput, Error>> + Send + 'a>;

impl InputList {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file or a folder. Each file in a folder has the folder's weight.
    pub fn add(&mut self, input: ListedInput) {
        self.named.push(input);
    }

    /// Adds the files and folders that the file at `path` lists; `-` is standard input.
    pub fn add_list(&mut self, path: &Path, syntax: ListSyntax) -> Result<(), Error> {
        self.lists.push(ListFile::open(path, syntax)?);
        Ok(())
    }

    /// Lets folders also pass over files with these extensions, in any letter case.
    #[must_use]
    pub fn skip_extensions(self, skipped_extensions: &'static [&'static str]) -> Self {
        Self {
            skipped_extensions,
            ..self
        }
    }

    /// Whether nothing has been added.
    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.lists.is_empty()
    }

    /// Every input file: those added directly, then those of the lists. It may be called again
    /// for another pass.
    pub fn files(&self) -> impl Iterator<Item = Result<ListedInput, Error>> + Send {
        self.update_passed_over(|passed| *passed = PassedOver::default());
        self.mentioned().flat_map(|input| -> Inputs<'_> {
            match input {
                Ok(folder) if folder.path.is_dir() => self.files_in(folder),
                other => Box::new(std::iter::once(other)),
            }
        })
    }

    /// What the latest pass of [`files`](Self::files) has left out so far.
    pub fn passed_over(&self) -> PassedOver {
        let passed = self.passed_over.lock();
        passed.unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The paths as they were named or listed, with folders not expanded.
    pub(crate) fn mentioned(&self) -> impl Iterator<Item = Result<ListedInput, Error>> + Send {
        let listed = self.lists.iter().flat_map(ListFile::entries);
        self.named.iter().cloned().map(Ok).chain(listed)
    }

    pub(crate) fn named_paths(&self) -> impl Iterator<Item = &Path> {
        self.named.iter().map(|input| input.path.as_path())
    }

    pub(crate) fn list_paths(&self) -> impl Iterator<Item = &Path> {
        self.lists.iter().map(|list| list.path.as_path())
    }

    /// Keeps the job's other files out of what folders yield.
    pub(crate) fn exclude(&mut self, outputs: Vec<PathBuf>, side_files: &[PathBuf]) {
        self.outputs = outputs;
        self.side_files = side_files
            .iter()
            .filter_map(|path| path.canonicalize().ok())
            .collect();
    }

    fn files_in(&self, folder: ListedInput) -> Inputs<'_> {
        Box::new(Walk::new(&folder.path).filter_map(move |entry| {
            let entry = match entry {
                Ok(entry) if entry.kind == EntryKind::LinkLoop => {
                    let cause = io::Error::other("the link makes a loop");
                    return Some(Err(Error::io(&entry.path, cause)));
                }
                Ok(entry) => entry,
                Err(error) => return Some(Err(error)),
            };
            if is_among(&entry, &self.outputs) {
                self.update_passed_over(|passed| passed.outputs.push(entry.path));
                return None;
            }
            if !self.may_be_input(&entry) {
                self.update_passed_over(|passed| passed.others += 1);
                return None;
            }
            if self.is_second_name(&entry, &folder.path) {
                self.update_passed_over(|passed| passed.duplicates += 1);
                return None;
            }
            Some(Ok(ListedInput {
                path: entry.path,
                weight: folder.weight,
            }))
        }))
    }

    /// A dangling link passes, so that it is reported as an input that cannot be read.
    fn may_be_input(&self, entry: &FolderEntry) -> bool {
        /// Opening every file twice would slow a merge of many small ones.
        const NEVER_REPORTS: &[&str] = &["prof", "profraw", "profdata", "afdo"];
        if matches!(entry.kind, EntryKind::Hidden | EntryKind::Special)
            || has_extension(&entry.path, self.skipped_extensions)
            || is_among(entry, &self.side_files)
        {
            return false;
        }
        has_extension(&entry.path, NEVER_REPORTS) || !is_report_file(&entry.path)
    }

    /// Whether `entry` is a link to what `folder` yields anyway, such as `latest -> monday.prof`.
    fn is_second_name(&self, entry: &FolderEntry, folder: &Path) -> bool {
        if entry.kind != EntryKind::LinkToFile {
            return entry.kind == EntryKind::RepeatedFolder;
        }
        let (Ok(folder), Ok(target)) = (folder.canonicalize(), entry.path.canonicalize()) else {
            return false;
        };
        let Ok(inside) = target.strip_prefix(folder) else {
            return false;
        };
        !inside.iter().any(is_hidden) && !has_extension(inside, self.skipped_extensions)
    }

    fn update_passed_over(&self, change: impl FnOnce(&mut PassedOver)) {
        let passed = self.passed_over.lock();
        change(&mut passed.unwrap_or_else(PoisonError::into_inner));
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let is_listed = |own: &OsStr| {
        extensions
            .iter()
            .any(|other| own.eq_ignore_ascii_case(other))
    };
    path.extension().is_some_and(is_listed)
}

/// Whether `entry` leads to one of `files`, which are paths without links.
fn is_among(entry: &FolderEntry, files: &[PathBuf]) -> bool {
    match entry.kind {
        // Comparing names first spares a system call for nearly every file.
        EntryKind::File => files.iter().any(|file| {
            let name = file.file_name().unwrap_or_default();
            let own_name = entry.path.file_name().unwrap_or_default();
            own_name.eq_ignore_ascii_case(name) && is_same_file(&entry.path, file)
        }),
        EntryKind::LinkToFile | EntryKind::DanglingLink => {
            matches!(Target::of(&entry.path), Ok(Target::File(target)) if files.contains(&target))
        }
        _ => false,
    }
}
