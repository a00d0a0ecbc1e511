//! LLVM's text format. Each item is a line; blank lines and `#` comments are skipped.
//!
//! ```text
//! :ir                 header lines
//! main                a record: its name,
//! 1063705158          hash,
//! 2                   number of counters and
//! 10                  counters;
//! 7
//! $1                  optionally the number of bitmap bytes and
//! 0xf                 the bytes;
//! 1                   optionally the number of value kinds, and for each
//! 0                   the kind,
//! 1                   its number of sites, and for each
//! 2                   the number of values and
//! parse:6             the values with their counts
//! print:4
//! ```

pub(super) mod read;
pub(crate) mod write;
