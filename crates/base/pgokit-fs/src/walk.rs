//! Walking a folder in a fixed order.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::error::Error;

/// What a [`Walk`] found at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EntryKind {
    /// A regular file.
    File,
    /// A symbolic link to a regular file.
    LinkToFile,
    /// A file or folder whose name starts with a dot, as our temporary files' names do.
    Hidden,
    /// A symbolic link to nothing.
    DanglingLink,
    /// A symbolic link to a folder that the walk is already inside.
    LinkLoop,
    /// A pipe, socket or device.
    Special,
}

/// A path below the folder of a [`Walk`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FolderEntry {
    /// The path, starting with the folder's as it was given.
    pub path: PathBuf,
    /// What is there.
    pub kind: EntryKind,
}

/// Everything below a folder but its subfolders themselves, depth first and sorted by name. Links
/// to folders are followed; hidden folders are not entered.
#[derive(Debug)]
pub struct Walk {
    to_enter: Option<PathBuf>,
    open: Vec<OpenFolder>,
    recursive: bool,
}

/// A folder's names are packed in one buffer, since it may hold millions of profiles.
#[derive(Debug)]
struct OpenFolder {
    path: PathBuf,
    canonical: PathBuf,
    names: Vec<u8>,
    /// What is still to come, last name first.
    entries: Vec<PackedEntry>,
}

#[derive(Debug)]
struct PackedEntry {
    start: usize,
    length: u32,
    is_regular_file: bool,
}

impl PackedEntry {
    fn name<'a>(&self, names: &'a [u8]) -> &'a [u8] {
        &names[self.start..][..self.length as usize]
    }
}

impl OpenFolder {
    fn read(path: &Path) -> io::Result<Self> {
        let mut names = Vec::new();
        let mut entries = Vec::new();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let name = entry.file_name();
            entries.push(PackedEntry {
                start: names.len(),
                length: name.len() as u32,
                is_regular_file: entry.file_type().is_ok_and(|kind| kind.is_file()),
            });
            names.extend_from_slice(name.as_encoded_bytes());
        }
        entries.sort_unstable_by(|a, b| b.name(&names).cmp(a.name(&names)));
        Ok(Self {
            path: path.to_owned(),
            canonical: path.canonicalize()?,
            names,
            entries,
        })
    }
}

impl Walk {
    /// A walk of `folder` and its subfolders.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            to_enter: Some(folder.into()),
            open: Vec::new(),
            recursive: true,
        }
    }

    /// Whether to enter subfolders.
    #[must_use]
    pub fn recursive(self, recursive: bool) -> Self {
        Self { recursive, ..self }
    }

    /// The kind of an entry that is not a regular file itself; `None` for a folder.
    fn classify(&self, path: &Path) -> io::Result<Option<EntryKind>> {
        let found = match fs::metadata(path) {
            Ok(found) => found,
            Err(_) if path.is_symlink() => return Ok(Some(EntryKind::DanglingLink)),
            Err(error) => return Err(error),
        };
        if found.is_file() {
            return Ok(Some(EntryKind::LinkToFile));
        }
        if !found.is_dir() {
            return Ok(Some(EntryKind::Special));
        }
        let canonical = path.canonicalize()?;
        let is_loop = self.open.iter().any(|open| open.canonical == canonical);
        Ok((is_loop && self.recursive).then_some(EntryKind::LinkLoop))
    }
}

impl Iterator for Walk {
    type Item = Result<FolderEntry, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(path) = self.to_enter.take() {
                match OpenFolder::read(&path) {
                    Ok(folder) => self.open.push(folder),
                    Err(error) => return Some(Err(Error::io(&path, error))),
                }
            }
            let folder = self.open.last_mut()?;
            let Some(entry) = folder.entries.pop() else {
                self.open.pop();
                continue;
            };
            let name = entry.name(&folder.names).to_os_str_lossy();
            let path = folder.path.join(&name);
            let kind = if is_hidden(&name) {
                EntryKind::Hidden
            } else if entry.is_regular_file {
                EntryKind::File
            } else {
                match self.classify(&path) {
                    Ok(Some(kind)) => kind,
                    Ok(None) => {
                        self.to_enter = self.recursive.then_some(path);
                        continue;
                    }
                    Err(error) => return Some(Err(Error::io(&path, error))),
                }
            };
            return Some(Ok(FolderEntry { path, kind }));
        }
    }
}

pub(crate) fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// Every file below `folder` that is not hidden, depth first and sorted by name. Links are
/// followed; one that dangles or makes a loop is an error that names it.
pub fn files_below(folder: &Path) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    Walk::new(folder).filter_map(|entry| {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => return Some(Err(io::Error::other(error))),
        };
        let cause = match entry.kind {
            EntryKind::File | EntryKind::LinkToFile => return Some(Ok(entry.path)),
            EntryKind::Hidden | EntryKind::Special => return None,
            EntryKind::DanglingLink => "the link leads nowhere",
            EntryKind::LinkLoop => "the link makes a loop",
        };
        let message = format!("{}: {cause}", entry.path.display());
        Some(Err(io::Error::other(message)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_listed_in_order_without_hidden_ones() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["c", "b/x", "a", ".git/config", "b/.pgokit-1.tmp"] {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, name).unwrap();
        }
        let contents: Vec<_> = files_below(folder.path())
            .map(|path| fs::read_to_string(path.unwrap()).unwrap())
            .collect();
        assert_eq!(contents, ["a", "b/x", "c"]);
    }
}
