//! Why a recording could not be read.

pgokit_parse::error_type! {
    /// Why a recording could not be read.
    pub struct Error(ErrorKind);
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading failed.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// A binary recording was given where a script was expected.
    #[error("this is a perf.data file, not the text that `perf script` prints")]
    NotScript,
    /// Lines end as on the classic Mac OS.
    #[error("its lines end in carriage returns alone; convert them to line feeds")]
    CarriageReturns,
    /// The magic number is missing.
    #[error("not a little-endian perf.data file")]
    NotPerfData,
    /// The compressed records grow by more than this factor, which no real ones do.
    #[error("the compressed records grow past the limit of {0} times their size")]
    InflationLimit(u64),
    /// The samples are in files beside this one.
    #[error("this is one file of a `perf record --threads` recording; give its whole folder")]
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
    pub(crate) fn damaged(offset: u64, cause: &str) -> Self {
        Self::from(ErrorKind::Damaged(cause.to_owned())).at_offset(offset)
    }
}

impl From<pgokit_parse::Error> for Error {
    fn from(error: pgokit_parse::Error) -> Self {
        Self::damaged(error.offset(), &error.kind().to_string())
    }
}
