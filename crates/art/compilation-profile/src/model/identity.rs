//! What names a dex file in a profile.

use std::fmt;

use crate::error::{Error, ErrorKind};
use crate::key::Escaped;
use crate::version::Version;

/// Tells one dex file from another under the same key. The counts are absent where the format
/// does not record them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Fingerprint {
    /// The CRC-32 of the dex's entry in its APK.
    pub checksum: u32,
    /// How many type ids the dex has.
    pub type_ids: Option<u32>,
    /// How many method ids the dex has.
    pub method_ids: Option<u32>,
}

impl Fingerprint {
    /// Whether the two can be the same dex: they agree on all that both record.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let agree = |a: Option<u32>, b: Option<u32>| a.is_none() || b.is_none() || a == b;
        self.checksum == other.checksum
            && agree(self.type_ids, other.type_ids)
            && agree(self.method_ids, other.method_ids)
    }

    /// Keeps the fields that `version` records.
    pub(crate) fn for_version(self, version: Version) -> Self {
        Self {
            checksum: self.checksum,
            type_ids: self.type_ids.filter(|_| version.has_type_ids()),
            method_ids: self.method_ids.filter(|_| version.has_method_ids()),
        }
    }

    /// The first field that differs from `other`, in words.
    pub(crate) fn distinction(&self, other: &Self) -> String {
        if self.checksum != other.checksum {
            format!("checksum {:08x}", self.checksum)
        } else if self.method_ids != other.method_ids {
            format!("{} method ids", self.method_ids.unwrap_or(0))
        } else {
            format!("{} type ids", self.type_ids.unwrap_or(0))
        }
    }

    /// The error for `key` arriving with this fingerprint when it has `expected` already.
    pub(crate) fn mismatch(&self, expected: &Self, key: &[u8]) -> Error {
        let reason = format!(
            "{} has {}, not {}: it is from another build",
            Escaped(key),
            self.distinction(expected),
            expected.distinction(self)
        );
        Error::new(ErrorKind::DexMismatch, reason)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |count: Option<u32>| count.map_or("-".to_owned(), |count| count.to_string());
        write!(
            f,
            "checksum={:08x} types={} methods={}",
            self.checksum,
            count(self.type_ids),
            count(self.method_ids)
        )
    }
}

/// Names a dex file to a profile.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DexId {
    pub(crate) key: Vec<u8>,
    pub(crate) fingerprint: Fingerprint,
}

impl DexId {
    /// A dex with this key and checksum, and these numbers of type ids and method ids.
    pub fn new(key: impl Into<Vec<u8>>, checksum: u32, type_ids: u32, method_ids: u32) -> Self {
        let fingerprint = Fingerprint {
            checksum,
            type_ids: Some(type_ids),
            method_ids: Some(method_ids),
        };
        Self {
            key: key.into(),
            fingerprint,
        }
    }

    /// The same dex under another key.
    pub fn with_key(&self, key: impl Into<Vec<u8>>) -> Self {
        Self {
            key: key.into(),
            fingerprint: self.fingerprint,
        }
    }

    /// The key, such as `base.apk!classes2.dex`.
    pub fn key(&self) -> &[u8] {
        &self.key
    }

    /// The checksum and counts.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }
}
