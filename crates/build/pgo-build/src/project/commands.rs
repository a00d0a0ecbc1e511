//! Building a C or C++ project with its own build command, in a copy of it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pgokit_fs::{EntryKind, FileKind, Walk};

use super::copy::{ProjectCopy, was_rebuilt};
use super::reconfigure;
use super::shims::Shims;
use super::stage::{Build, Stage, clear_folder};
use crate::error::{Error, InFile, Result};
use crate::flags::{Compiler, Purpose};
use crate::process::{self, Logged, shell};

/// A C or C++ project that a shell command builds: with make, CMake, Meson or a script.
#[derive(Debug, Clone)]
pub struct CommandProject {
    build: OsString,
    binary: PathBuf,
    current_dir: PathBuf,
    root: Option<PathBuf>,
}

impl CommandProject {
    /// The project in the current folder. `binary` is the program or shared library that `build`
    /// makes.
    pub fn new(build: impl Into<OsString>, binary: impl Into<PathBuf>) -> Self {
        Self {
            build: build.into(),
            binary: binary.into(),
            current_dir: ".".into(),
            root: None,
        }
    }

    /// Runs the commands as from this folder.
    #[must_use]
    pub fn current_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            current_dir: folder.into(),
            ..self
        }
    }

    /// Copies this folder for each build, where the build needs more than the current one.
    #[must_use]
    pub fn root(self, root: impl Into<PathBuf>) -> Self {
        Self {
            root: Some(root.into()),
            ..self
        }
    }

    pub(super) fn locate(&self) -> Result<Location> {
        let current_dir = self.current_dir.canonicalize().in_file(&self.current_dir)?;
        let root = match &self.root {
            Some(root) => root.canonicalize().in_file(root)?,
            None => current_dir.clone(),
        };
        let outside = |what: &Path| {
            Error::project(format!(
                "{} is not within the project's folder, {}; name a folder that holds both as the root",
                what.display(),
                root.display()
            ))
        };
        let inside = current_dir
            .strip_prefix(&root)
            .map_err(|_| outside(&current_dir))?;
        let binary = without_dots(&current_dir.join(&self.binary));
        let binary = binary.strip_prefix(&root).map_err(|_| outside(&binary))?;
        Ok(Location {
            current_dir: inside.to_owned(),
            binary: binary.to_owned(),
            root,
        })
    }

    pub(super) fn build(
        &self,
        location: &Location,
        work: &Path,
        stage: &Stage<'_>,
        only: Option<Compiler>,
    ) -> Result<Build> {
        let folder = work.join(stage.name);
        clear_folder(&folder)?;
        let copy = folder.join(location.root.file_name().unwrap_or("project".as_ref()));
        let configured = ProjectCopy {
            from: &location.root,
            to: &copy,
            skip: work,
        }
        .make()?;
        let binary = copy.join(&location.binary);
        if binary.is_file() {
            fs::remove_file(&binary).in_file(&binary)?;
        }
        let shims = Shims {
            folder: folder.join(".compilers"),
            project: &location.root,
            copy: &copy,
            work,
            stage,
            only,
        };
        let mut environment = shims.install()?;

        let current_dir = copy.join(&location.current_dir);
        fs::create_dir_all(&current_dir).in_file(&current_dir)?;
        let step = Logged {
            step: stage.title,
            log: work.join(format!("{}.log", stage.name)),
            advice: match stage.purpose {
                Purpose::Plain => {
                    "it ran in a copy of the project's folder; if it needs files above that, name a higher folder as the root"
                }
                _ => "the compiler may lack support for profiles; the other method may work",
            },
        };
        let run = |mut command: Command| {
            // A variable that the command has already is more specific than ours.
            for (name, value) in &environment {
                if command.get_envs().all(|(own, _)| own != *name) {
                    command.env(name, value);
                }
            }
            // A build may run programs that it has made, and their counts are not the training's.
            step.run(command.env("LLVM_PROFILE_FILE", "/dev/null"))
        };
        // A folder that can no longer be configured matters only if the build uses it.
        let mut unconfigured = None;
        for folder in &configured {
            unconfigured =
                unconfigured.or(reconfigure::prepare(folder, &shims).and_then(run).err());
        }
        let mut command = shell(&self.build);
        command.current_dir(&current_dir);
        run(command).map_err(|error| unconfigured.unwrap_or(error))?;

        let (compiler, compiler_path) = shims.most_used()?;
        check_binary(&binary, &location.binary)?;
        let search_path = process::path_with(&[&shims.folder, binary.parent().unwrap_or(&copy)])?;
        environment.push(("PATH", search_path));
        Ok(Build {
            libraries: shared_libraries(&copy, &binary),
            folder,
            binary,
            compiler,
            compiler_path: Some(compiler_path),
            current_dir,
            environment,
        })
    }
}

/// Where a project is.
#[derive(Debug)]
pub(super) struct Location {
    /// The folder that is copied, by its path without links.
    pub(super) root: PathBuf,
    /// These two are relative to the root.
    current_dir: PathBuf,
    pub(super) binary: PathBuf,
}

/// Resolves `..` by name, since the file need not exist yet.
fn without_dots(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        if component == std::path::Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    resolved
}

fn check_binary(path: &Path, name: &Path) -> Result<()> {
    let name = name.display();
    if !path.is_file() {
        return Err(Error::project(format!(
            "the build command did not make {name}; name the file that it makes"
        )));
    }
    if FileKind::of_file(path) != Some(FileKind::Elf) {
        return Err(Error::project(format!(
            "{name} is no ELF program; if it is libtool's wrapper, name the program in .libs beside it"
        )));
    }
    Ok(())
}

/// The shared libraries that the build made, besides `binary`.
fn shared_libraries(copy: &Path, binary: &Path) -> Vec<PathBuf> {
    let binary = binary.canonicalize().unwrap_or_default();
    let mut libraries = Vec::new();
    for entry in Walk::new(copy)
        .include_hidden(true)
        .follow_links(false)
        .flatten()
    {
        let name = entry.path.file_name().unwrap_or_default().to_string_lossy();
        if entry.kind == EntryKind::File
            && (name.ends_with(".so") || name.contains(".so."))
            && entry.path != binary
            && was_rebuilt(&entry.path)
            && FileKind::of_file(&entry.path) == Some(FileKind::Elf)
        {
            libraries.push(entry.path);
        }
    }
    libraries
}

/// Whether a C compiler can link an instrumented program. Debian's clang needs a further package.
pub(super) fn has_profile_runtime(compiler: &Path) -> bool {
    let Ok(folder) = tempfile::tempdir() else {
        return false;
    };
    let mut command = Command::new(compiler);
    command
        .current_dir(&folder)
        .args(["-fprofile-generate", "main.c"]);
    fs::write(
        folder.path().join("main.c"),
        "int main(void) { return 0; }\n",
    )
    .is_ok()
        && command.output().is_ok_and(|output| output.status.success())
}
