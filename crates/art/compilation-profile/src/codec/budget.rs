//! What a file may inflate to, and what it may take in memory once it is read.

use crate::error::Result;
use crate::model::bits::Bits;
use crate::{Error, Version, limits};

/// How many inflated bytes a profile may have.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Budget {
    /// ART's limit, for a profile that came from a file of this many bytes.
    Art { file_size: usize },
    /// A partial result, which a threshold may yet bring under ART's limit.
    Partial { file_size: usize },
}

impl Budget {
    pub(crate) const WRITING: Self = Self::Art {
        file_size: usize::MAX,
    };

    pub(super) fn check(self, version: Version, size: u64) -> Result<()> {
        let (limit, whose, file_size) = match self {
            Self::Art { file_size } => (version.size_limit(), "ART's", file_size),
            Self::Partial { file_size } => {
                (limits::BOOT_PROFILE_BYTES, "a partial result's", file_size)
            }
        };
        if size > limit as u64 {
            Err(Error::limit(format!(
                "the profile inflates to {size} bytes, over {whose} limit of {limit}"
            )))
        } else if size
            > file_size
                .saturating_mul(limits::EXPANSION)
                .max(limits::APP_PROFILE_BYTES) as u64
        {
            let limit = limits::EXPANSION;
            Err(Error::limit(format!(
                "{file_size} bytes inflate to {size}, over the limit of {limit} times the file's size"
            )))
        } else {
            Ok(())
        }
    }
}

/// Counts the memory that one file's content takes. The inflated size does not bound that well
/// enough: three bytes make an inline cache, and a short list of high indices makes a bitmap.
#[derive(Debug)]
pub(crate) struct Meter {
    file_size: usize,
    limit: usize,
    used: usize,
}

impl Meter {
    pub(crate) fn new(file_size: usize) -> Self {
        let limit = file_size
            .saturating_mul(limits::MEMORY_EXPANSION)
            .clamp(limits::SMALL_FILE_MEMORY, limits::FILE_MEMORY)
            .max(file_size.saturating_mul(32));
        Self {
            file_size,
            limit,
            used: 0,
        }
    }

    #[inline]
    pub(super) fn charge(&mut self, bytes: usize) -> Result<()> {
        self.used = self.used.saturating_add(bytes);
        if self.used > self.limit {
            Err(self.refusal())
        } else {
            Ok(())
        }
    }

    #[cold]
    fn refusal(&self) -> Error {
        Error::limit(format!(
            "its content is over the limit of {} bytes of memory for a file of {} bytes",
            self.limit, self.file_size
        ))
    }

    /// Charges for a dex entry, with room for what merges and reports keep of each.
    pub(super) fn dex(&mut self, key: &[u8]) -> Result<()> {
        self.charge(1024 + 8 * key.len())
    }

    /// Charges for an extra descriptor, with the same room.
    pub(super) fn descriptor(&mut self, text: &[u8]) -> Result<()> {
        self.charge(256 + text.len())
    }

    /// Adds `more` to `set`, and charges for the growth.
    pub(super) fn unite(&mut self, set: &mut Bits, more: Bits) -> Result<()> {
        let before = set.bytes();
        if before == 0 {
            *set = more
        } else {
            set.unite(&more)
        }
        self.charge(set.bytes().saturating_sub(before))
    }
}
