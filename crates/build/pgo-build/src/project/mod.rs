//! The kinds of project, and the work folder in which their builds are made.

mod cargo;
mod commands;
mod copy;
mod reconfigure;
mod script;
mod shims;
mod stage;

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::cargo::CargoProject;
pub use self::commands::CommandProject;
pub use self::stage::Workload;
pub(crate) use self::stage::{Build, OrderFile, Ordering, Stage, clear_folder};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::flags::Compiler;

/// What to optimise.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Project {
    /// A Rust program.
    Cargo(CargoProject),
    /// A C or C++ program.
    Commands(CommandProject),
}

impl From<CargoProject> for Project {
    fn from(project: CargoProject) -> Self {
        Self::Cargo(project)
    }
}

impl From<CommandProject> for Project {
    fn from(project: CommandProject) -> Self {
        Self::Commands(project)
    }
}

enum Located<'p> {
    Cargo(&'p CargoProject, cargo::Metadata),
    Commands(&'p CommandProject, commands::Location),
}

/// A project, and the folder that holds its builds. Nothing is written outside that folder.
pub(crate) struct Workspace<'p> {
    project: Located<'p>,
    pub(crate) work: PathBuf,
    /// The compiler that the first build used most.
    compiler: Cell<Option<Compiler>>,
    _lock: File,
}

impl<'p> Workspace<'p> {
    pub(crate) fn open(project: &'p Project, work: Option<&Path>) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Err(Error::project("projects can be optimised only on Linux"));
        }
        let project = match project {
            Project::Cargo(project) => Located::Cargo(project, project.metadata()?),
            Project::Commands(project) => Located::Commands(project, project.locate()?),
        };
        // Folders in the work folder are emptied, so within one of the user's we make our own.
        let work = match (work, &project) {
            (Some(work), _) => work.join("pgokit-builds"),
            (None, Located::Cargo(_, metadata)) => metadata.target.join("pgokit"),
            (None, Located::Commands(_, location)) => {
                cache_folder(&location.root.join(&location.binary))?
            }
        };
        fs::create_dir_all(&work).in_file(&work)?;
        let work = work.canonicalize().in_file(&work)?;
        let lock = File::create(work.join("lock")).in_file(&work)?;
        if pgokit_fs::lock_open_file(&lock, Some(Duration::ZERO)).is_err() {
            return Err(ErrorKind::Busy(work).into());
        }
        Ok(Self {
            project,
            work,
            compiler: Cell::new(None),
            _lock: lock,
        })
    }

    /// The user's folder.
    pub(crate) fn root(&self) -> &Path {
        match &self.project {
            Located::Cargo(_, metadata) => &metadata.root,
            Located::Commands(_, location) => &location.root,
        }
    }

    /// The program's name, if it is known before any build.
    pub(crate) fn program_name(&self) -> Option<OsString> {
        match &self.project {
            Located::Cargo(project, _) => project.program_name(),
            Located::Commands(_, location) => location.binary.file_name().map(OsString::from),
        }
    }

    pub(crate) fn build(&self, stage: &Stage<'_>) -> Result<Build> {
        let build = match &self.project {
            Located::Cargo(project, metadata) => project.build(metadata, &self.work, stage)?,
            Located::Commands(project, location) => {
                project.build(location, &self.work, stage, self.compiler.get())?
            }
        };
        self.compiler.set(Some(build.compiler));
        Ok(build)
    }

    /// Whether the compiler of `build` can make an instrumented program here.
    pub(crate) fn can_instrument(build: &Build) -> bool {
        match &build.compiler_path {
            Some(compiler) => commands::has_profile_runtime(compiler),
            None => cargo::has_profile_runtime(),
        }
    }
}

/// The copies of a project lie outside it, where its build's own wildcards do not find them.
fn cache_folder(binary: &Path) -> Result<PathBuf> {
    let cache = match std::env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty()) {
        Some(folder) => PathBuf::from(folder),
        None => std::env::home_dir()
            .ok_or_else(|| Error::project("there is no home folder; choose a work folder"))?
            .join(".cache"),
    };
    // Many build files cannot cope with a space in a path, so the name has none.
    let name = binary
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let digest = pgokit_symbol::guid(binary.as_os_str().as_encoded_bytes()) as u32;
    Ok(cache.join("pgokit").join(format!("{name}-{digest:08x}")))
}
