use pgokit_parse::Position;

/// Why an input could not be read or laid out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The reader failed, or a line is past [`MAX_LINE_BYTES`](crate::MAX_LINE_BYTES).
    #[error("{0}")]
    Io(std::io::Error),
    /// The input does not follow its format.
    #[error("{0}")]
    Malformed(String),
    /// The named sum does not fit in 64 bits.
    #[error("{0} is past the limit of 2^64 - 1")]
    Overflow(&'static str),
    /// The input has more of the named items than this limit.
    #[error("there are more {0} than the limit of {1}")]
    TooMany(&'static str, usize),
}

/// A fault in an input, and where it is.
#[derive(Debug, thiserror::Error)]
#[error("{}{kind}", position.map(|position| format!("{position}: ")).unwrap_or_default())]
pub struct Error {
    position: Option<Position>,
    kind: ErrorKind,
}

impl Error {
    /// The line or offset, if the fault has one.
    pub fn position(&self) -> Option<Position> {
        self.position
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        ErrorKind::Malformed(cause.into()).into()
    }

    pub(crate) fn on_line(self, line: u64) -> Self {
        Self {
            position: Some(Position::Line(line)),
            ..self
        }
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self {
            position: None,
            kind,
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        ErrorKind::Io(error).into()
    }
}
