//! `instrprof overlap`.

use std::path::PathBuf;

use anyhow::Result;
use instr_profile::{Overlap, OverlapTextOptions};
use pgokit_cli::{
    OutputGuard, ReportArgs, Stopwatch, check_outputs, is_standard_stream, warn, write_output,
};

use crate::reading::{ReadArgs, read_profile};
use crate::report::write_overlap_reports;

/// Measure how alike two profiles are
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  instrprof overlap training.profdata production.profdata
  instrprof overlap old.profdata new.profdata --function=parse --html overlap.html")]
pub(crate) struct Args {
    /// The profile to compare with
    pub(crate) base: PathBuf,
    /// The profile to compare
    pub(crate) test: PathBuf,
    /// Where to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Compare the context-sensitive records of IR profiles, instead of the others
    #[arg(long)]
    cs: bool,
    /// Also compare each function whose name holds TEXT
    #[arg(long, value_name = "TEXT")]
    function: Option<String>,
    /// Also compare each function that has a count of at least N in the test profile
    #[arg(long, value_name = "N")]
    value_cutoff: Option<u64>,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    pub(crate) reading: ReadArgs,
}

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<()> {
    let names = [&args.base, &args.test].map(|path| path.display().to_string());
    let mut options = OverlapTextOptions::new(&names[0], &names[1]);
    if let Some(text) = args.function.as_ref().filter(|text| !text.is_empty()) {
        options = options.list_containing(text);
    }
    if let Some(count) = args.value_cutoff {
        options = options.list_count_from(count);
    }
    let lists_functions = args.function.is_some() || args.value_cutoff.is_some();
    let skips_text =
        !lists_functions && args.reports.takes_stdout() && is_standard_stream(&args.output);
    let mut guard = OutputGuard::new();
    args.reports.add_to(&mut guard);
    guard
        .inputs([&args.base, &args.test])
        .inputs(args.reading.program());
    guard.output(
        "the text of --output",
        (!skips_text).then_some(&args.output),
        &[],
    );
    let _locks = check_outputs(&guard)?;

    let read_options = args.reading.options()?;
    let base = read_profile(&args.base, &read_options)?;
    let test = read_profile(&args.test, &read_options)?;
    stopwatch.lap("read");
    let overlap = Overlap::new(&base, &test, args.cs);
    write_overlap_reports(&args.reports, &overlap, &names)?;
    let sums = [overlap.scores.base.counters, overlap.scores.test.counters];
    let uncounted = names.iter().zip(sums).find(|(_, sum)| *sum < 1.0);
    if let Some((name, _)) = uncounted {
        warn(format_args!("Sum of edge counts for profile {name} is 0."));
    }
    if skips_text {
        return Ok(());
    }
    write_output(&args.output, |out| match uncounted {
        Some(_) => Ok(()),
        None => Ok(overlap.write_text(out, &options)?),
    })
}
