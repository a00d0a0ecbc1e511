//! A copy of a project in which nothing counts as built yet.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::error::{InFile, Result};

/// The time given to programs and libraries, so that make finds them out of date. They are not
/// dropped, since some have no sources in the project. Ninja takes 0 for a missing file.
const LONG_AGO: Duration = Duration::from_secs(86_400);

/// A build folder that records absolute paths, so that a copy of it would build into the original.
#[derive(Debug)]
pub(super) struct ConfiguredFolder {
    pub(super) original: PathBuf,
    pub(super) copy: PathBuf,
    pub(super) system: BuildSystem,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BuildSystem {
    CMake,
    Meson,
}

pub(super) struct ProjectCopy<'a> {
    pub(super) from: &'a Path,
    pub(super) to: &'a Path,
    /// A folder to leave out, since the work folder may lie within the project.
    pub(super) skip: &'a Path,
}

impl ProjectCopy<'_> {
    /// Copies the project, and gives the build folders that must be configured afresh.
    pub(super) fn make(&self) -> Result<Vec<ConfiguredFolder>> {
        let mut configured = Vec::new();
        let mut pending = vec![(self.from.to_owned(), self.to.to_owned())];
        while let Some((original, copy)) = pending.pop() {
            fs::create_dir_all(&copy).in_file(&copy)?;
            let system = build_system_of(&original);
            if let Some(system) = system {
                configured.push(ConfiguredFolder {
                    original: original.clone(),
                    copy: copy.clone(),
                    system,
                });
                // CMake can also be configured among the sources.
                if !original.join("CMakeLists.txt").exists() {
                    continue;
                }
            }
            for entry in fs::read_dir(&original).in_file(&original)? {
                let entry = entry.in_file(&original)?;
                let from = entry.path();
                let to = copy.join(entry.file_name());
                let kind = entry.file_type().in_file(&from)?;
                if from == self.skip
                    || entry.file_name() == "CMakeFiles"
                    || entry.file_name() == "CMakeCache.txt"
                {
                    continue;
                }
                if entry.file_name() == ".git" {
                    // Builds only read it, for a version number.
                    symlink(&from, &to).in_file(&to)?;
                } else if kind.is_dir() {
                    pending.push((from, to));
                } else if kind.is_symlink() {
                    self.copy_link(&from, &to).in_file(&from)?;
                } else if kind.is_file() {
                    copy_file(&from, &to).in_file(&from)?;
                }
            }
        }
        configured.sort_by(|a, b| a.copy.cmp(&b.copy));
        Ok(configured)
    }

    /// A link into the project leads into the copy, and any other leads where it did.
    fn copy_link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let target = fs::read_link(from)?;
        let Ok(resolved) = from.canonicalize() else {
            return symlink(&target, to);
        };
        match resolved.strip_prefix(self.from) {
            Ok(_) if target.is_relative() => symlink(&target, to),
            Ok(inside) => symlink(&self.to.join(inside), to),
            Err(_) => symlink(&resolved, to),
        }
    }
}

fn build_system_of(folder: &Path) -> Option<BuildSystem> {
    if folder.join("CMakeCache.txt").is_file() {
        Some(BuildSystem::CMake)
    } else {
        folder
            .join("meson-private/cmd_line.txt")
            .is_file()
            .then_some(BuildSystem::Meson)
    }
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let mut head = Vec::new();
    File::open(from)?.take(8).read_to_end(&mut head)?;
    // ELF, LLVM bitcode, and static libraries.
    let magics: [&[u8]; 4] = [b"\x7fELF", b"BC\xc0\xde", b"!<arch>\n", b"!<thin>\n"];
    let is_compiled = magics.iter().any(|magic| head.starts_with(magic));
    let extension = from.extension().unwrap_or_default();
    // A script may skip an object that exists, whatever its age. libtool's stand for objects.
    if is_compiled && extension == "o"
        || ["lo", "gcda", "gcno", "profraw"]
            .iter()
            .any(|other| extension == *other)
    {
        return Ok(());
    }
    fs::copy(from, to)?;
    // Sources keep their times, or autotools would want to generate `configure` again.
    let time = if is_compiled {
        SystemTime::UNIX_EPOCH + LONG_AGO
    } else {
        fs::metadata(from)?.modified()?
    };
    File::open(to)?.set_modified(time)
}

/// Whether `path`, in a copy, was written by the build and not merely copied.
pub(super) fn was_rebuilt(path: &Path) -> bool {
    let modified = fs::metadata(path).and_then(|file| file.modified());
    modified.is_ok_and(|time| time > SystemTime::UNIX_EPOCH + LONG_AGO)
}

#[cfg(unix)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(not(unix))]
fn symlink(_target: &Path, _link: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
