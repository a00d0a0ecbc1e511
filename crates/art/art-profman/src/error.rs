//! Why a job failed, and profman's exit code for that.

use std::io;

use pgokit_parse::LocatedError;

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A profile could not be opened or locked.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// A profile is damaged, or does not fit the others.
    #[error("{0}")]
    BadProfile(#[source] compilation_profile::Error),
    /// An APK could not be opened or read.
    #[error("{0}")]
    BadApp(#[source] dex_index::Error),
    /// A boot profile was given where app profiles are expected, or the reverse.
    #[error("{0}")]
    WrongKind(&'static str),
    /// A line of rules names something that the classpath lacks, or makes no sense.
    #[error("{0}")]
    BadRule(String),
    /// Two entries would get the same key.
    #[error("{0}")]
    KeysCollide(#[source] compilation_profile::Error),
    /// The result could not be written.
    #[error("cannot be written: {0}")]
    Unwritable(#[source] io::Error),
}

pgokit_parse::error_type! {
    /// Why one of profman's jobs failed.
    pub struct Error(ErrorKind);
}

impl Error {
    /// Wraps another library's error, whose position becomes this one's.
    fn wrap<E: LocatedError>(error: E, kind: fn(E) -> ErrorKind) -> Self {
        let reason = error.reason().to_string();
        let position = error.position();
        let wrapped = Self::from(kind(error)).with_reason(reason);
        match position {
            Some(position) => wrapped.at(position),
            None => wrapped,
        }
    }

    /// `problem` and then the start of the text that has it.
    pub(crate) fn bad_rule(problem: &str, text: &str) -> Self {
        let shown: String = text.chars().take(200).collect();
        ErrorKind::BadRule(format!("{problem} `{}`", shown.escape_debug())).into()
    }

    /// profman's exit code for this failure of a merge: its `ProcessingResult`.
    pub fn merge_exit_code(&self) -> u8 {
        match self.kind() {
            ErrorKind::BadApp(_) | ErrorKind::Unwritable(_) => 4,
            ErrorKind::Io(_) => 5,
            ErrorKind::WrongKind(_) => 6,
            _ => 3,
        }
    }

    /// profman's exit code for this failure to update keys: its `CopyAndUpdateResult`.
    pub fn key_update_exit_code(&self) -> u8 {
        match self.kind() {
            ErrorKind::KeysCollide(_) => 22,
            ErrorKind::Unwritable(_) => 23,
            ErrorKind::BadApp(_) => 255,
            _ => 24,
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Io(error).into()
    }
}

impl From<compilation_profile::Error> for Error {
    fn from(error: compilation_profile::Error) -> Self {
        Self::wrap(error, ErrorKind::BadProfile)
    }
}

impl From<dex_index::Error> for Error {
    fn from(error: dex_index::Error) -> Self {
        Self::wrap(error, ErrorKind::BadApp)
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
