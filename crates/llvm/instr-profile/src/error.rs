//! The crate's error type.

use std::io;

/// Why a profile could not be read, merged or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// The input has no bytes, as when a program dies before it writes its profile.
    #[error("empty raw profile file")]
    Empty,
    /// The input ends inside the named part.
    #[error("truncated profile data: the file is cut short in its {0}")]
    Truncated(&'static str),
    /// The input breaks the rules of its format.
    #[error("malformed instrumentation profile data: {0}")]
    Malformed(String),
    /// The input is of a kind or version that this crate does not read.
    #[error("{0}")]
    Unsupported(String),
    /// A raw profile has counters alone, and needs a [`Correlator`](crate::Correlator).
    #[error("the profile has counters without records, which are in the program's {0}")]
    NeedsCorrelation(&'static str),
    /// A program cannot be read, or does not fit the profile.
    #[error("{0}")]
    Binary(String),
    /// The input goes past one of the [`Limits`](crate::Limits).
    #[error("past the limit of {limit} {unit}")]
    #[non_exhaustive]
    Limit {
        /// The limit's value.
        limit: usize,
        /// What it counts.
        unit: &'static str,
    },
    /// Two profiles are of kinds that do not go together.
    #[error("{found} counts cannot be merged with {expected} counts")]
    #[non_exhaustive]
    Incompatible {
        /// The kind of the profile at hand.
        found: &'static str,
        /// The kind of the other.
        expected: &'static str,
    },
    /// A merge was given no inputs.
    #[error("no input files specified")]
    NoInputs,
    /// More inputs were unreadable than the [`FailureMode`](crate::FailureMode) allows.
    #[error("no profile can be merged: {failed} of {inputs} inputs could not be read")]
    #[non_exhaustive]
    TooManyFailures {
        /// How many were unreadable.
        failed: u64,
        /// How many there were.
        inputs: u64,
    },
    /// No trace would be left to order functions by.
    #[error("the number of test traces must be smaller than the total number of traces, {0}")]
    TooFewTraces(usize),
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
    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        ErrorKind::Malformed(cause.into()).into()
    }

    #[cold]
    pub(crate) fn unsupported(cause: impl Into<String>) -> Self {
        ErrorKind::Unsupported(cause.into()).into()
    }

    #[cold]
    pub(crate) fn binary(cause: impl ToString) -> Self {
        ErrorKind::Binary(cause.to_string()).into()
    }

    #[cold]
    pub(crate) fn limit(limit: usize, unit: &'static str) -> Self {
        ErrorKind::Limit { limit, unit }.into()
    }

    pub(crate) fn heap_profile() -> Self {
        Self::unsupported("this is a heap (MemProf) profile, which only LLVM's llvm-profdata reads")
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

impl From<pgokit_symbol::Error> for Error {
    fn from(error: pgokit_symbol::Error) -> Self {
        Self::unsupported(error.reason().to_string()).located_as(&error)
    }
}

impl From<pgokit_fs::Error> for Error {
    fn from(error: pgokit_fs::Error) -> Self {
        Self::from(io::Error::other(error.reason().to_string())).located_as(&error)
    }
}
