//! The HTML pages on sample profiles. They are a crate of their own so that a program can draw them
//! without the command line, while `sample-profile` stays free of the page kit.

mod flame;
mod lines;
mod names;
mod overlap;
mod profile;
mod source_text;
mod sources;

pub use overlap::overlap_page;
pub use profile::profile_page;
pub use sources::Sources;
