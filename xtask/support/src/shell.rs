//! Running other programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

/// The path of a program that we do not ship. If it is missing, the error says how to get it.
pub fn locate(program: &str, install: &str) -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    let found = std::env::split_paths(&path)
        .map(|folder| folder.join(&file))
        .find(|path| path.is_file());
    found.with_context(|| format!("{program} is missing; install it with: {install}"))
}

/// A command for a program that [`locate`] finds.
pub fn peer(program: &str, install: &str) -> Result<Command> {
    locate(program, install).map(|_| Command::new(program))
}

/// [`peer`], for a program in a Debian package.
pub fn debian(program: &str, package: &str) -> Result<Command> {
    peer(program, &format!("apt-get install {package}"))
}

/// Python, about to run `script`.
pub fn python(script: &Path) -> Result<Command> {
    let mut command = debian("python3", "python3")?;
    command.arg("-B").arg(script);
    Ok(command)
}

/// Runs a command, and makes a non-zero exit an error.
pub trait Run {
    /// Runs with our own streams.
    fn run(&mut self) -> Result<()>;
    /// Runs and captures both streams; on failure the error holds stderr.
    fn capture(&mut self) -> Result<Output>;
    /// Like `capture`, giving stdout as text.
    fn read(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.capture()?.stdout).into_owned())
    }
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self
            .status()
            .with_context(|| format!("cannot start {self:?}"))?;
        ensure!(status.success(), "{self:?} failed: {status}");
        Ok(())
    }

    fn capture(&mut self) -> Result<Output> {
        let output = self
            .output()
            .with_context(|| format!("cannot start {self:?}"))?;
        ensure!(
            output.status.success(),
            "{self:?} failed: {}\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(output)
    }
}
