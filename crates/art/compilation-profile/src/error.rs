//! The crate's one error type.

use std::{fmt, io};

use pgokit_parse::Position;

/// What went wrong, for callers that act on the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed.
    Io,
    /// The bytes are some other kind of file.
    NotAProfile,
    /// The header names a version that Android never shipped.
    UnknownVersion,
    /// The data ends early.
    Truncated,
    /// The data contradicts itself or its format.
    Malformed,
    /// One of the [`limits`](crate::limits) was exceeded.
    Limit,
    /// Two profiles of different versions cannot be merged.
    VersionMismatch,
    /// One key stands for two different dex files: the data is from another build.
    DexMismatch,
    /// The metadata that a conversion needs is absent or does not fit the profile.
    Metadata,
    /// The profile's version cannot hold what was asked of it.
    Unsupported,
}

/// An error, with its place in the input where it has one.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    position: Option<Position>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            position: None,
        }))
    }

    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Records the byte offset, unless a more exact one is known.
    pub(crate) fn at(mut self, offset: u64) -> Self {
        self.0.position.get_or_insert(Position::Offset(offset));
        self
    }

    pub(crate) fn on_line(mut self, line: u64) -> Self {
        self.0.position = Some(Position::Line(line));
        self
    }

    /// Says which zip entry or inflated stream the position counts in.
    pub(crate) fn within(mut self, part: &str) -> Self {
        self.0.message += &format!(" (in {part})");
        self
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause in words, without the position.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The line or offset. Inside compressed data an offset counts inflated bytes, and the message
    /// says so.
    pub fn position(&self) -> Option<Position> {
        self.0.position
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = self.0.position {
            write!(f, "{position}: ")?;
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, error.to_string())
    }
}

impl From<pgokit_parse::Error> for Error {
    #[cold]
    fn from(error: pgokit_parse::Error) -> Self {
        let kind = match error.kind() {
            pgokit_parse::ErrorKind::Truncated => ErrorKind::Truncated,
            _ => ErrorKind::Malformed,
        };
        Self::new(kind, error.kind().to_string()).at(error.offset())
    }
}

#[cfg(feature = "apps")]
impl From<dex_index::Error> for Error {
    fn from(error: dex_index::Error) -> Self {
        let kind = match error {
            dex_index::Error::Io(_) => ErrorKind::Io,
            dex_index::Error::Limit { .. } => ErrorKind::Limit,
            _ => ErrorKind::Malformed,
        };
        Self::new(kind, error.to_string())
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
