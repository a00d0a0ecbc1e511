//! Walking a folder in a fixed order.

use std::collections::HashSet;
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
    /// A symbolic link to a folder that the walk visits under another name.
    RepeatedFolder,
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
    /// Whether a link to a folder was followed on the way to it.
    pub is_behind_link: bool,
}

/// Everything below a folder but its subfolders themselves, depth first and sorted by name. Links
/// to folders are followed, but no folder is visited twice. Hidden folders are not entered.
#[derive(Debug)]
pub struct Walk {
    /// The folder to enter next, and whether it is behind a link.
    to_enter: Option<(PathBuf, bool)>,
    open: Vec<OpenFolder>,
    /// The folders outside the top one that links have led to, by their paths without links.
    linked_folders: HashSet<PathBuf>,
    recursive: bool,
    follow_links: bool,
    include_hidden: bool,
}

/// A folder's names are packed in one buffer, since it may hold millions of profiles.
#[derive(Debug)]
struct OpenFolder {
    path: PathBuf,
    canonical: PathBuf,
    is_behind_link: bool,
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
    fn read(path: &Path, is_behind_link: bool) -> io::Result<Self> {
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
            is_behind_link,
            names,
            entries,
        })
    }
}

impl Walk {
    /// A walk of `folder` and its subfolders.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            to_enter: Some((folder.into(), false)),
            open: Vec::new(),
            linked_folders: HashSet::new(),
            recursive: true,
            follow_links: true,
            include_hidden: false,
        }
    }

    /// Whether to enter subfolders.
    #[must_use]
    pub fn recursive(self, recursive: bool) -> Self {
        Self { recursive, ..self }
    }

    /// Whether to follow links to folders.
    #[must_use]
    pub fn follow_links(self, follow_links: bool) -> Self {
        Self {
            follow_links,
            ..self
        }
    }

    /// Whether a leading dot is part of a name like any other. Our temporary files stay hidden.
    #[must_use]
    pub fn include_hidden(self, include_hidden: bool) -> Self {
        Self {
            include_hidden,
            ..self
        }
    }

    fn hides(&self, name: &OsStr) -> bool {
        if self.include_hidden {
            name.as_encoded_bytes()
                .starts_with(crate::temporary::PREFIX.as_bytes())
        } else {
            is_hidden(name)
        }
    }

    /// The kind of an entry that is not a regular file itself. A folder has none, and is entered
    /// next if the options allow.
    fn classify(&mut self, path: &Path, is_behind_link: bool) -> io::Result<Option<EntryKind>> {
        let is_link = path.is_symlink();
        let found = match fs::metadata(path) {
            Ok(found) => found,
            Err(_) if is_link => return Ok(Some(EntryKind::DanglingLink)),
            Err(error) => return Err(error),
        };
        if found.is_file() {
            return Ok(Some(EntryKind::LinkToFile));
        }
        if !found.is_dir() {
            return Ok(Some(EntryKind::Special));
        }
        if !self.recursive || is_link && !self.follow_links {
            return Ok(None);
        }
        if is_link || is_behind_link {
            let target = path.canonicalize()?;
            if self
                .open
                .iter()
                .any(|open| open.canonical.starts_with(&target))
            {
                return Ok(Some(EntryKind::LinkLoop));
            }
            if self.visits_directly(&target) || !self.linked_folders.insert(target) {
                return Ok(Some(EntryKind::RepeatedFolder));
            }
        }
        self.to_enter = Some((path.to_owned(), is_link || is_behind_link));
        Ok(None)
    }

    /// Whether the walk reaches `target`, a path without links, without following any.
    fn visits_directly(&self, target: &Path) -> bool {
        let inside = self
            .open
            .first()
            .and_then(|top| target.strip_prefix(&top.canonical).ok());
        inside.is_some_and(|inside| !inside.iter().any(|name| self.hides(name)))
    }
}

impl Iterator for Walk {
    type Item = Result<FolderEntry, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some((path, is_behind_link)) = self.to_enter.take() {
                match OpenFolder::read(&path, is_behind_link) {
                    Ok(folder) => self.open.push(folder),
                    Err(error) => return Some(Err(Error::io(&path, error))),
                }
            }
            let Some(entry) = self.open.last_mut()?.entries.pop() else {
                self.open.pop();
                continue;
            };
            let folder = self.open.last()?;
            let is_behind_link = folder.is_behind_link;
            let name = entry.name(&folder.names).to_os_str_lossy();
            let path = folder.path.join(&name);
            let kind = if self.hides(&name) {
                EntryKind::Hidden
            } else if entry.is_regular_file {
                EntryKind::File
            } else {
                match self.classify(&path, is_behind_link) {
                    Ok(Some(kind)) => kind,
                    Ok(None) => continue,
                    Err(error) => return Some(Err(Error::io(&path, error))),
                }
            };
            return Some(Ok(FolderEntry {
                path,
                kind,
                is_behind_link,
            }));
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
            EntryKind::Hidden | EntryKind::RepeatedFolder | EntryKind::Special => return None,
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
