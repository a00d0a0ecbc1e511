//! The flags of `record`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::ArgGroup;
use pgokit_cli::ReportArgs;

use crate::generate::exports::ExportArgs;
use crate::generate::flags::ProfileFlags;

/// Run a program and write its profile; needs neither perf nor branch records
#[derive(clap::Args)]
#[command(group = ArgGroup::new("target").required(true))]
#[command(after_help = "\
Examples:
  sampleprof record -o app.prof -- ./app ARGS
  sampleprof record -o app.prof -- cargo run --release
  sampleprof record -o libdb.prof --binary libdb.so --pid 4242 --duration 30
  sampleprof record -o app.prof --bolt app.fdata --folded app.folded -- ./app ARGS")]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Args {
    /// Where to write the profile
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: PathBuf,
    /// Profile only this executable or shared library; may be repeated [default: all with debug info]
    #[arg(long, value_name = "FILE")]
    pub(super) binary: Vec<PathBuf>,
    /// Also write the recording, as a perf.data file
    #[arg(long, value_name = "FILE")]
    pub(super) keep: Option<PathBuf>,
    /// Record a running process and its descendants
    #[arg(short, long, group = "target")]
    pub(super) pid: Option<u32>,
    /// Stop after this many seconds [default: when the process ends, or at Ctrl-C]
    #[arg(long, value_name = "SECONDS", conflicts_with = "command", value_parser = seconds)]
    pub(super) duration: Option<Duration>,
    /// Take call stacks, for a context-sensitive profile; needs -fno-omit-frame-pointer
    #[arg(long)]
    pub(super) stacks: bool,
    /// How much the program may be slowed down; samples and traces grow in proportion [default: 2]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub(super) overhead: Option<f64>,
    /// Samples for each second that a thread runs [default: 251 at the default overhead]
    #[arg(short = 'F', long, value_name = "HZ", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) frequency: Option<u32>,
    /// Use the timer even if the processor has branch records
    #[arg(long)]
    pub(super) timer: bool,
    /// With the timer, also trace the next branches from some samples; on unless =0
    #[arg(long, default_value = "true")]
    pub(super) trace: bool,
    #[command(flatten)]
    pub(super) exports: ExportArgs,
    #[command(flatten)]
    pub(super) report: ReportArgs,
    #[command(flatten)]
    pub(super) flags: ProfileFlags,
    /// The program to run, and its arguments
    #[arg(trailing_var_arg = true, group = "target", help_heading = None)]
    pub(super) command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse().map(Duration::try_from_secs_f64) {
        Ok(Ok(duration)) if !duration.is_zero() => Ok(duration),
        _ => Err("expected a positive number of seconds"),
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse() {
        Ok(percent @ 0.1..=1000.0) => Ok(percent),
        _ => Err("expected a percentage from 0.1 to 1000"),
    }
}
