//! What to trace, and for how long.

use std::path::PathBuf;
use std::time::Duration;

/// What [`trace`](crate::trace) records.
#[derive(Debug, Clone)]
#[cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64")),
    allow(dead_code)
)]
pub struct Options {
    pub(crate) binaries: Vec<PathBuf>,
    pub(crate) until: Option<String>,
    pub(crate) duration: Option<Duration>,
    pub(crate) terminate: bool,
    pub(crate) forward_signals: bool,
    pub(crate) max_runs: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            binaries: Vec::new(),
            until: None,
            duration: None,
            terminate: false,
            forward_signals: false,
            max_runs: 100,
        }
    }
}

impl Options {
    /// Every program and library that has a symbol table, until the command ends.
    pub fn new() -> Self {
        Self::default()
    }

    /// Traces only the files that are added in this way. A copy with the same build ID counts too,
    /// even if it is stripped.
    #[must_use]
    pub fn binary(mut self, path: impl Into<PathBuf>) -> Self {
        self.binaries.push(path.into());
        self
    }

    /// Ends start-up at the first call of this function: its symbol, or its demangled name with or
    /// without parameters.
    #[must_use]
    pub fn until(self, function: impl Into<String>) -> Self {
        Self {
            until: Some(function.into()),
            ..self
        }
    }

    /// Ends start-up after this long.
    #[must_use]
    pub fn duration(self, duration: Duration) -> Self {
        Self {
            duration: Some(duration),
            ..self
        }
    }

    /// Sends the command SIGTERM when start-up ends. Otherwise it runs on, at full speed.
    #[must_use]
    pub fn terminate(self, terminate: bool) -> Self {
        Self { terminate, ..self }
    }

    /// While the command runs, passes SIGINT, SIGTERM, SIGHUP and SIGQUIT on to it, so that Ctrl-C
    /// ends the command and not the caller. Only one call at a time may do this.
    #[must_use]
    pub fn forward_signals(self, forward_signals: bool) -> Self {
        Self {
            forward_signals,
            ..self
        }
    }

    /// The most starts of one file that are traced; 100 by default.
    #[must_use]
    pub fn max_runs(self, max_runs: usize) -> Self {
        Self { max_runs, ..self }
    }
}
