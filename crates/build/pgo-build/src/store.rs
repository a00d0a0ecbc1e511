//! The folder in which profiles outlive their builds.
//!
//! A program has one profile there: `NAME.profdata` for LLVM's counters, a folder `NAME.gcda` for
//! GCC's, or `NAME.prof` for samples. If its functions are ordered for start-up, `NAME.trace` is
//! beside that.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use code_layout::Traces;
use pgokit_fs::{FileKind, OutputGuard};

use crate::error::{Error, ErrorKind, InFile, Result};
use crate::method::gcda;

const EXTENSIONS: [&str; 3] = ["profdata", "gcda", "prof"];

pub(crate) struct Store {
    pub(crate) folder: PathBuf,
}

impl Store {
    fn path(&self, program: &OsStr, extension: impl AsRef<OsStr>) -> PathBuf {
        self.folder.join(program).with_added_extension(extension)
    }

    /// Refuses to go on if keeping a profile for `program` would destroy something else.
    pub(crate) fn check(&self, program: &OsStr) -> Result<()> {
        for extension in EXTENSIONS {
            let path = self.path(program, extension);
            if path.is_file() {
                let kinds = &[FileKind::InstrProfile, FileKind::SampleProfile];
                let checked = OutputGuard::new()
                    .output("the kept profile", Some(&path), kinds)
                    .check();
                drop(checked.map_err(ErrorKind::Output)?);
            }
        }
        let trace = self.path(program, "trace");
        if trace.is_file() {
            let checked = OutputGuard::new()
                .output("the kept trace", Some(&trace), &[FileKind::StartupTrace])
                .check();
            drop(checked.map_err(ErrorKind::Output)?);
        }
        Ok(())
    }

    /// Keeps the start-up trace that goes with the profile of `program`, or else drops the old one.
    pub(crate) fn keep_trace(&self, program: &OsStr, traces: Option<&Traces>) -> Result<()> {
        let path = self.path(program, "trace");
        if let Some(traces) = traces {
            let mut text = Vec::new();
            traces.write(&mut text)?;
            pgokit_fs::write_atomic(&path, &text).in_file(&path)?;
        } else if FileKind::of_file(&path) == Some(FileKind::StartupTrace) {
            fs::remove_file(&path).in_file(&path)?;
        }
        Ok(())
    }

    /// The start-up trace that was kept with `profile`, if any was.
    pub(crate) fn trace_beside(profile: &Path) -> Result<Option<Traces>> {
        let path = profile.with_extension("trace");
        if !path.exists() {
            return Ok(None);
        }
        let traces = Traces::read(fs::File::open(&path).in_file(&path)?);
        traces.map(Some).map_err(Error::profile).in_file(&path)
    }

    /// Keeps `profile` for `program`, in place of any earlier one, and gives its new path.
    pub(crate) fn keep(&self, program: &OsStr, profile: &Path) -> Result<PathBuf> {
        fs::create_dir_all(&self.folder).in_file(&self.folder)?;
        let kept = self.path(program, profile.extension().unwrap_or_default());
        if profile.is_dir() {
            gcda::copy_folder(profile, &kept)?;
        } else {
            pgokit_fs::write_atomic(&kept, &fs::read(profile).in_file(profile)?).in_file(&kept)?;
        }
        for other in EXTENSIONS.map(|extension| self.path(program, extension)) {
            if other != kept && other.is_dir() {
                gcda::remove_counts(&other)?;
                // It stays if it holds anything else.
                let _ = fs::remove_dir(&other);
            } else if other != kept && other.exists() {
                fs::remove_file(&other).in_file(&other)?;
            }
        }
        Ok(kept)
    }

    /// The profile of `program` or, without a name, the only profile there is.
    pub(crate) fn find(&self, program: Option<&OsStr>) -> Result<PathBuf> {
        let mut found = Vec::new();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let path = entry.path();
            let is_profile = path
                .extension()
                .is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known));
            if is_profile && program.is_none_or(|program| path.file_stem() == Some(program)) {
                found.push(path);
            }
        }
        let error = match found.len() {
            1 => return Ok(found.remove(0)),
            0 => ErrorKind::NoKeptProfile(
                program
                    .unwrap_or("any program".as_ref())
                    .to_string_lossy()
                    .into_owned(),
            )
            .into(),
            _ => Error::project(
                "there are several profiles here; choose the program with --bin, and keep one profile for each",
            ),
        };
        Err(error).in_file(&self.folder)
    }
}
