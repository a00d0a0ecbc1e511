//! The crate's error type.

use std::io;

use pgokit_parse::Position;

/// Why a profile could not be read, merged or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed.
    #[error("{0}")]
    Io(#[from] io::Error),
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
    /// The input or the output goes past one of the [`Limits`](crate::Limits).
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
    /// A line-based input comes from other sources than an earlier one.
    /// [`ReadOptions::allow_moved_lines`](crate::ReadOptions::allow_moved_lines) adds it all the same.
    #[error(
        "this is a profile of other sources than an earlier input: the lines of {function} have moved by {distance}, so adding them would blend unrelated lines"
    )]
    #[non_exhaustive]
    MovedLines {
        /// The function that shows it.
        function: String,
        /// How many lines down its last calls have moved.
        distance: i64,
    },
    /// A merge was given no inputs.
    #[error("there are no input files")]
    NoInputs,
    /// Every input of a merge was skipped.
    #[error("none of the inputs could be read")]
    NoReadableInput,
    /// The inputs come from several builds, and keeping the first would drop most of the data.
    /// [`MergeOptions::keep_version`](crate::MergeOptions::keep_version) chooses one.
    #[error(
        "the inputs come from different builds, and keeping the first would drop {percent:.1}% of the samples and most of the samples of {outweighed} of {functions} functions"
    )]
    #[non_exhaustive]
    MostlyMismatched {
        /// The share of all samples that would be dropped.
        percent: f64,
        /// How many functions would lose more samples than they keep.
        outweighed: usize,
        /// How many functions there are.
        functions: usize,
    },
    /// The output format cannot hold the profile.
    #[error("{0}")]
    Unwritable(String),
}

pgokit_parse::error_type! {
    /// An [`ErrorKind`] and, for bad input, where it is.
    pub struct Error(ErrorKind);
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        ErrorKind::Malformed(message.into()).into()
    }

    #[cold]
    pub(crate) fn malformed_at(offset: u64, message: impl Into<String>) -> Self {
        Self::malformed(message).at_offset(offset)
    }

    #[cold]
    pub(crate) fn limit(limit: usize, unit: &'static str) -> Self {
        ErrorKind::Limit { limit, unit }.into()
    }

    #[cold]
    pub(crate) fn unwritable(message: impl Into<String>) -> Self {
        ErrorKind::Unwritable(message.into()).into()
    }

    /// Turns a line within a block into a line within the file.
    pub(crate) fn after_lines(self, lines: u64) -> Self {
        match self.position() {
            Some(Position::Line(line)) => self.at_line(lines + line),
            _ => self,
        }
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
        Self::malformed_at(error.offset(), error.kind().to_string())
    }
}

impl From<pgokit_symbol::Error> for Error {
    fn from(error: pgokit_symbol::Error) -> Self {
        Self::malformed(error.reason().to_string()).located_as(&error)
    }
}

impl From<pgokit_fs::Error> for Error {
    fn from(error: pgokit_fs::Error) -> Self {
        let cause = error.reason().to_string();
        let own = match error.kind() {
            pgokit_fs::ErrorKind::Io(inner) => io::Error::new(inner.kind(), cause).into(),
            _ => Self::malformed(cause),
        };
        own.located_as(&error)
    }
}

impl From<Error> for io::Error {
    /// Keeps the kind of the `io::Error` inside, if there is one.
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => io::Error::other(error),
        }
    }
}
