//! The canonical dump: one ASCII line per fact, sorted, so that equal content gives equal text.
//!
//! ```text
//! profile 015
//! dex base.apk checksum=0a1b2c3d types=417 methods=1112
//! method 18 HSP
//! inline 18 4 types 7 31 La/B;
//! class 10
//! nopreload 12
//! ```

mod parse;
mod write;

pub use parse::{Added, Parser};
pub use write::{write_file, write_metadata, write_profile};
