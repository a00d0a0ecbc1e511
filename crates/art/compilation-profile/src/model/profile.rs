//! The profile: ART's `ProfileCompilationInfo`.

use std::collections::BTreeSet;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::entry::{Entry, HOT_BIT};
use crate::error::{Error, ErrorKind, Result};
use crate::version::Version;

/// The methods, inline caches and classes of some dex files.
///
/// A profile has one version and holds only what that version can store. Two profiles are equal
/// when they have the same version and content, in any order.
#[derive(Clone, Debug)]
pub struct Profile {
    pub(crate) version: Version,
    pub(crate) entries: IndexMap<Box<[u8]>, Entry, RandomState>,
    /// Descriptors of classes that lack a type id in the dex that refers to them.
    pub(crate) extra: IndexSet<Box<[u8]>, RandomState>,
    pub(crate) unknown_sections: BTreeSet<u32>,
}

impl Profile {
    /// A profile without data.
    pub fn new(version: Version) -> Self {
        Self {
            version,
            entries: IndexMap::default(),
            extra: IndexSet::default(),
            unknown_sections: BTreeSet::new(),
        }
    }

    /// The format that it is written in.
    pub fn version(&self) -> Version {
        self.version
    }

    pub(crate) fn key_at(&self, position: usize) -> &[u8] {
        self.entries.get_index(position).map_or(&[], |(key, _)| key)
    }

    /// Where the entry with exactly this key is among [`dexes`](Self::dexes).
    pub fn dex_position(&self, key: &[u8]) -> Option<usize> {
        self.entries.get_index_of(key)
    }

    /// The descriptors of classes without a type id, in the order they were read or added.
    pub fn extra_descriptors(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.extra.iter().map(|descriptor| &**descriptor)
    }

    /// Where a descriptor is among the [`extra_descriptors`](Self::extra_descriptors).
    pub fn extra_descriptor_position(&self, descriptor: &[u8]) -> Option<usize> {
        self.extra.get_index_of(descriptor)
    }

    /// The number of hot methods, which is what ART means by a profile's methods.
    pub fn count_hot_methods(&self) -> usize {
        let hot = self
            .entries
            .values()
            .filter_map(|entry| entry.planes.get(HOT_BIT));
        hot.map(|methods| methods.len()).sum()
    }

    /// The number of classes.
    pub fn count_classes(&self) -> usize {
        self.entries.values().map(Entry::class_count).sum()
    }

    /// Whether no entry has a method or a class.
    pub fn is_empty(&self) -> bool {
        self.entries.values().all(Entry::is_empty)
    }

    /// The types of the sections in its file that this crate does not know.
    ///
    /// Such a section may refer to dex files and descriptors by position, which writing changes, so
    /// it cannot be kept. A profile that has one can be read, but neither merged nor written.
    pub fn unknown_sections(&self) -> impl Iterator<Item = u32> + '_ {
        self.unknown_sections.iter().copied()
    }

    /// Gives up the [`unknown_sections`](Self::unknown_sections), so that the rest can be written.
    pub fn drop_unknown_sections(&mut self) {
        self.unknown_sections.clear();
    }

    /// Fails if there are [`unknown_sections`](Self::unknown_sections).
    pub fn check_sections(&self) -> Result<()> {
        let Some(section) = self.unknown_sections.first() else {
            return Ok(());
        };
        let reason = format!("it has a section of the unknown type {section}, which would be lost");
        Err(Error::new(ErrorKind::UnknownVersion, reason))
    }
}
