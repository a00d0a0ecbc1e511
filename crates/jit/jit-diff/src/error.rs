use std::io;
use std::path::{Path, PathBuf};

/// Why listings could not be read, compared or deleted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused, or the source of a listing failed.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// A figure that `f64` cannot hold exactly.
    #[error("offset {offset}: a figure on this line is past the limit of 2^53")]
    #[non_exhaustive]
    NumberTooLarge {
        /// Start of the line in the decoded text.
        offset: u64,
    },
    /// A header, footer or debug line longer than [`MAX_LINE_BYTES`](crate::MAX_LINE_BYTES).
    #[error("offset {offset}: this header or footer is past the line limit of {} MiB", crate::MAX_LINE_BYTES >> 20)]
    #[non_exhaustive]
    LineTooLong {
        /// Start of the line in the decoded text.
        offset: u64,
    },
    /// A file to diff by lines has more than [`MAX_DIFF_LINES`](crate::MAX_DIFF_LINES).
    #[error(
        "past the text comparison's limit of {} lines a file",
        crate::MAX_DIFF_LINES
    )]
    TooManyLines,
    /// A method to diff is past [`MAX_METHOD_BYTES`](crate::MAX_METHOD_BYTES) or
    /// [`MAX_METHOD_LINES`](crate::MAX_METHOD_LINES).
    #[error("a method's listing is past the assembly diff's limit of {} MiB or {} lines", crate::MAX_METHOD_BYTES >> 20, crate::MAX_METHOD_LINES)]
    MethodTooLong,
    /// A file became shorter between two passes over it.
    #[error("the file was cut short while it was being read")]
    CutShort,
    /// One input is a file and the other a directory.
    #[error("{} is a file but {} is a directory: give two files or two directories", file.display(), directory.display())]
    #[non_exhaustive]
    FileAgainstDirectory {
        /// The input that is a file.
        file: PathBuf,
        /// The input that is a directory.
        directory: PathBuf,
    },
    /// Another error, with the file that it concerns.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    InFile {
        /// The file or directory.
        path: PathBuf,
        /// What went wrong there.
        cause: Box<Error>,
    },
}

/// Trouble that leaves the figures usable.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// Headers without a footer, as a crashed or cut-off run leaves them.
    #[error("{}: {count} listing(s) have no footer and count as size 0, first {method}", path.display())]
    #[non_exhaustive]
    Unfinished {
        /// The listing file.
        path: PathBuf,
        /// How many headers lack a footer.
        count: usize,
        /// The first of them.
        method: String,
    },
    /// A file that is not empty but holds no listing.
    #[error("{}: no method listing found (UTF-16 text needs its byte-order mark)", path.display())]
    #[non_exhaustive]
    NoListing {
        /// The file.
        path: PathBuf,
    },
    /// A name that has no partner and ends in blanks, as an editor or a copy may leave them.
    #[error("{}: '{method}' ends in blanks, which are part of its name, and has no partner", path.display())]
    #[non_exhaustive]
    TrailingBlanks {
        /// The pair of files, by its relative path in base.
        path: PathBuf,
        /// The first such name.
        method: String,
    },
    /// A directory entry that was passed over.
    #[error("{}: skipped, {reason}", path.display())]
    #[non_exhaustive]
    Skipped {
        /// The entry.
        path: PathBuf,
        /// Why it cannot be read.
        reason: &'static str,
    },
}

pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, Error>;
}

impl<T, E: Into<Error>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::InFile {
            path: path.to_owned(),
            cause: Box::new(cause.into()),
        })
    }
}
