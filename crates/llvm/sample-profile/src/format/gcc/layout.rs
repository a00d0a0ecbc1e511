//! The constants of AutoFDO files, from GCC's `gcov-io.h`.

use crate::format::write_options::GccVersion;

pub(crate) const MAGIC: &[u8] = b"adcg";
pub(super) const NAMES_TAG: u32 = 0xaa00_0000;
pub(super) const FUNCTIONS_TAG: u32 = 0xac00_0000;
pub(super) const MODULES_TAG: u32 = 0xae00_0000;
/// The kind of histogram that lists the commonest targets of a call.
pub(super) const CALL_TARGETS: u32 = 7;

impl GccVersion {
    pub(super) fn word(self) -> u32 {
        match self {
            Self::Legacy => u32::from_be_bytes(*b"407*"),
            Self::V1 => 1,
            Self::V2 => 2,
        }
    }

    /// The unit, in bytes, of a string's length.
    pub(super) fn string_unit(self) -> usize {
        if self == Self::V2 { 1 } else { 4 }
    }
}
