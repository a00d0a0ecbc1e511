#![doc = include_str!("../README.md")]

mod error;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod linux;
mod options;

use std::path::PathBuf;
use std::process::{Command, ExitStatus};

pub use code_layout::Traces;
pub use error::{Error, ErrorKind};
pub use options::Options;

/// What [`trace`] saw.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// One trace for each program or library, for each time that it was started.
    pub traces: Traces,
    /// How the command ended.
    pub status: ExitStatus,
    /// Whether start-up ended as the options say, before the command did.
    pub startup_ended: bool,
    /// The programs that ran and had no symbol table, so that they were not traced.
    pub stripped: Vec<PathBuf>,
    /// Starts that were not traced, because their file had [`Options::max_runs`] traces already.
    pub runs_left_out: usize,
}

/// Runs `command` to its end, and notes the first call of each function. Processes that outlive
/// the command are released unharmed. After an error, all its processes are killed.
pub fn trace(command: Command, options: &Options) -> Result<Outcome, Error> {
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    return linux::trace(command, options);
    #[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
    {
        let _ = (command, options);
        Err(ErrorKind::Unsupported.into())
    }
}
