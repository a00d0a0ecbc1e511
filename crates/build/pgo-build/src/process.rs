//! Running other programs.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use bstr::ByteSlice;

use crate::error::{Error, ErrorKind, InFile, Result};

/// The command that runs `line` in the system's shell.
pub fn shell(line: &OsStr) -> Command {
    let (program, flag) = if cfg!(windows) {
        ("cmd", "/C")
    } else {
        ("sh", "-c")
    };
    let mut command = Command::new(program);
    command.arg(flag).arg(line);
    command
}

pub(crate) fn status(command: &mut Command) -> Result<ExitStatus> {
    command
        .status()
        .map_err(|error| start_error(command, error))
}

pub(crate) fn start_error(command: &Command, error: io::Error) -> Error {
    if error.kind() != io::ErrorKind::NotFound {
        return Error::from(error).in_file(command.get_program());
    }
    let tool = command.get_program().to_string_lossy().into_owned();
    ErrorKind::MissingTool {
        tool,
        remedy: "install it, or put it on PATH",
    }
    .into()
}

/// A step whose output goes to a file, and is shown only if it fails.
pub(crate) struct Logged<'a> {
    pub(crate) step: &'a str,
    pub(crate) log: PathBuf,
    /// What to try if it fails.
    pub(crate) advice: &'a str,
}

impl Logged<'_> {
    /// Gives `command` no input, and the log for its output.
    pub(crate) fn redirect(&self, command: &mut Command) -> Result<()> {
        let log = File::create(&self.log).in_file(&self.log)?;
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log);
        Ok(())
    }

    pub(crate) fn check(&self, status: ExitStatus) -> Result<()> {
        if status.success() {
            return Ok(());
        }
        Err(ErrorKind::CommandFailed {
            step: self.step.to_owned(),
            status,
            output: last_lines(&mut File::open(&self.log).in_file(&self.log)?),
            advice: format!(
                "{}; all of its output is in {}",
                self.advice,
                self.log.display()
            ),
        }
        .into())
    }

    pub(crate) fn run(&self, command: &mut Command) -> Result<()> {
        self.redirect(command)?;
        self.check(status(command)?)
    }

    /// Like [`run`](Self::run), but gives standard output to the caller.
    pub(crate) fn read(&self, command: &mut Command) -> Result<Vec<u8>> {
        self.redirect(command)?;
        let output = command.stdout(Stdio::piped()).output();
        let output = output.map_err(|error| start_error(command, error))?;
        self.check(output.status)?;
        Ok(output.stdout)
    }
}

/// The end of a log, indented for a message.
pub(crate) fn last_lines(log: &mut File) -> String {
    const BYTES: u64 = 4096;
    const LINES: usize = 20;
    let mut text = Vec::new();
    // The failure itself is reported even if its log cannot be read.
    if let Ok(length) = log.seek(SeekFrom::End(0)) {
        let _ = log.seek(SeekFrom::Start(length.saturating_sub(BYTES)));
        let _ = log.read_to_end(&mut text);
    }
    let lines: Vec<_> = text
        .lines()
        .map(|line| format!("    {}", line.to_str_lossy()))
        .collect();
    if lines.is_empty() {
        return "    (it printed nothing)".to_owned();
    }
    lines[lines.len().saturating_sub(LINES)..].join("\n")
}

/// The folders of `PATH`.
pub(crate) fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

/// `PATH` with `folders` in front.
pub(crate) fn path_with(folders: &[&Path]) -> Result<OsString> {
    let all = folders.iter().map(PathBuf::from).chain(search_path());
    std::env::join_paths(all).map_err(|_| Error::project("the work folder's path has a colon, which PATH cannot hold; choose another work folder"))
}

/// Where a shell would find `program`.
pub(crate) fn find_program(program: &OsStr) -> Option<PathBuf> {
    let found = search_path()
        .into_iter()
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())?;
    std::path::absolute(found).ok()
}

/// The programs on `PATH` whose names `wanted` accepts, the first of each name.
pub(crate) fn programs_named(wanted: impl Fn(&str) -> bool) -> Vec<(String, PathBuf)> {
    let mut programs = std::collections::BTreeMap::new();
    for folder in search_path()
        .into_iter()
        .filter(|folder| folder.is_absolute())
    {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            if let Ok(name) = entry.file_name().into_string()
                && wanted(&name)
                && entry.path().is_file()
            {
                programs.entry(name).or_insert(entry.path());
            }
        }
    }
    programs.into_iter().collect()
}
