//! Why a recording could not be read.

use pgokit_parse::Position;

/// A fault in a recording. Its message leaves naming the file and the position to the caller.
#[derive(Debug, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    kind: ErrorKind,
    position: Option<Position>,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading failed.
    #[error("{0}")]
    Io(std::io::Error),
    /// A binary recording was given where a script was expected.
    #[error("this is a perf.data file, not the text that `perf script` prints")]
    NotScript,
    /// Lines end as on the classic Mac OS.
    #[error("its lines end in carriage returns alone; convert them to line feeds")]
    CarriageReturns,
    /// The magic number is missing.
    #[error("not a little-endian perf.data file")]
    NotPerfData,
    /// The records are compressed.
    #[error(
        "the recording is compressed (`perf record -z`); record without -z, or give its `perf script`"
    )]
    Compressed,
    /// The samples are in files beside this one.
    #[error("the recording is spread over a folder (`perf record --threads`); record without it")]
    Folder,
    /// `perf record` never wrote the final header.
    #[error("the recording is unfinished: `perf record` was killed or is still running")]
    Unfinished,
    /// A value does not fit its record or the file.
    #[error("damaged recording: {0}")]
    Damaged(String),
    /// A call stack is deeper than any that a kernel reports.
    #[error("a call stack is deeper than the limit of {0} frames")]
    StackLimit(usize),
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// Where in the input it lies.
    pub fn position(&self) -> Option<Position> {
        self.position
    }

    pub(crate) fn at(position: Position, kind: ErrorKind) -> Self {
        Self {
            kind,
            position: Some(position),
        }
    }

    pub(crate) fn damaged(offset: u64, cause: &str) -> Self {
        Self::at(
            Position::Offset(offset),
            ErrorKind::Damaged(cause.to_owned()),
        )
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self {
            kind,
            position: None,
        }
    }
}

impl From<pgokit_parse::Error> for Error {
    fn from(error: pgokit_parse::Error) -> Self {
        Self::damaged(error.offset(), &error.kind().to_string())
    }
}
