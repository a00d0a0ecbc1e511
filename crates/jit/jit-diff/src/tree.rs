//! Which files of a directory take part.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::InFile;
use crate::{Error, Options, Warning};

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

impl Tree {
    /// Lists the selected files of `root`, and with `whole` all the others too.
    pub(crate) fn list(root: &Path, options: &Options, whole: bool) -> Result<Self, Error> {
        let pattern: Vec<char> = options.pattern.chars().collect();
        let mut tree = Self::default();
        let real_root = fs::canonicalize(root).in_file(root)?;
        let mut entered = HashSet::new();
        let mut pending = vec![(OsString::new(), false)];
        while let Some((prefix, behind_link)) = pending.pop() {
            let directory = root.join(&prefix);
            let in_reach = options.recursive || prefix.is_empty();
            let entries = match fs::read_dir(&directory) {
                Err(_) if !in_reach => {
                    tree.warnings.push(Warning::Skipped {
                        path: directory,
                        reason: "it cannot be listed",
                    });
                    continue;
                }
                entries => entries.in_file(&directory)?,
            };
            let mut found = Vec::new();
            for entry in entries {
                let entry = entry.in_file(&directory)?;
                found.push((entry.file_name(), entry.file_type().in_file(&directory)?));
            }
            // Of two links to one directory the first is followed, so the order matters.
            found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            for (name, mut kind) in found {
                let selected = in_reach && matches(&pattern, &name);
                let is_link = kind.is_symlink();
                let mut skip = |reason| {
                    tree.warnings.push(Warning::Skipped {
                        path: directory.join(&name),
                        reason,
                    })
                };
                if is_link {
                    let Ok(target) = fs::metadata(directory.join(&name)) else {
                        if selected {
                            skip("the link leads nowhere");
                        }
                        continue;
                    };
                    kind = target.file_type();
                }
                let mut path = prefix.clone();
                path.push(&name);
                if kind.is_dir() {
                    if is_link && options.recursive {
                        let target = fs::canonicalize(directory.join(&name)).in_file(&directory)?;
                        if target.starts_with(&real_root)
                            || real_root.starts_with(&target)
                            || !entered.insert(target)
                        {
                            skip(
                                "the link leads to a directory that is read anyway, or into a loop",
                            );
                            continue;
                        }
                    }
                    if options.recursive || (whole && !is_link) {
                        path.push("/");
                        pending.push((path, behind_link || is_link));
                    }
                } else if kind.is_file() {
                    if is_link || behind_link {
                        tree.linked.push(root.join(&path));
                    }
                    if selected || whole {
                        tree.files.push(Entry { path, selected });
                    }
                } else if selected {
                    skip("it is not a regular file");
                }
            }
        }
        tree.files
            .sort_unstable_by(|a, b| a.path.as_encoded_bytes().cmp(b.path.as_encoded_bytes()));
        Ok(tree)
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

/// Glob matching in which only `*` and `?` are special.
fn matches(pattern: &[char], name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let (mut at, mut rest) = (0, name.chars());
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
                (at, rest) = (at + 1, after)
            }
            _ => {
                let Some((resume, swallowed)) = &mut last_star else {
                    return false;
                };
                if swallowed.next().is_none() {
                    return false;
                }
                (at, rest) = (*resume, swallowed.clone());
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
