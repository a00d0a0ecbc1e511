//! Errors, warnings and notes.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use pgokit_parse::{LocatedError, Position};

pub(crate) static QUIET: AtomicBool = AtomicBool::new(false);

#[derive(Debug)]
pub(crate) struct InputError {
    pub(crate) path: PathBuf,
    position: Option<Position>,
    cause: String,
}

impl Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, cause) = (self.path.display(), &self.cause);
        match self.position {
            Some(Position::Line(line)) => write!(f, "{path}:{line}: {cause}"),
            Some(position) => write!(f, "{path}: {position}: {cause}"),
            None => write!(f, "{path}: {cause}"),
        }
    }
}

impl std::error::Error for InputError {}

/// An error that reads `FILE:LINE: cause`, `FILE: offset N: cause` or `FILE: cause`. If the file
/// is one for another tool, [`Tool::finish`](crate::Tool::finish) adds the command that reads it.
pub fn input_error(path: &Path, position: Option<Position>, cause: impl Display) -> anyhow::Error {
    InputError {
        path: path.to_owned(),
        position,
        cause: cause.to_string(),
    }
    .into()
}

/// A library's error as an [`input_error`]: in the file that it names itself, or else in `path`.
pub fn library_error(path: &Path, error: &impl LocatedError) -> anyhow::Error {
    input_error(
        error.path().unwrap_or(path),
        error.position(),
        error.reason(),
    )
}

#[derive(Debug)]
pub(crate) struct UsageError(String);

impl Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

/// An error that ends the tool with its exit code for bad usage.
pub fn usage_error(message: impl Display) -> anyhow::Error {
    UsageError(message.to_string()).into()
}

/// Prints `warning: message` on stderr, even with `--quiet`.
pub fn warn(message: impl Display) {
    print(format_args!("warning: {message}"));
}

/// Prints `message` on stderr, unless `--quiet` was given.
pub fn note(message: impl Display) {
    if !QUIET.load(Ordering::Relaxed) {
        print(message);
    }
}

/// Unlike `eprintln!`, this makes one write and survives a closed stderr.
pub(crate) fn print(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}
