//! Messages on stderr, and exit codes.

use std::ffi::OsString;
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use pgokit_parse::Position;

use crate::InputKind;

pub(crate) static QUIET: AtomicBool = AtomicBool::new(false);

/// A tool's name and its exit codes for failure.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    name: &'static str,
    failure: u8,
    usage: u8,
}

impl Tool {
    /// A tool that exits with 1 on bad input and 2 on bad usage.
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            failure: 1,
            usage: 2,
        }
    }

    /// The same tool with the exit codes of the program that it replaces.
    pub const fn with_exit_codes(self, failure: u8, usage: u8) -> Self {
        Self {
            failure,
            usage,
            ..self
        }
    }

    /// Parses `args`, whose first is the program's name, and runs `body`, which returns the exit
    /// code. Help and errors are printed here.
    pub fn run<P: clap::Parser>(
        self,
        args: Vec<OsString>,
        body: impl FnOnce(P) -> anyhow::Result<u8>,
    ) -> ExitCode {
        match P::try_parse_from(args) {
            Ok(flags) => self.finish(body(flags)),
            Err(error) => self.reject(&error),
        }
    }

    /// Prints what clap has to say, which may be help, and gives the exit code.
    pub fn reject(self, error: &clap::Error) -> ExitCode {
        // If the stream is closed there is nobody to tell.
        let _ = error.print();
        ExitCode::from(if error.use_stderr() { self.usage } else { 0 })
    }

    /// Prints the error in `result`, if any, and gives the exit code. A closed pipe is no error.
    pub fn finish(self, result: anyhow::Result<u8>) -> ExitCode {
        let error = match result {
            Ok(code) => return ExitCode::from(code),
            Err(error) => error,
        };
        let mut io_errors = error
            .chain()
            .filter_map(|cause| cause.downcast_ref::<io::Error>());
        if io_errors.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        print(format_args!("error: {error:#}"));
        if let Some(input) = error.downcast_ref::<InputError>()
            && let Some(kind) = InputKind::of_file(&input.path)
            && !kind.is_read_by(self.name)
        {
            print(format_args!("hint: {}", kind.advice(&input.path)));
        }
        ExitCode::from(if error.is::<UsageError>() {
            self.usage
        } else {
            self.failure
        })
    }
}

#[derive(Debug)]
struct InputError {
    path: PathBuf,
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
/// is one for another tool, [`Tool::finish`] adds the command that reads it.
pub fn input_error(path: &Path, position: Option<Position>, cause: impl Display) -> anyhow::Error {
    InputError {
        path: path.to_owned(),
        position,
        cause: cause.to_string(),
    }
    .into()
}

#[derive(Debug)]
struct UsageError(String);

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
