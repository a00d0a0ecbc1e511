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
//! the bytes are padded; from version 2 on it is in bytes.
//!
//! Version 3 starts with a summary, which has no length. Its names are preceded by a list of source
//! files, and each is followed by an index into that. A time stamp follows each head.

pub(super) mod layout;
pub(super) mod read;
pub(super) mod write;
