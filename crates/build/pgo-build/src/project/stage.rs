//! One build of the project, in a folder of its own.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{InFile, Result};
use crate::flags::{Compiler, Purpose};
use crate::process::shell;

/// What to run to train or time a program.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Workload {
    /// The program itself, with these arguments.
    Arguments(Vec<OsString>),
    /// A line for the shell. The program is on its `PATH`, and in `$PGOKIT_BINARY`.
    Shell(OsString),
}

impl Workload {
    fn has_word(&self, wanted: &[&str]) -> bool {
        let Self::Shell(line) = self else {
            return false;
        };
        line.to_string_lossy()
            .split_whitespace()
            .any(|word| wanted.contains(&word))
    }

    pub(crate) fn runs_cargo(&self) -> bool {
        self.has_word(&["cargo"])
    }

    /// Whether it is one of cargo's harnesses, which print how long they took.
    pub(crate) fn is_test_harness(&self) -> bool {
        self.runs_cargo() && self.has_word(&["test", "t", "bench", "nextest"])
    }
}

/// A build to make.
pub(crate) struct Stage<'a> {
    /// Its folder's name. All have five letters, so that paths are equally long in every build.
    pub(crate) name: &'static str,
    /// What messages call it, such as "the plain build".
    pub(crate) title: &'a str,
    pub(crate) purpose: Purpose<'a>,
    /// Whether to keep symbols and relocations, as BOLT needs.
    pub(crate) for_bolt: bool,
}

/// A build that has been made.
#[derive(Debug, Clone)]
pub(crate) struct Build {
    pub(crate) folder: PathBuf,
    pub(crate) binary: PathBuf,
    /// The shared libraries that the build made.
    pub(crate) libraries: Vec<PathBuf>,
    pub(crate) compiler: Compiler,
    /// The compiler's own program, where it is known.
    pub(crate) compiler_path: Option<PathBuf>,
    /// Where workloads run, and with what in their environment.
    pub(crate) current_dir: PathBuf,
    pub(crate) environment: Vec<(&'static str, OsString)>,
}

impl Build {
    /// The program and its libraries.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(&self.binary)
            .chain(&self.libraries)
            .map(PathBuf::as_path)
    }

    pub(crate) fn command(&self, workload: &Workload) -> Command {
        let mut command = match workload {
            Workload::Arguments(arguments) => {
                let mut command = Command::new(&self.binary);
                command.args(arguments);
                command
            }
            Workload::Shell(line) => shell(line),
        };
        command
            .current_dir(&self.current_dir)
            .env("PGOKIT_BINARY", &self.binary);
        command.envs(self.environment.iter().map(|(name, value)| (name, value)));
        command
    }

    /// The name under which its profile is kept.
    pub(crate) fn name(&self) -> &OsStr {
        self.binary.file_name().unwrap_or_default()
    }
}

/// Makes `folder` exist and be empty.
pub(crate) fn clear_folder(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error).in_file(folder),
        _ => {}
    }
    fs::create_dir_all(folder).in_file(folder)
}
