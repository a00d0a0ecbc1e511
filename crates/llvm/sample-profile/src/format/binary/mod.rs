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

pub(crate) mod layout;
pub(super) mod read;
pub(super) mod read_extensible;
mod read_functions;
pub(crate) mod section;
pub(super) mod write;
pub(super) mod write_extensible;
