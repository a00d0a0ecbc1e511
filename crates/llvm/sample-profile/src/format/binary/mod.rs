//! LLVM's two binary formats. Numbers are ULEB128 unless said otherwise.
//!
//! Both start with a magic number and version 103. The plain format goes on with the summary,
//! the table of names, and functions to the end of the file. The extensible one goes on with a
//! table of [`Section`]s, which hold those three and more.
//!
//! ```text
//! function: head, record
//! record:   name, total, n × (line, discriminator, count, m × (name, count)),
//!           k × (line, discriminator, record), [v × (line, discriminator, t × (name, count))]
//! ```

mod read;
mod read_extensible;
mod read_functions;
mod section;
mod write;
mod write_extensible;

pub(super) use read::{count, pick, read_plain};
pub(super) use read_extensible::read_extensible;
pub use section::{Section, sections};
pub(super) use write::{InlineeCounts, write_plain};
pub(super) use write_extensible::write_extensible;

/// `SPROF42` and a format byte, as a ULEB128 number.
pub(super) const PLAIN_MAGIC: &[u8] = b"\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53";
pub(super) const EXTENSIBLE_MAGIC: &[u8] = b"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53";
const VERSION: u8 = 103;
