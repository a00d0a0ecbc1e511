//! `.profm` files: what a 010 profile lacks to become 001 or 015.

use std::fmt;

use foldhash::HashMap;
use indexmap::IndexMap;

use crate::error::{Error, ErrorKind, Result};
use crate::key::{Escaped, Key};
use crate::model::bits::Bits;

/// A format of metadata. It displays as its three digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum MetadataVersion {
    /// Class definitions only, for Android 7.
    V001,
    /// Also the number of type ids, for Android 12 and later.
    V002,
}

impl fmt::Display for MetadataVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::V001 => "001",
            Self::V002 => "002",
        })
    }
}

/// The class definitions, and from version 002 the number of type ids, of each dex of a profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    pub(crate) version: MetadataVersion,
    pub(crate) entries: Vec<MetadataEntry>,
}

/// The metadata of one dex.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetadataEntry {
    pub(crate) key: Vec<u8>,
    pub(crate) type_ids: Option<u32>,
    pub(crate) class_defs: Bits,
}

impl MetadataEntry {
    /// The dex's key.
    pub fn key(&self) -> &[u8] {
        &self.key
    }

    /// How many type ids the dex has.
    pub fn type_ids(&self) -> Option<u32> {
        self.type_ids
    }

    /// The profile's classes as positions among the dex's class definitions, ascending.
    pub fn class_defs(&self) -> impl Iterator<Item = u16> + '_ {
        self.class_defs.iter().map(|index| index as u16)
    }
}

impl Metadata {
    /// The format.
    pub fn version(&self) -> MetadataVersion {
        self.version
    }

    /// The entries, in the file's order.
    pub fn entries(&self) -> &[MetadataEntry] {
        &self.entries
    }

    /// Unites the entries of one key. Fails if they disagree about its type ids.
    pub(crate) fn unite_repeats(&mut self) -> Result<()> {
        let mut united: IndexMap<Vec<u8>, MetadataEntry> = IndexMap::new();
        for entry in self.entries.drain(..) {
            match united.get_mut(&entry.key) {
                Some(earlier) if earlier.type_ids != entry.type_ids => {
                    return Err(Error::malformed(
                        "one key is listed with two numbers of type ids",
                    ));
                }
                Some(earlier) => earlier.class_defs.unite(&entry.class_defs),
                None => {
                    united.insert(entry.key.clone(), entry);
                }
            }
        }
        self.entries.extend(united.into_values());
        Ok(())
    }
}

/// Finds the metadata for a profile's key. Build tools and installers spell keys differently, so
/// failing the same APK and dex number, the only entry with that number is taken.
pub(crate) struct MetadataIndex<'a> {
    by_apk_and_number: HashMap<(Option<&'a [u8]>, u32), &'a MetadataEntry>,
    /// `None` where several APKs have a dex of that number.
    by_number: HashMap<u32, Option<&'a MetadataEntry>>,
}

impl<'a> MetadataIndex<'a> {
    pub(crate) fn new(metadata: &'a Metadata) -> Self {
        let mut by_apk_and_number = HashMap::default();
        let mut by_number = HashMap::default();
        for entry in &metadata.entries {
            let key = Key::parse(&entry.key);
            by_apk_and_number.insert((key.apk(), key.number()), entry);
            by_number
                .entry(key.number())
                .and_modify(|only| *only = None)
                .or_insert(Some(entry));
        }
        Self {
            by_apk_and_number,
            by_number,
        }
    }

    pub(crate) fn find(&self, wanted: &'a [u8]) -> Result<&'a MetadataEntry> {
        let key = Key::parse(wanted);
        if let Some(entry) = self.by_apk_and_number.get(&(key.apk(), key.number())) {
            return Ok(entry);
        }
        if let Some(Some(only)) = self.by_number.get(&key.number()) {
            return Ok(only);
        }
        let reason = format!("the metadata has no entry for {}", Escaped(wanted));
        Err(Error::new(ErrorKind::Metadata, reason))
    }
}
