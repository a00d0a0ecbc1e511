//! The crate's one error type.

use std::io;

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A profile or a mark could not be read or written.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// The file holds something that saving would lose, so it is left as it is: it is no profile, is
    /// of an unknown version, or cannot be converted whole.
    #[error("left as it is, since saving would lose what it holds: {0}")]
    Refused(#[source] compilation_profile::Error),
    /// The recorded data cannot be written, as when it is over ART's limit.
    #[error("{0}")]
    Unwritable(#[source] compilation_profile::Error),
    /// The thread could not be started.
    #[error("cannot start the saver's thread: {0}")]
    Spawn(#[source] io::Error),
    /// The runtime or the store panicked on the saver's thread.
    #[error("the saver's thread panicked")]
    Panicked,
}

pgokit_parse::error_type! {
    /// Why the saver could not start, or could not save a file.
    pub struct Error(ErrorKind);
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Io(error).into()
    }
}
