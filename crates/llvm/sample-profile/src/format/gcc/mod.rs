//! GCC's AutoFDO format: little-endian 32-bit words, with counts of 64 bits.
//!
//! ```text
//! file:     "adcg", version, 0,
//!           NAMES_TAG, length, n × string,
//!           FUNCTIONS_TAG, length, n × (head, record),
//!           MODULES_TAG, length, 0
//! record:   name, n, k, n × position, k × (line << 16 | discriminator, record)
//! position: line << 16 | discriminator, m, count, m × (CALL_TARGETS, 64-bit name, count)
//! ```
//!
//! A string is its length and its bytes, NUL included. Up to version 1 the length is in words and
//! the bytes are padded; in version 2 it is in bytes.

mod read;
mod write;

pub(super) use read::read;
pub(super) use write::write;

use crate::GccVersion;

pub(super) const MAGIC: &[u8] = b"adcg";
const NAMES_TAG: u32 = 0xaa00_0000;
const FUNCTIONS_TAG: u32 = 0xac00_0000;
const MODULES_TAG: u32 = 0xae00_0000;
/// The kind of histogram that lists the commonest targets of a call.
const CALL_TARGETS: u32 = 7;

impl GccVersion {
    fn word(self) -> u32 {
        match self {
            Self::Legacy => u32::from_be_bytes(*b"407*"),
            Self::V1 => 1,
            Self::V2 => 2,
        }
    }

    /// The unit, in bytes, of a string's length.
    fn string_unit(self) -> usize {
        if self == Self::V2 { 1 } else { 4 }
    }
}
