//! The flags that say how profiles are read.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use instr_profile::{
    Correlation, CorrelationSource, Correlator, ErrorKind, Limits, Profile, ReadOptions,
};
use pgokit_cli::{input_error, map_input, warn};

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Reading")]
pub(crate) struct ReadArgs {
    /// The inputs are instrumentation profiles, as they always are here
    #[arg(long)]
    pub(crate) instr: bool,
    /// Take the records of raw profiles from this program's debug info
    #[arg(long, value_name = "FILE", group = "correlation")]
    pub(crate) debug_info: Option<PathBuf>,
    /// Take the records of raw profiles from this unstripped program
    #[arg(long, value_name = "FILE", group = "correlation")]
    binary_file: Option<PathBuf>,
    /// Take them from the program that has each profile's build id
    #[arg(
        long,
        value_name = "SOURCE",
        group = "correlation",
        requires = "debug_file_directory"
    )]
    correlate: Option<Source>,
    /// Look for those programs under DIR/.build-id
    #[arg(long, value_name = "DIR", requires = "correlate")]
    debug_file_directory: Vec<PathBuf>,
    /// Lift the limits on size, for inputs that you trust
    #[arg(long)]
    no_limits: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Source {
    DebugInfo,
    Binary,
}

impl ReadArgs {
    fn limits(&self) -> Limits {
        if self.no_limits {
            Limits::none()
        } else {
            Limits::default()
        }
    }

    /// The program that the flags name.
    pub(crate) fn program(&self) -> Option<&PathBuf> {
        self.debug_info.as_ref().or(self.binary_file.as_ref())
    }

    pub(crate) fn correlation(&self) -> Result<Option<Correlation>> {
        let Some(path) = self.program() else {
            return Ok(None);
        };
        let source = match self.debug_info {
            Some(_) => CorrelationSource::DebugInfo,
            None => CorrelationSource::Binary,
        };
        let correlation = Correlation::parse(&map_input(path)?, source, &self.limits());
        let correlation = correlation.map_err(|error| explain(error.in_file(path)))?;
        if let incomplete @ 1.. = correlation.incomplete_functions() {
            let path = path.display();
            warn(format_args!(
                "{path}: {incomplete} functions have incomplete debug info, and are left out"
            ));
        }
        Ok(Some(correlation))
    }

    pub(crate) fn options(&self) -> Result<ReadOptions> {
        let options = ReadOptions::new().limits(self.limits());
        let by_id = |source| Correlator::ByBuildId(self.debug_file_directory.clone(), source);
        Ok(match (self.correlation()?, self.correlate) {
            (Some(program), _) => options.correlator(Correlator::Program(program)),
            (None, Some(Source::DebugInfo)) => {
                options.correlator(by_id(CorrelationSource::DebugInfo))
            }
            (None, Some(Source::Binary)) => options.correlator(by_id(CorrelationSource::Binary)),
            (None, None) => options,
        })
    }
}

pub(crate) fn read_profile(path: &Path, options: &ReadOptions) -> Result<Profile> {
    Profile::open(path, options).map_err(explain)
}

/// The library's error, with the flag that gets past it.
pub(crate) fn explain(error: instr_profile::Error) -> anyhow::Error {
    let way_out = match error.kind() {
        ErrorKind::Limit { .. } => "; if you trust the input, pass --no-limits",
        ErrorKind::NeedsCorrelation(_) => "; name the program with --debug-info or --binary-file",
        ErrorKind::TooManyFailures { failed, inputs, .. } if failed < inputs => {
            "; --failure-mode=all skips those"
        }
        _ => "",
    };
    let cause = format!("{}{way_out}", error.reason());
    match error.path() {
        Some(path) => input_error(path, error.position(), cause),
        None => anyhow!(cause),
    }
}
