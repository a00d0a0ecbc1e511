//! Which files of a directory take part.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use pgokit_fs::{EntryKind, FolderEntry, Walk};

use crate::error::{Error, Result, Warning};
use crate::options::Options;

/// A file below a root.
#[derive(Debug)]
pub(crate) struct Entry {
    /// Relative, with `/` between components.
    pub(crate) path: OsString,
    /// Whether the options choose it for analysis.
    pub(crate) selected: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Tree {
    /// In byte order of their paths.
    pub(crate) files: Vec<Entry>,
    /// The files that are symbolic links or lie behind one.
    pub(crate) linked: Vec<PathBuf>,
    pub(crate) warnings: Vec<Warning>,
}

/// Which files of a directory to list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Selected,
    /// As `git diff` does for the .NET tool, whatever the options select.
    Everything,
}

impl Tree {
    pub(crate) fn list(root: &Path, options: &Options, scope: Scope) -> Result<Self> {
        // The .NET tool reads files whose names start with a dot. They pair up by name like any
        // other, so none is counted twice.
        let walk = Walk::new(root)
            .include_hidden(true)
            .recursive(options.recursive || scope == Scope::Everything)
            .follow_links(options.recursive);
        let selection = Selection::new(options);
        let mut tree = Self::default();
        for entry in walk {
            match entry {
                Ok(entry) => tree.add(root, entry, &selection, scope),
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    if options.recursive || path == root {
                        return Err(walk_error(error).in_file(path));
                    }
                    let reason = "it cannot be listed";
                    tree.warnings.push(Warning::NotEntered { path, reason });
                }
            }
        }
        tree.files
            .sort_unstable_by(|a, b| a.path.as_encoded_bytes().cmp(b.path.as_encoded_bytes()));
        Ok(tree)
    }

    fn add(&mut self, root: &Path, entry: FolderEntry, selection: &Selection, scope: Scope) {
        let relative = entry.path.strip_prefix(root).unwrap_or(&entry.path);
        let selected = selection.contains(relative);
        match entry.kind {
            EntryKind::File | EntryKind::LinkToFile => {
                if selected || scope == Scope::Everything {
                    self.files.push(Entry {
                        path: with_slashes(relative),
                        selected,
                    });
                }
                if entry.is_behind_link || entry.kind == EntryKind::LinkToFile {
                    self.linked.push(entry.path);
                }
            }
            EntryKind::LinkLoop | EntryKind::RepeatedFolder => {
                self.warnings.push(Warning::NotEntered {
                    path: entry.path,
                    reason: "the link leads to a directory that is read anyway, or into a loop",
                })
            }
            EntryKind::DanglingLink if selected => self.warnings.push(Warning::Skipped {
                path: entry.path,
                reason: "the link leads nowhere",
            }),
            EntryKind::Special if selected => self.warnings.push(Warning::Skipped {
                path: entry.path,
                reason: "it is not a regular file",
            }),
            _ => {}
        }
    }

    pub(crate) fn selected(&self) -> impl Iterator<Item = &OsStr> {
        self.files
            .iter()
            .filter(|file| file.selected)
            .map(|file| &*file.path)
    }
}

/// The last component of `path` as typed, for showing.
pub(crate) fn last_component(path: &Path) -> OsString {
    path.components()
        .next_back()
        .map(|last| last.as_os_str().to_owned())
        .unwrap_or_default()
}

fn with_slashes(relative: &Path) -> OsString {
    let mut joined = OsString::with_capacity(relative.as_os_str().len());
    for component in relative {
        if !joined.is_empty() {
            joined.push("/");
        }
        joined.push(component);
    }
    joined
}

fn walk_error(error: pgokit_fs::Error) -> Error {
    match error.into_kind() {
        pgokit_fs::ErrorKind::Io(error) => error.into(),
        other => io::Error::other(other).into(),
    }
}

/// The files that the options choose.
struct Selection {
    pattern: Vec<char>,
    recursive: bool,
}

impl Selection {
    fn new(options: &Options) -> Self {
        Self {
            pattern: options.pattern.chars().collect(),
            recursive: options.recursive,
        }
    }

    fn contains(&self, relative: &Path) -> bool {
        let is_in_reach = self.recursive || relative.iter().count() == 1;
        is_in_reach
            && relative
                .file_name()
                .is_some_and(|name| matches(&self.pattern, name))
    }
}

impl Options {
    /// Whether reading the directory `root` would take a file at `path` for a listing. The file
    /// need not exist, so a caller can keep its own outputs from becoming inputs.
    pub fn selects(&self, root: &Path, path: &Path) -> bool {
        let folder = Path::new(".").join(path).with_file_name("");
        let (Ok(root), Ok(folder)) = (root.canonicalize(), folder.canonicalize()) else {
            return false;
        };
        let (Ok(inside), Some(name)) = (folder.strip_prefix(root), path.file_name()) else {
            return false;
        };
        Selection::new(self).contains(&inside.join(name))
    }
}

/// Glob matching in which only `*` and `?` are special.
fn matches(pattern: &[char], name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let mut at = 0;
    let mut rest = name.chars();
    // Where the pattern goes on after the last star, and the text that the star has not taken.
    let mut last_star = None;
    loop {
        let mut after = rest.clone();
        match (pattern.get(at), after.next()) {
            (None, None) => return true,
            (Some('*'), _) => {
                at += 1;
                last_star = Some((at, rest.clone()));
            }
            (Some(&wanted), Some(found)) if wanted == '?' || wanted == found => {
                at += 1;
                rest = after;
            }
            // A mismatch: let the last star take one more character.
            _ => {
                let Some((after_star, untaken)) = &mut last_star else {
                    return false;
                };
                if untaken.next().is_none() {
                    return false;
                }
                at = *after_star;
                rest = untaken.clone();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_star_and_question_mark_are_special() {
        let matches = |pattern: &str, name: &str| {
            super::matches(&pattern.chars().collect::<Vec<_>>(), name.as_ref())
        };
        assert!(matches("*.dasm", ".dasm"));
        assert!(matches("a*b?.dasm", "a.b.bé.dasm"));
        assert!(matches("[a].dasm", "[a].dasm"));
        assert!(!matches("[a].dasm", "a.dasm"));
        assert!(!matches("*.dasm", "a.dasm.old"));
        assert!(!matches("*.dasm", "a.DASM"));
    }
}
