//! `perf.data` files, as `perf record` writes them to a file or to a pipe.
//!
//! A file has a header, a table of events, the records, and then a table of optional sections,
//! one of which lists build ids. A pipe has a short header and sends the rest as records.

mod compressed;
mod events;
mod folder;
mod format;
mod order;
mod read;
mod records;
mod write;

pub use folder::files_of_folder;
pub use order::Rounds;
pub use read::{is_perf_data, read, read_folder};
pub use records::{Decoder, Layout, Record};
pub use write::Writer;
