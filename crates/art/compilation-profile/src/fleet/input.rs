//! What a merge reads.

use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::model::profile::Profile;

/// One input of a merge: a profile, a zip that holds one, or a [`Partial`](super::Partial).
#[derive(Clone, Debug)]
pub struct Input<'a> {
    pub(super) name: PathBuf,
    pub(super) source: Source<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Source<'a> {
    File,
    Bytes(&'a [u8]),
    Profile(&'a Profile),
}

impl<'a> Input<'a> {
    /// The file at `path`.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self {
            name: path.into(),
            source: Source::File,
        }
    }

    /// A file that is in memory. `name` stands for it in errors and reports.
    pub fn bytes(name: impl Into<PathBuf>, bytes: &'a [u8]) -> Self {
        Self {
            name: name.into(),
            source: Source::Bytes(bytes),
        }
    }

    /// A profile that is in memory. `name` stands for it in errors and reports.
    pub fn profile(name: impl Into<PathBuf>, profile: &'a Profile) -> Self {
        Self {
            name: name.into(),
            source: Source::Profile(profile),
        }
    }

    /// Its path or name.
    pub fn name(&self) -> &Path {
        &self.name
    }
}

/// One pass over some [`Inputs`].
pub type InputIter<'a> = Box<dyn Iterator<Item = Result<Input<'a>, Error>> + Send + 'a>;

/// A list of inputs, which need not fit in memory.
///
/// It must be the same on every pass. A merge takes another to find the first of several faults,
/// and when the first few inputs are not of the commonest build.
pub trait Inputs: Sync {
    /// Starts a pass.
    fn inputs(&self) -> InputIter<'_>;
}

impl Inputs for Vec<Input<'_>> {
    fn inputs(&self) -> InputIter<'_> {
        Box::new(self.iter().map(|input| Ok(input.clone())))
    }
}

impl Inputs for pgokit_fs::InputList {
    fn inputs(&self) -> InputIter<'_> {
        Box::new(self.files().map(|listed| Ok(Input::file(listed?.path))))
    }
}

/// A device's file and its place in the list.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    /// The input's number, then the place within it if it is a partial result.
    pub(super) order: (u64, u64),
    pub(super) path: PathBuf,
}

impl Origin {
    pub(super) fn keep_earlier(&mut self, other: &Self) {
        if other.order < self.order {
            self.clone_from(other);
        }
    }
}

/// A number of inputs, and the first of them in the list.
#[derive(Clone, Debug)]
pub(super) struct InputGroup {
    pub(super) count: u64,
    pub(super) first: Origin,
}

impl InputGroup {
    pub(super) fn starting_at(first: &Origin) -> Self {
        Self {
            count: 0,
            first: first.clone(),
        }
    }

    pub(super) fn add(&mut self, count: u64, origin: &Origin) {
        self.count = self.count.saturating_add(count);
        self.first.keep_earlier(origin);
    }
}
