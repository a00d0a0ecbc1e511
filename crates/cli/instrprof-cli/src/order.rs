//! `instrprof order`.

use std::path::PathBuf;

use anyhow::Result;
use instr_profile::{FunctionOrder, OrderOptions};
use pgokit_cli::{OutputGuard, Stopwatch, check_outputs, warn, write_output};

use crate::reading::{ReadArgs, explain, read_profile};

/// Order functions by a profile's temporal traces, so that a program's start touches few pages
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  instrprof order app.profdata -o app.order
  clang -fuse-ld=lld -ffunction-sections -Wl,--symbol-ordering-file=app.order ...")]
pub(crate) struct Args {
    /// A profile of a build with `-ftemporal-profile`, or `-` for standard input
    #[arg(value_name = "PROFILE")]
    input: PathBuf,
    /// Where to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Set the last N traces aside, and judge the order by them
    #[arg(long, value_name = "N", default_value_t = 0)]
    num_test_traces: usize,
    #[command(flatten)]
    reading: ReadArgs,
}

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<()> {
    let mut guard = OutputGuard::new();
    guard.inputs([&args.input]).inputs(args.reading.program());
    let _locks = check_outputs(guard.output("--output", Some(&args.output), &[]))?;
    let profile = read_profile(&args.input, &args.reading.options()?)?;
    stopwatch.lap("read");
    let options = OrderOptions::default().test_traces(args.num_test_traces);
    let order = FunctionOrder::new(&profile, &options).map_err(explain)?;
    stopwatch.lap("order");
    if profile.traces().is_empty() {
        warn(
            "the profile has no temporal traces; build with -fprofile-generate -ftemporal-profile",
        );
    }
    if order.unnamed > 0 {
        warn(format_args!(
            "left out {} traced functions that the profile has no name for",
            order.unnamed
        ));
    }
    write_output(&args.output, |out| Ok(order.write_text(out)?))
}
