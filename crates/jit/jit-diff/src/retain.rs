//! Deleting the listings that nobody will read.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::comparison::Origin;
use crate::error::InFile;
use crate::{Comparison, Error, FileDelta};

/// Links followed from one file; operating systems give up sooner.
const MAX_LINKS: usize = 64;

/// The files that retaining would delete. Making it changes nothing on disk.
#[derive(Debug, Default)]
pub struct Deletion {
    paths: Vec<PathBuf>,
    spared: usize,
}

/// Resolves the directory of a path but not its last component: that is the entry
/// which deleting the path removes.
#[derive(Default)]
struct Entries(HashMap<PathBuf, PathBuf>);

impl Entries {
    fn of(&mut self, path: &Path) -> Result<PathBuf, Error> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Ok(path.to_owned());
        };
        if !self.0.contains_key(parent) {
            let real = fs::canonicalize(Path::new(".").join(parent)).in_file(parent)?;
            self.0.insert(parent.to_owned(), real);
        }
        Ok(self.0[parent].join(name))
    }
}

impl Comparison {
    /// Plans to delete both sides of every analysed pair but those in `keep`.
    ///
    /// Nothing is planned for two explicit files, concatenated files, or one directory given
    /// twice. A file is spared if a link leads to it out of both trees, or if a file that
    /// stays is the same file or a link to it.
    pub fn plan_deletion<'c>(
        &'c self,
        keep: impl IntoIterator<Item = &'c FileDelta>,
    ) -> Result<Deletion, Error> {
        let real = |root: &PathBuf| fs::canonicalize(root).in_file(root);
        if !matches!(self.origin, Origin::Directories) {
            return Ok(Deletion::default());
        }
        let roots = [real(&self.roots[0])?, real(&self.roots[1])?];
        if roots[0] == roots[1] {
            return Ok(Deletion::default());
        }
        let keep: HashSet<_> = keep.into_iter().map(|file| &file.base_name).collect();
        let mut entries = Entries::default();
        let (mut doomed, mut needed) = (Vec::new(), HashSet::new());
        for file in self.files() {
            for root in &self.roots {
                let entry = entries.of(&root.join(&file.base_name))?;
                if keep.contains(&file.base_name) {
                    needed.insert(entry);
                } else {
                    doomed.push(entry);
                }
            }
        }
        // A file can be in a pair and one-sided at once when one tree lies inside the other.
        for (root, names) in self.roots.iter().zip(&self.one_sided) {
            for name in names {
                needed.insert(entries.of(&root.join(name))?);
            }
        }
        doomed.sort_unstable();
        doomed.dedup();
        let inside = |entry: &PathBuf| roots.iter().any(|root| entry.starts_with(root));
        for link in &self.linked {
            let mut entry = entries.of(link)?;
            if doomed.binary_search(&entry).is_ok() && inside(&entry) && !needed.contains(&entry) {
                continue;
            }
            for _ in 0..MAX_LINKS {
                let Ok(target) = fs::read_link(&entry) else {
                    break;
                };
                entry = entries.of(&entry.with_file_name("").join(target))?;
                needed.insert(entry.clone());
            }
        }
        let planned = doomed.len();
        doomed.retain(|entry| inside(entry) && !needed.contains(entry));
        Ok(Deletion {
            spared: planned - doomed.len(),
            paths: doomed,
        })
    }
}

impl Deletion {
    /// The files to delete, as absolute paths without links in their directories.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// How many files stay only because deleting them would not be safe.
    pub fn spared(&self) -> usize {
        self.spared
    }

    /// Deletes the files, and stops at the first that cannot be deleted. Of a symbolic
    /// link only the link goes.
    pub fn execute(self) -> Result<(), Error> {
        self.paths
            .iter()
            .try_for_each(|path| fs::remove_file(path).in_file(path))
    }
}
