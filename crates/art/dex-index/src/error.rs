//! Why an app or a mapping could not be read.

use std::io;

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading failed.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// The file is neither a zip nor a DEX file.
    #[error("not an APK, app bundle or DEX file")]
    NotAnApp,
    /// A zip or one of its entries is damaged.
    #[error("damaged zip: {0}")]
    Zip(String),
    /// A DEX file, a class file or a line of a mapping breaks its format.
    #[error("{0}")]
    Malformed(String),
    /// The mapping was written for another build of the app.
    #[error("this mapping is from another build: its id is {mapping}, and the app's is {app}")]
    #[non_exhaustive]
    OtherBuild {
        /// The `pg_map_id` in the mapping.
        mapping: String,
        /// The one that R8 left in the app's code.
        app: String,
    },
    /// Something is over one of the [`Limits`](crate::Limits).
    #[error("{what} is over the limit of {limit} bytes")]
    #[non_exhaustive]
    Limit {
        /// What is too large.
        what: String,
        /// The limit.
        limit: usize,
    },
}

pgokit_parse::error_type! {
    /// Why an app or a mapping could not be read.
    pub struct Error(ErrorKind);
}

impl Error {
    pub(crate) fn malformed(problem: impl Into<String>) -> Self {
        ErrorKind::Malformed(problem.into()).into()
    }

    pub(crate) fn limit(what: &str, limit: usize) -> Self {
        let what = what.to_owned();
        ErrorKind::Limit { what, limit }.into()
    }

    /// Says which zip entry the position counts in.
    pub(crate) fn in_entry(self, name: &str) -> Self {
        let reason = format!("{} (in {name})", self.reason());
        self.with_reason(reason)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Io(error).into()
    }
}

impl From<pgokit_parse::Error> for Error {
    fn from(error: pgokit_parse::Error) -> Self {
        Self::malformed(error.kind().to_string()).at_offset(error.offset())
    }
}
