//! The crate's one error type.

use std::io;
use std::path::PathBuf;

/// A failure that the saver cannot put off to a later round.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The last save of a profile failed, or a mark could not be made.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// The thread could not be started.
    #[error("cannot start the saver's thread: {0}")]
    Spawn(io::Error),
    /// The runtime or the store panicked on the saver's thread.
    #[error("the saver's thread panicked")]
    Panicked,
}
