//! Errors, and trouble that is short of one.

use std::io;
use std::path::PathBuf;

use crate::metric::Metric;

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused, or the source of a listing failed.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// A figure that `f64` cannot hold exactly.
    #[error("a figure on this line is past the limit of 2^53")]
    NumberTooLarge,
    /// The input goes past one of the [`Limits`](crate::Limits).
    #[error("past the limit of {limit} {unit}")]
    #[non_exhaustive]
    Limit {
        /// The limit's value.
        limit: usize,
        /// What it counts.
        unit: &'static str,
    },
    /// One input is a file and the other a directory.
    #[error("this is a file but {} is a directory: give two files or two directories", directory.display())]
    #[non_exhaustive]
    FileAgainstDirectory {
        /// The input that is a directory.
        directory: PathBuf,
    },
    /// Two pairs of texts have one name.
    #[error("two pairs have this name")]
    RepeatedName,
    /// An assembly diff was asked of a pipe.
    #[error("an assembly diff needs a regular file, which can be read twice")]
    NotRereadable,
    /// No method has the name that was asked for.
    #[error("no method of the paired files has '{0}' in its name")]
    NoSuchMethod(String),
    /// The figures are no ground for deleting listings.
    #[error("nothing was deleted: {0}")]
    Unmeasured(Box<Gap>),
}

pgokit_parse::error_type! {
    /// Why listings could not be read, compared or deleted.
    pub struct Error(ErrorKind);
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn limit(limit: usize, unit: &'static str) -> Self {
        ErrorKind::Limit { limit, unit }.into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Io(error).into()
    }
}

/// Something odd about the inputs. The rest of them is compared all the same.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// Headers without a footer, as a crashed or cut-off run leaves them.
    #[error("{}: {count} listing(s) have no footer and count as size 0, first {method}; the run was cut short", path.display())]
    #[non_exhaustive]
    Unfinished {
        /// The listing file.
        path: PathBuf,
        /// How many headers lack a footer.
        count: usize,
        /// The first of them.
        method: String,
    },
    /// Listings that overlap, so that their footers cannot be told apart.
    #[error("{}: {count} method(s) are left out on both sides, first {method}; their listings are interleaved, because several threads compiled at once", path.display())]
    #[non_exhaustive]
    Interleaved {
        /// The listing file.
        path: PathBuf,
        /// How many names are affected.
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
    /// An empty file whose partner has methods.
    #[error("{}: the file is empty, but its partner is not", path.display())]
    #[non_exhaustive]
    EmptySide {
        /// The empty file.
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
    /// A selected file, or a directory that may hold some, that cannot be read.
    #[error("{}: skipped, {reason}", path.display())]
    #[non_exhaustive]
    Skipped {
        /// The entry.
        path: PathBuf,
        /// Why it cannot be read.
        reason: &'static str,
    },
    /// A directory that was passed over with no loss to the figures.
    #[error("{}: skipped, {reason}", path.display())]
    #[non_exhaustive]
    NotEntered {
        /// The directory, or the link to it.
        path: PathBuf,
        /// Why.
        reason: &'static str,
    },
}

/// Why a total does not tell how much the code changed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Gap {
    /// A listing is cut short, interleaved, empty or unreadable.
    #[error(transparent)]
    Damaged(Warning),
    /// A selected file has no partner.
    #[error("{} has no partner on the other side", .0.display())]
    OneSided(PathBuf),
    /// The sides have no selected file.
    #[error("there are no listing files to compare")]
    NoFiles,
    /// No method takes part in the totals.
    #[error("the listing files are empty, or have no method to compare")]
    NoMethods,
    /// No listing has the metric.
    #[error("no listing has a {0}; Release runtimes print only the CodeSize")]
    MetricAbsent(Metric),
    /// One file of a pair has the metric, and the other has methods without it.
    #[error("only one side of {file} has a {metric}")]
    #[non_exhaustive]
    MetricOneSided {
        /// The pair, by its name in base.
        file: String,
        /// The metric.
        metric: Metric,
    },
}
