//! Why inputs could not be listed, or an output was refused.

use std::io;
use std::path::Path;

use crate::kind::FileKind;

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A folder or a list could not be read.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// A line of a list, or a weight, makes no sense.
    #[error("{0}")]
    Malformed(String),
    /// An output could not be created or locked.
    #[error("cannot be written: {0}")]
    Unwritable(#[source] io::Error),
    /// Two outputs lead to one place.
    #[error("{first} and {second} would both write here; give each a file of its own")]
    #[non_exhaustive]
    SharedOutput {
        /// The first output's label.
        first: &'static str,
        /// The second output's label.
        second: &'static str,
    },
    /// An output is an input that it may not replace.
    #[error("{output} would overwrite this input; name another file")]
    #[non_exhaustive]
    OutputIsInput {
        /// The output's label.
        output: &'static str,
    },
    /// An output would replace a file of another kind.
    #[error("this is {found}, which {output} would destroy; name another file, or delete it first")]
    #[non_exhaustive]
    OutputIsOtherKind {
        /// The output's label.
        output: &'static str,
        /// What is there now.
        found: FileKind,
    },
}

pgokit_parse::error_type! {
    /// Why inputs could not be listed, or an output was refused.
    pub struct Error(ErrorKind);
}

impl Error {
    pub(crate) fn io(path: &Path, error: io::Error) -> Self {
        Self::from(ErrorKind::Io(error)).in_file(path)
    }
}
