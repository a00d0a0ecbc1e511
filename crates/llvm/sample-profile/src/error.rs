//! The crate's error type.

use std::{fmt, io};

use pgokit_parse::Position;

/// Why a profile could not be read, merged or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed.
    #[error(transparent)]
    Io(io::Error),
    /// The input is not a sample profile at all.
    #[error("not a sample profile: {0}")]
    Unrecognized(&'static str),
    /// The input is a profile from an instrumented build.
    #[error("this is {what}, not a sample profile; {tool} reads it")]
    #[non_exhaustive]
    Instrumentation {
        /// What it is.
        what: &'static str,
        /// The program that reads it.
        tool: &'static str,
    },
    /// The input breaks the rules of its format.
    #[error("{0}")]
    Malformed(String),
    /// The input goes past a limit, such as one of the [`Limits`](crate::Limits).
    #[error("past the limit of {limit} {unit}")]
    #[non_exhaustive]
    Limit {
        /// The limit's value.
        limit: usize,
        /// What it counts.
        unit: &'static str,
    },
    /// Two profiles are of kinds that do not go together.
    #[error("a {found} profile cannot be combined with a {expected} one")]
    #[non_exhaustive]
    Incompatible {
        /// The kind of the profile at hand.
        found: &'static str,
        /// The kind of the other.
        expected: &'static str,
    },
    /// The output format cannot hold the profile.
    #[error("{0}")]
    Unwritable(String),
}

/// An [`ErrorKind`] and, for bad input, where it is.
#[derive(Debug)]
pub struct Error(Box<(ErrorKind, Option<Position>)>);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.0
    }

    /// The line or offset in the input.
    pub fn position(&self) -> Option<Position> {
        self.0.1
    }

    #[cold]
    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        ErrorKind::Malformed(message.into()).into()
    }

    #[cold]
    pub(crate) fn limit(limit: usize, unit: &'static str) -> Self {
        ErrorKind::Limit { limit, unit }.into()
    }

    pub(crate) fn at(mut self, position: Position) -> Self {
        self.0.1 = Some(position);
        self
    }

    pub(crate) fn at_offset(self, offset: u64) -> Self {
        self.at(Position::Offset(offset))
    }

    /// Turns a line within a block into a line within the file.
    pub(crate) fn after_lines(self, lines: u64) -> Self {
        match self.position() {
            Some(Position::Line(line)) => self.at(Position::Line(lines + line)),
            _ => self,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position() {
            Some(position) => write!(f, "{position}: {}", self.kind()),
            None => self.kind().fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new((kind, None)))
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
        Self::malformed(error.kind().to_string()).at_offset(error.offset())
    }
}

impl From<Error> for io::Error {
    /// Gives back the `io::Error` inside, if there is one, so that its kind is not lost.
    fn from(error: Error) -> Self {
        match *error.0 {
            (ErrorKind::Io(error), _) => error,
            other => io::Error::other(Error(Box::new(other))),
        }
    }
}
