//! Errors, and places in an input.

use std::fmt;

/// A place in an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Position {
    /// A line of text, counted from 1.
    Line(u64),
    /// A byte offset, counted from 0.
    Offset(u64),
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Offset(offset) => write!(f, "offset {offset}"),
        }
    }
}

/// Why binary data could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data ends inside a value.
    #[error("the data ends too early")]
    Truncated,
    /// A number is too large for its field.
    #[error("a number is too large for its field")]
    Overflow,
    /// A count promises more items than there are bytes for.
    #[error("a count of {0} is more than the rest of the data can hold")]
    Count(u64),
    /// A deflate stream is damaged.
    #[error("the compressed data is damaged")]
    Deflate,
    /// A deflate stream inflates to more than this many bytes.
    #[error("the compressed data inflates past the limit of {0} bytes")]
    InflateLimit(usize),
}

/// A fault in binary data, and its offset.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("offset {offset}: {kind}")]
pub struct Error {
    pub(crate) offset: u64,
    pub(crate) kind: ErrorKind,
}

impl Error {
    /// Where the value that could not be read starts.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }
}
