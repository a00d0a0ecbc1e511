//! The crate's one error type.

use std::io;

/// What went wrong, for callers that act on the cause. [`Error::reason`] has the details.
///
/// Kinds compare equal if they are the same variant, and for I/O the same [`io::ErrorKind`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// The bytes are some other kind of file.
    #[error("not an ART profile")]
    NotAProfile,
    /// The file has a version or a section that this crate does not know.
    #[error("an unknown version")]
    UnknownVersion,
    /// The data ends early.
    #[error("the data ends too early")]
    Truncated,
    /// The data contradicts itself or its format.
    #[error("malformed data")]
    Malformed,
    /// One of the [`Limits`](crate::Limits) or of the format's own was exceeded.
    #[error("over a limit")]
    Limit,
    /// Two profiles of different versions cannot be merged.
    #[error("the versions differ")]
    VersionMismatch,
    /// One key stands for two different dex files: the data is from another build.
    #[error("data from another build")]
    DexMismatch,
    /// The metadata that a conversion needs is absent or does not fit the profile.
    #[error("missing or unsuitable metadata")]
    Metadata,
    /// The profile's version cannot hold what was asked of it.
    #[error("not supported by this version")]
    Unsupported,
    /// Rules and an app do not use the same names, because one of them is obfuscated.
    #[error("obfuscated names")]
    Obfuscated,
    /// There is nothing to work on, or too little of it matches the app.
    #[error("nothing matches")]
    NoMatch,
}

impl PartialEq for ErrorKind {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Io(own), Self::Io(other)) => own.kind() == other.kind(),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

/// Allows `error.kind() == ErrorKind::Limit`.
impl PartialEq<ErrorKind> for &ErrorKind {
    fn eq(&self, other: &ErrorKind) -> bool {
        **self == *other
    }
}

pgokit_parse::error_type! {
    /// Why a profile could not be read, built, merged or written. Inside compressed data an offset
    /// counts inflated bytes, and the reason says so.
    pub struct Error(ErrorKind);
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, reason: impl Into<String>) -> Self {
        Self::from(kind).with_reason(reason)
    }

    pub(crate) fn malformed(reason: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, reason)
    }

    pub(crate) fn unsupported(reason: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, reason)
    }

    pub(crate) fn limit(reason: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, reason)
    }

    /// Records the byte offset, unless a more exact one is known.
    #[cold]
    pub(crate) fn near(self, offset: u64) -> Self {
        match self.position() {
            Some(_) => self,
            None => self.at_offset(offset),
        }
    }

    /// Says which zip entry or inflated stream the position counts in.
    pub(crate) fn within(self, part: &str) -> Self {
        let reason = format!("{} (in {part})", self.reason());
        self.with_reason(reason)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Io(error).into()
    }
}

impl From<pgokit_parse::Error> for Error {
    #[cold]
    fn from(error: pgokit_parse::Error) -> Self {
        let kind = match error.kind() {
            pgokit_parse::ErrorKind::Truncated => ErrorKind::Truncated,
            _ => ErrorKind::Malformed,
        };
        Self::new(kind, error.kind().to_string()).at_offset(error.offset())
    }
}

/// Converts the error of another pgokit library, keeping its words, position and file.
macro_rules! from_located_error {
    ($source:ty, $kind:expr) => {
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                let reason = error.reason().to_string();
                let position = error.position();
                let path = error.path().map(std::path::Path::to_owned);
                let mut converted = Self::new($kind(error.into_kind()), reason);
                if let Some(position) = position {
                    converted = converted.at(position);
                }
                if let Some(path) = path {
                    converted = converted.in_file(path);
                }
                converted
            }
        }
    };
}

from_located_error!(pgokit_fs::Error, |kind| match kind {
    pgokit_fs::ErrorKind::Io(cause) => ErrorKind::Io(cause),
    _ => ErrorKind::Malformed,
});

#[cfg(feature = "apps")]
from_located_error!(dex_index::Error, |kind| match kind {
    dex_index::ErrorKind::Io(cause) => ErrorKind::Io(cause),
    dex_index::ErrorKind::Limit { .. } => ErrorKind::Limit,
    dex_index::ErrorKind::OtherBuild { .. } => ErrorKind::DexMismatch,
    _ => ErrorKind::Malformed,
});

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
