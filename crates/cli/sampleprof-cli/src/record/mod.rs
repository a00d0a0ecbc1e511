//! `sampleprof record`: run a program, or attach to one, and write its profile.

#[cfg(target_os = "linux")]
mod programs;
#[cfg(target_os = "linux")]
mod session;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::ArgGroup;
use pgokit_cli::ReportArgs;

use crate::generate::flags::ProfileFlags;
#[cfg(target_os = "linux")]
pub(crate) use session::run;

/// Run a program and write its profile; needs neither perf nor branch records
#[derive(clap::Args)]
#[command(group = ArgGroup::new("target").required(true))]
#[command(after_help = "\
Examples:
  sampleprof record -o app.prof -- ./app ARGS
  sampleprof record -o app.prof -- cargo run --release
  sampleprof record -o libdb.prof --binary libdb.so --pid 4242 --duration 30
  sampleprof record -o app.afdo --format=gcc -- ./app ARGS")]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Args {
    /// Where to write the profile
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The executable or shared library to profile [default: the most sampled executable]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Attach to a running process
    #[arg(short, long, group = "target")]
    pid: Option<u32>,
    /// Stop after this many seconds [default: when the process ends, or at Ctrl-C]
    #[arg(long, value_name = "SECONDS", conflicts_with = "command", value_parser = seconds)]
    duration: Option<Duration>,
    /// Take call stacks, for a context-sensitive profile; needs -fno-omit-frame-pointer
    #[arg(long)]
    stacks: bool,
    /// Samples for each second that a thread runs [default: 251]
    #[arg(short = 'F', long, value_name = "HZ", value_parser = clap::value_parser!(u32).range(1..))]
    frequency: Option<u32>,
    /// Use the timer even if the processor has branch records
    #[arg(long)]
    timer: bool,
    /// With the timer, also pause threads briefly to trace their branches [default: unless --pid]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    trace: Option<bool>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    flags: ProfileFlags,
    /// The program to run, and its arguments
    #[arg(trailing_var_arg = true, group = "target", help_heading = None)]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a positive number of seconds")
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn run(_: &Args, _: &mut pgokit_cli::Stopwatch) -> anyhow::Result<u8> {
    anyhow::bail!("`record` needs Linux; `gen` converts a recording that was made there")
}
