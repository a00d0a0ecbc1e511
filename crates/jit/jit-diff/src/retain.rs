//! Deleting the listings that nobody will read.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::comparison::{Comparison, Origin};
use crate::delta::FileDelta;
use crate::error::{ErrorKind, InFile, Result};
use crate::metric::Metric;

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
    fn of(&mut self, path: &Path) -> Result<PathBuf> {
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
    /// Plans to delete both sides of every analysed pair but those in `keep`, which were chosen by
    /// `metrics`. It fails if a listing is damaged or one of the metrics was not measured, since
    /// the wrong pairs may then have been chosen.
    ///
    /// Nothing is planned for two explicit files, concatenated files, or one directory given
    /// twice. A file is spared if a link leads to it out of both trees, or if a file that
    /// stays is the same file or a link to it.
    pub fn plan_deletion<'c>(
        &'c self,
        keep: impl IntoIterator<Item = &'c FileDelta>,
        metrics: &[Metric],
    ) -> Result<Deletion> {
        let real = |root: &PathBuf| fs::canonicalize(root).in_file(root);
        if !matches!(self.origin, Origin::Directories) {
            return Ok(Deletion::default());
        }
        let roots = [real(&self.roots[0])?, real(&self.roots[1])?];
        if roots[0] == roots[1] {
            return Ok(Deletion::default());
        }
        for &metric in metrics {
            if let Some(gap) = self.gap_in_pairs(metric) {
                return Err(ErrorKind::Unmeasured(Box::new(gap)).into());
            }
        }
        let keep: HashSet<_> = keep.into_iter().map(|file| &file.base_name).collect();
        let mut entries = Entries::default();
        let mut unwanted = Vec::new();
        let mut needed = HashSet::new();
        for file in self.files() {
            for root in &self.roots {
                let entry = entries.of(&root.join(&file.base_name))?;
                if keep.contains(&file.base_name) {
                    needed.insert(entry);
                } else {
                    unwanted.push(entry);
                }
            }
        }
        // A file can be in a pair and one-sided at once when one tree lies inside the other.
        for (root, names) in self.roots.iter().zip(&self.one_sided) {
            for name in names {
                needed.insert(entries.of(&root.join(name))?);
            }
        }
        unwanted.sort_unstable();
        unwanted.dedup();
        let inside = |entry: &PathBuf| roots.iter().any(|root| entry.starts_with(root));
        // Whatever a link that stays leads through must stay too.
        for link in &self.linked {
            let mut entry = entries.of(link)?;
            if unwanted.binary_search(&entry).is_ok() && inside(&entry) && !needed.contains(&entry)
            {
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
        let planned = unwanted.len();
        unwanted.retain(|entry| inside(entry) && !needed.contains(entry));
        Ok(Deletion {
            spared: planned - unwanted.len(),
            paths: unwanted,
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
    pub fn execute(self) -> Result<()> {
        for path in &self.paths {
            fs::remove_file(path).in_file(path)?;
        }
        Ok(())
    }
}
