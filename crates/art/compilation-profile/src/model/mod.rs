//! The profile in memory, whatever version it came from.

pub(crate) mod bits;
pub(crate) mod build;
pub(crate) mod cache;
mod dex;
mod flags;
mod merge;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

pub use cache::{InlineCache, Type};
pub(crate) use dex::Entry;
pub use dex::{Dex, DexId, Fingerprint};
pub use flags::Flags;

use crate::Version;

/// The methods, inline caches and classes of some dex files.
///
/// A profile has one version and holds only what that version can store. The default value is the
/// empty file: it has no version and takes that of the first profile merged into it.
///
/// Two profiles are equal when they have the same version and content, in any order.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub(crate) version: Option<Version>,
    pub(crate) entries: IndexMap<Box<[u8]>, Entry, RandomState>,
    /// Descriptors of classes that lack a type id in the dex that refers to them.
    pub(crate) extra: IndexSet<Box<[u8]>, RandomState>,
}

impl Profile {
    /// A profile without data.
    pub fn new(version: Version) -> Self {
        Self {
            version: Some(version),
            ..Self::default()
        }
    }

    /// The version, or `None` for a file of no bytes.
    pub fn version(&self) -> Option<Version> {
        self.version
    }

    /// The dex entries, in the order they were read or added.
    pub fn dexes(&self) -> impl ExactSizeIterator<Item = Dex<'_>> {
        self.entries.iter().map(|(key, entry)| Dex {
            profile: self,
            key,
            entry,
        })
    }

    /// The entry with exactly this key.
    pub fn dex(&self, key: &[u8]) -> Option<Dex<'_>> {
        self.entries.get_key_value(key).map(|(key, entry)| Dex {
            profile: self,
            key,
            entry,
        })
    }

    pub(crate) fn key_at(&self, position: usize) -> &[u8] {
        self.entries.get_index(position).map_or(&[], |(key, _)| key)
    }

    /// The number of hot methods, which is what ART means by a profile's methods.
    pub fn count_hot_methods(&self) -> usize {
        self.entries
            .values()
            .filter_map(|entry| entry.planes.first())
            .map(bits::Bits::len)
            .sum()
    }

    /// The number of classes.
    pub fn count_classes(&self) -> usize {
        self.entries.values().map(Entry::class_count).sum()
    }

    /// Whether no entry has a method or a class.
    pub fn is_empty(&self) -> bool {
        self.entries.values().all(Entry::is_empty)
    }
}

impl PartialEq for Profile {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version
            && self.entries.len() == other.entries.len()
            && self.dexes().all(|dex| other.dex(dex.key) == Some(dex))
    }
}

impl Eq for Profile {}
