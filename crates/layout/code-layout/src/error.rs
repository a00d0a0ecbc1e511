//! The crate's error type.

use std::io;

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The reader failed, or a line is past its limit.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// The input does not follow its format.
    #[error("{0}")]
    Malformed(String),
    /// The named sum does not fit in 64 bits.
    #[error("{0} is past the limit of 2^64 - 1")]
    Overflow(&'static str),
    /// The input goes past one of the [`Limits`](crate::Limits).
    #[error("there are more {unit} than the limit of {limit}")]
    #[non_exhaustive]
    Limit {
        /// The limit's value.
        limit: usize,
        /// What it counts.
        unit: &'static str,
    },
    /// Too little of a trace is found in the program.
    #[error(
        "only {matched} of its {total} functions are in the program; is it a trace of another one?"
    )]
    #[non_exhaustive]
    ForeignTrace {
        /// The traced functions that were found.
        matched: usize,
        /// All of them.
        total: usize,
    },
    /// A layout, a call graph and traces of different symbols were used together.
    #[error("the layout, the call graph and the traces are not of the same symbols")]
    ForeignLayout,
}

pgokit_parse::error_type! {
    /// Why an input could not be read or laid out.
    pub struct Error(ErrorKind);
}

impl Error {
    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        ErrorKind::Malformed(cause.into()).into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Io(error).into()
    }
}
