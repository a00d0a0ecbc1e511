//! The constants of AutoFDO files, from GCC's `gcov-io.h`.

use crate::format::write_options::GccVersion;

pub(crate) const MAGIC: &[u8] = b"adcg";
pub(super) const SUMMARY_TAG: u32 = 0xa800_0000;
pub(super) const NAMES_TAG: u32 = 0xaa00_0000;
pub(super) const FUNCTIONS_TAG: u32 = 0xac00_0000;
pub(super) const MODULES_TAG: u32 = 0xae00_0000;
/// The kind of histogram that lists the commonest targets of a call.
pub(super) const CALL_TARGETS: u32 = 7;

impl GccVersion {
    /// The one that this major version of GCC reads.
    pub fn of_gcc(major: u32) -> Self {
        match major {
            ..=11 => Self::V1,
            12..=15 => Self::V2,
            16.. => Self::V3,
        }
    }

    /// That of the file which starts with `head`, if it is an AutoFDO file.
    pub(crate) fn of_file(head: &[u8]) -> Option<Self> {
        let word = head.strip_prefix(MAGIC)?.first_chunk()?;
        Self::of_word(u32::from_le_bytes(*word))
    }

    pub(super) fn of_word(word: u32) -> Option<Self> {
        let versions = [Self::Legacy, Self::V1, Self::V2, Self::V3];
        versions.into_iter().find(|version| version.word() == word)
    }

    pub(super) fn word(self) -> u32 {
        match self {
            Self::Legacy => u32::from_be_bytes(*b"407*"),
            Self::V1 => 1,
            Self::V2 => 2,
            Self::V3 => 3,
        }
    }

    /// The unit, in bytes, of a string's length.
    pub(super) fn string_unit(self) -> usize {
        if matches!(self, Self::V2 | Self::V3) {
            1
        } else {
            4
        }
    }
}
