//! `pgokit compare`.

use std::ffi::OsString;

use anyhow::{Result, anyhow};
use pgo_build::{Contender, ErrorKind, Event, shell};
use pgokit_cli::{CommonArgs, OutputGuard, ReportArgs, check_outputs};

use crate::flags::TimingArgs;
use crate::report;
use crate::status::Status;

/// Time two commands in paired runs, and say whether the second is faster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pgokit compare './old input.txt' './new input.txt'")]
pub struct Args {
    /// The shell command to compare with
    first: OsString,
    /// The shell command that may be faster
    second: OsString,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    common: CommonArgs,
    #[command(flatten)]
    timing: TimingArgs,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut guard = OutputGuard::new();
    args.reports.add_to(&mut guard);
    drop(check_outputs(&guard)?);
    let status = Status::new(args.common.apply());
    status.show(Event::Step("timing both commands"));
    let comparison = pgo_build::compare(
        &mut Contender::new("the first command", shell(&args.first)),
        &mut Contender::new("the second command", shell(&args.second)),
        &args.timing.options(),
        |speed_up| status.show(Event::Timed(speed_up)),
    );
    status.finish();
    let comparison = comparison.map_err(|error| match error.kind() {
        ErrorKind::Disagreement { what, .. } if *what != "exit code" => {
            anyhow!("{error}; if that is expected, pass --ignore-output")
        }
        _ => error.into(),
    })?;
    let subject = format!("{} against {}", args.second.display(), args.first.display());
    report::write_comparison(&comparison, &subject, &args.reports)
}
