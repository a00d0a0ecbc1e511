//! The crate's one error type.

/// Why an app or a mapping could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file is neither a zip nor a DEX file.
    #[error("not an APK, app bundle or DEX file")]
    NotAnApp,
    /// A zip or one of its entries is damaged.
    #[error("damaged zip: {0}")]
    Zip(String),
    /// A DEX file is damaged.
    #[error("offset {offset}: {problem}")]
    #[non_exhaustive]
    Dex {
        /// Where in the DEX file.
        offset: u64,
        /// What is wrong there.
        problem: String,
    },
    /// An entry of a zip is at fault.
    #[error("{name}: {error}")]
    #[non_exhaustive]
    Entry {
        /// The entry.
        name: String,
        /// Its fault.
        error: Box<Error>,
    },
    /// A line of a mapping makes no sense.
    #[error("line {line}: {problem}")]
    #[non_exhaustive]
    Mapping {
        /// The line, counting from 1.
        line: u64,
        /// What was expected there.
        problem: &'static str,
    },
    /// Something is over one of the [`limits`](crate::limits).
    #[error("{what} is over the limit of {limit} bytes")]
    #[non_exhaustive]
    Limit {
        /// What is too large.
        what: String,
        /// The limit.
        limit: usize,
    },
}

impl Error {
    pub(crate) fn dex(offset: u64, problem: impl Into<String>) -> Self {
        Self::Dex {
            offset,
            problem: problem.into(),
        }
    }

    pub(crate) fn limit(what: &str, limit: usize) -> Self {
        Self::Limit {
            what: what.to_owned(),
            limit,
        }
    }

    pub(crate) fn in_entry(self, name: &str) -> Self {
        Self::Entry {
            name: name.to_owned(),
            error: Box::new(self),
        }
    }
}

impl From<pgokit_parse::Error> for Error {
    fn from(error: pgokit_parse::Error) -> Self {
        Self::dex(error.offset(), error.kind().to_string())
    }
}
