//! Why the loop stopped.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

/// The cause of an [`Error`]. Each message ends with the next step, where there is one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// A program that the job needs is missing.
    #[error("{tool} was not found; {remedy}")]
    #[non_exhaustive]
    MissingTool {
        /// The program.
        tool: String,
        /// How to get it.
        remedy: &'static str,
    },
    /// A build, a training run or a timed run failed.
    #[error("{step} failed ({status}):\n{output}\n{advice}")]
    #[non_exhaustive]
    CommandFailed {
        /// What the command was for.
        step: String,
        /// How it ended.
        status: ExitStatus,
        /// The last lines that it printed.
        output: String,
        /// What to try, and where all of the output is.
        advice: String,
    },
    /// The project cannot be built in the way that was asked.
    #[error("{0}")]
    Project(String),
    /// The training left no profile of the program.
    #[error("the training never ran the program, or ended it with a signal or _exit; {0}")]
    NotTrained(&'static str),
    /// The folder of profiles has none for the program.
    #[error("there is no profile for {0} here; make one with `optimize`")]
    NoKeptProfile(String),
    /// A profile or recording could not be used.
    #[error("{0}")]
    Profile(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// Too little of the profile fits the program for the build to count as optimised.
    #[error(
        "only {percent:.1}% of the profile applies to this build, and {wanted}% is required; train again on the current sources"
    )]
    #[non_exhaustive]
    Stale {
        /// The share that applies.
        percent: f64,
        /// The least share that the options accept.
        wanted: f64,
    },
    /// The compiler gave the same code with the profile as without.
    #[error(
        "the profile changed no code; check that the build optimises (-O2, or a release profile)"
    )]
    NotApplied,
    /// Two commands behave differently, though the first agrees with itself.
    #[error("{second} gave another {what} than {first}, which gives the same in every run")]
    #[non_exhaustive]
    Disagreement {
        /// The first command's label.
        first: String,
        /// The second command's label.
        second: String,
        /// The exit code, standard output or standard error.
        what: &'static str,
    },
    /// An output would destroy another file.
    #[error(transparent)]
    Output(pgokit_fs::Error),
    /// Another run uses the same work folder.
    #[error("another run is using {}; wait for it, or choose another work folder", .0.display())]
    Busy(PathBuf),
}

pgokit_parse::error_type! {
    /// Why a project could not be optimised, or two commands compared.
    pub struct Error(ErrorKind);
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn project(message: impl Into<String>) -> Self {
        ErrorKind::Project(message.into()).into()
    }

    pub(crate) fn profile(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        ErrorKind::Profile(cause.into()).into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Io(error).into()
    }
}
