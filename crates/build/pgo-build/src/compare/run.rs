//! One timed run of a command, and what it printed.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use bstr::ByteSlice;

use crate::error::{InFile, Result};
use crate::process;

/// A command to time.
#[derive(Debug)]
pub struct Contender {
    pub(crate) label: String,
    command: Command,
    own_folder: Option<PathBuf>,
    cold_files: Vec<PathBuf>,
}

/// How a run behaved, with its outputs as hashes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Run {
    pub(super) seconds: f64,
    pub(super) status: ExitStatus,
    pub(super) stdout: u64,
    pub(super) stderr: u64,
}

/// Where runs print. Files need no reader that would compete with the run for a core.
pub(super) struct Capture {
    stdout: File,
    stderr: File,
}

impl Capture {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self {
            stdout: tempfile::tempfile()?,
            stderr: tempfile::tempfile()?,
        })
    }

    /// The end of what the last run said on standard error.
    pub(super) fn last_lines(&mut self) -> String {
        process::last_lines(&mut self.stderr)
    }
}

#[cfg(target_os = "linux")]
fn evict(path: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    // Pages that have yet to be written would stay.
    file.sync_data()?;
    Ok(rustix::fs::fadvise(
        &file,
        0,
        None,
        rustix::fs::Advice::DontNeed,
    )?)
}

#[cfg(not(target_os = "linux"))]
fn evict(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

impl Contender {
    /// `label` names the command in errors. It will get no input, and its output is not shown.
    pub fn new(label: impl Into<String>, command: Command) -> Self {
        Self {
            label: label.into(),
            command,
            own_folder: None,
            cold_files: Vec::new(),
        }
    }

    /// Leaves this path out when outputs are compared, since a program may print where it is.
    #[must_use]
    pub fn own_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            own_folder: Some(folder.into()),
            ..self
        }
    }

    /// Drops these files from the page cache before each run, so that it reads them from the disk.
    /// It works on Linux.
    #[must_use]
    pub fn cold_files(self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            cold_files: files.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    pub(super) fn run(&mut self, capture: &mut Capture) -> Result<Run> {
        for path in &self.cold_files {
            evict(path).in_file(path)?;
        }
        for file in [&mut capture.stdout, &mut capture.stderr] {
            file.set_len(0)?;
            file.rewind()?;
        }
        self.command
            .stdin(Stdio::null())
            .stdout(capture.stdout.try_clone()?)
            .stderr(capture.stderr.try_clone()?);
        let start = Instant::now();
        let status = process::status(&mut self.command)?;
        let seconds = start.elapsed().as_secs_f64();
        Ok(Run {
            seconds,
            status,
            stdout: self.hash(&mut capture.stdout)?,
            stderr: self.hash(&mut capture.stderr)?,
        })
    }

    fn hash(&self, file: &mut File) -> io::Result<u64> {
        /// Binary output may have no line ends, and must not have to fit in memory.
        const MAX_LINE: u64 = 1 << 20;
        file.rewind()?;
        let mut reader = BufReader::with_capacity(1 << 16, file);
        let folder = self
            .own_folder
            .as_ref()
            .map(|folder| bstr::Finder::new(folder.as_os_str().as_encoded_bytes()));
        let mut hasher = DefaultHasher::new();
        let mut line = Vec::new();
        while reader
            .by_ref()
            .take(MAX_LINE)
            .read_until(b'\n', &mut line)?
            > 0
        {
            match &folder {
                Some(folder) if folder.find(&line).is_some() => {
                    hasher.write(&line.replace(folder.needle(), ""))
                }
                _ => hasher.write(&line),
            }
            line.clear();
        }
        Ok(hasher.finish())
    }
}
