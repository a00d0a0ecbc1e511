//! `.profm` files: what a 010 profile lacks to become 001 or 015.

use foldhash::HashMap;
use indexmap::IndexMap;

use crate::error::Result;
use crate::model::bits::Bits;
use crate::{Error, ErrorKind, Escaped, Key};

/// The class definitions, and from version 002 the number of type ids, of each dex of a profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    pub(crate) has_type_ids: bool,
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
    /// `001` or `002`.
    pub fn version(&self) -> &'static str {
        if self.has_type_ids { "002" } else { "001" }
    }

    /// The entries, in the file's order.
    pub fn entries(&self) -> &[MetadataEntry] {
        &self.entries
    }

    /// Returns a search by profile key. Build tools and installers spell keys differently, so
    /// failing the same APK and dex, the only entry for that dex number is taken.
    pub(crate) fn finder<'a>(&'a self) -> impl Fn(&[u8]) -> Result<&'a MetadataEntry> {
        let (mut exact, mut numbered) = (HashMap::default(), HashMap::default());
        for entry in &self.entries {
            let key = Key::parse(&entry.key);
            exact.insert((key.apk().map(<[u8]>::to_vec), key.number()), entry);
            numbered
                .entry(key.number())
                .and_modify(|only| *only = None)
                .or_insert(Some(entry));
        }
        move |wanted| {
            let key = Key::parse(wanted);
            let found = exact
                .get(&(key.apk().map(<[u8]>::to_vec), key.number()))
                .copied();
            found
                .or_else(|| *numbered.get(&key.number())?)
                .ok_or_else(|| {
                    Error::new(
                        ErrorKind::Metadata,
                        format!("the metadata has no entry for {}", Escaped(wanted)),
                    )
                })
        }
    }

    /// Unites the entries of one key. Returns `false` if they disagree about its type ids.
    pub(crate) fn unite_repeats(&mut self) -> bool {
        let (mut united, mut consistent) = (IndexMap::<_, MetadataEntry>::new(), true);
        for entry in self.entries.drain(..) {
            if let Some(earlier) = united.get_mut(&entry.key) {
                consistent &= earlier.type_ids == entry.type_ids;
                earlier.class_defs.unite(&entry.class_defs);
            } else {
                united.insert(entry.key.clone(), entry);
            }
        }
        self.entries.extend(united.into_values());
        consistent
    }
}
