//! What a file may inflate to, and what it may take in memory once it is read.

use flate2::Compression;

use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::model::bits::Bits;
use crate::version::Version;

/// How many inflated bytes a profile may have, and whose rule that is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SizeLimit {
    bytes: usize,
    owner: &'static str,
}

/// What a profile is read or written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A file for ART.
    Finished,
    /// Part of a partial result, which a threshold may yet bring under ART's limit.
    Partial,
}

impl Role {
    pub(super) fn write_limit(self, version: Version) -> SizeLimit {
        match self {
            Self::Finished => SizeLimit {
                bytes: version.size_limit(),
                owner: "ART's",
            },
            Self::Partial => SizeLimit {
                bytes: Version::V016.size_limit(),
                owner: "a partial result's",
            },
        }
    }

    /// Apps ship 010 for every device, and newer ones convert it to 015 before ART sees it.
    pub(super) fn read_limit(self, version: Version) -> SizeLimit {
        match version {
            Version::V010 => self.write_limit(Version::V015),
            _ => self.write_limit(version),
        }
    }
}

impl SizeLimit {
    pub(super) fn check(self, size: u64) -> Result<()> {
        let Self { bytes, owner } = self;
        if size > bytes as u64 {
            return Err(Error::limit(format!(
                "the profile inflates to {size} bytes, over {owner} limit of {bytes}"
            )));
        }
        Ok(())
    }
}

/// The memory charged for a dex entry, with room for what merges and reports keep of each.
pub(super) fn dex_cost(key: &[u8]) -> usize {
    1024 + 8 * key.len()
}

/// The same for an extra descriptor.
pub(super) fn descriptor_cost(text: &[u8]) -> usize {
    256 + text.len()
}

/// Counts the memory that one file's content takes. The inflated size does not bound that well
/// enough: three bytes make an inline cache, and a short list of high indices makes a bitmap.
#[derive(Debug, Default)]
pub(crate) struct Meter {
    file_size: usize,
    limit: usize,
    used: usize,
}

impl Meter {
    pub(super) fn new(file_size: usize, limits: &Limits) -> Self {
        Self {
            file_size,
            limit: limits.memory_for(file_size),
            used: 0,
        }
    }

    #[inline]
    pub(super) fn charge(&mut self, bytes: usize) -> Result<()> {
        self.used = self.used.saturating_add(bytes);
        if self.used > self.limit {
            return Err(self.refusal());
        }
        Ok(())
    }

    #[cold]
    fn refusal(&self) -> Error {
        Error::limit(format!(
            "its content is over the limit of {} bytes of memory for a file of {} bytes",
            self.limit, self.file_size
        ))
    }

    /// Adds `more` to `set`, and charges for the growth.
    pub(super) fn unite(&mut self, set: &mut Bits, more: Bits) -> Result<()> {
        let before = set.bytes();
        if before == 0 {
            *set = more;
        } else {
            set.unite(&more);
        }
        self.charge(set.bytes().saturating_sub(before))
    }
}

/// Encodes a file that the default limits let us read back, given the most `memory` that a
/// [`Meter`] charges for it. Content so regular that it would pass for a bomb is left uncompressed.
pub(crate) fn encode_readable(
    memory: usize,
    encode: impl Fn(Compression) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let limits = Limits::default();
    for compression in [Compression::default(), Compression::none()] {
        let file = encode(compression)?;
        if file.len() > limits.file_bytes {
            return Err(Error::limit(format!(
                "the file would be over the limit of {} bytes",
                limits.file_bytes
            )));
        }
        if memory <= limits.memory_for(file.len()) {
            return Ok(file);
        }
    }
    Err(Error::limit(format!(
        "reading it back would be over the limit of {} bytes of memory",
        limits.memory_bytes
    )))
}
