//! One build of the project, in a folder of its own.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use code_layout::OrderKind;

use crate::error::{Error, InFile, Result};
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
    pub(crate) ordering: Ordering<'a>,
}

/// The part that a build has in ordering functions for start-up.
#[derive(Clone, Copy)]
pub(crate) enum Ordering<'a> {
    None,
    /// It has the sections of the ordered build, and the symbols that an order is made from.
    Before,
    /// It is linked with these orders.
    With(&'a [OrderFile]),
}

/// The order for one program or library.
pub(crate) struct OrderFile {
    /// The name of the file that is linked with it.
    pub(crate) target: OsString,
    pub(crate) path: PathBuf,
    pub(crate) kind: OrderKind,
}

impl OrderFile {
    /// What a C compiler must be given to link with it.
    pub(super) fn flags(&self) -> Vec<OsString> {
        let mut flag = OsString::from(format!("{}=", self.kind.linker_flag()));
        flag.push(&self.path);
        // Unlike `-Wl`, this takes a path with a comma.
        let mut flags = vec!["-Xlinker".into(), flag];
        if self.kind == OrderKind::Symbols {
            // A project that links with --fatal-warnings must not fail for a name that lld cannot move.
            flags.push("-Wl,--no-warn-symbol-ordering".into());
        }
        flags
    }
}

impl Stage<'_> {
    pub(super) fn keeps_symbols(&self) -> bool {
        self.purpose.needs_symbols() || self.for_bolt || matches!(self.ordering, Ordering::Before)
    }

    pub(super) fn orders(&self) -> &[OrderFile] {
        match self.ordering {
            Ordering::With(orders) => orders,
            _ => &[],
        }
    }

    /// The files that the build's flags name.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &Path> {
        let orders = self.orders().iter().map(|order| order.path.as_path());
        self.purpose.profile().into_iter().chain(orders)
    }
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

    /// Fails if `workload` names another copy of the program and not this one, such as the user's own
    /// `target/release/app`. Timing that would compare the copy with itself.
    pub(crate) fn check_is_run_by(&self, workload: &Workload) -> Result<()> {
        let Workload::Shell(line) = workload else {
            return Ok(());
        };
        let line = line.to_string_lossy();
        if line.contains("PGOKIT_BINARY") || workload.runs_cargo() {
            return Ok(());
        }
        let words = line.split(|c: char| c.is_whitespace() || "\"';|&()<>".contains(c));
        let mut other_copy = None;
        for word in words.filter(|word| Path::new(word).file_name() == Some(self.name())) {
            let path = self.current_dir.join(word);
            if !word.contains('/') || pgokit_fs::is_same_file(&path, &self.binary) {
                return Ok(());
            }
            if path.is_file() && !path.starts_with(&self.folder) {
                other_copy = Some(word);
            }
        }
        match other_copy {
            Some(word) => Err(Error::project(format!(
                "the test runs {word}, which is none of the builds; write the bare name {}",
                self.name().display()
            ))),
            None => Ok(()),
        }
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
