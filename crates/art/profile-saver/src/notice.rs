//! What the saver tells the runtime.

use std::path::Path;

use crate::error::Error;

/// Something that happened to a profile file.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// It could not be written. Its data is kept, and the next round tries again.
    WriteFailed(&'a Error),
    /// What it held was damaged or for another build, so the saver started afresh.
    #[non_exhaustive]
    SetAside {
        /// What was wrong with it.
        reason: &'a compilation_profile::Error,
        /// Where the old contents are now.
        backup: &'a Path,
    },
}
