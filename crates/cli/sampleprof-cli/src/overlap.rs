//! `sampleprof overlap`.

use std::path::PathBuf;

use anyhow::Result;
use pgokit_cli::{
    OutputGuard, ReportArgs, Stopwatch, check_outputs, is_standard_stream, write_output,
};
use sample_profile::{Overlap, OverlapTextOptions, Pattern};

use crate::profile_io::{ReadArgs, explain};
use crate::report::write_overlap_reports;
use crate::thresholds::ThresholdArgs;

/// Measure how alike two profiles are
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sampleprof overlap old.prof new.prof
  sampleprof overlap old.prof new.prof --similarity-cutoff=800000 --html overlap.html")]
pub(crate) struct Args {
    /// The profile to compare with
    base: PathBuf,
    /// The profile to compare
    test: PathBuf,
    /// Where to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// List the functions in both profiles whose names hold TEXT
    #[arg(long, value_name = "TEXT")]
    function: Option<String>,
    /// List the functions in both profiles that are less alike than this, per million
    #[arg(long, value_name = "SHARE", default_value_t = 0)]
    similarity_cutoff: u64,
    /// List the test profile's functions that have a count of at least N
    #[arg(long, value_name = "N")]
    value_cutoff: Option<u64>,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    thresholds: ThresholdArgs,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    fn text_options(&self) -> Result<OverlapTextOptions> {
        let mut options =
            OverlapTextOptions::new(self.base.to_string_lossy(), self.test.to_string_lossy())
                .list_similarity_below(self.similarity_cutoff as f64 / 1e6);
        if let Some(text) = self.function.as_deref().filter(|text| !text.is_empty()) {
            options = options.list_matching(Pattern::literal(text)?);
        }
        if let Some(count) = self.value_cutoff {
            options = options.list_count_from(count);
        }
        Ok(options)
    }
}

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<()> {
    args.thresholds
        .refuse_cold("a command that trims; overlap has no measure of what is cold")?;
    let text_options = args.text_options()?;
    // The summary makes way for a report on standard output. A list that was asked for does not.
    let has_list =
        args.function.is_some() || args.similarity_cutoff > 0 || args.value_cutoff.is_some();
    let skips_text = !has_list && args.reports.takes_stdout() && is_standard_stream(&args.output);
    let mut guard = OutputGuard::new();
    guard.inputs([&args.base, &args.test]);
    guard.output(
        "the text of --output",
        (!skips_text).then_some(&args.output),
        &[],
    );
    args.reports.add_to(&mut guard);
    let _locks = check_outputs(&guard)?;

    let base = args.read.read(&args.base)?;
    let test = args.read.read(&args.test)?;
    stopwatch.lap("read");
    let thresholds = args.thresholds.thresholds();
    let overlap = Overlap::new(
        &base,
        &test,
        thresholds.hot_count(&base),
        thresholds.hot_count(&test),
    )
    .map_err(|error| explain(error.in_file(&args.test)))?;
    stopwatch.lap("compare");

    let subject = format!("base {}, test {}", args.base.display(), args.test.display());
    write_overlap_reports(&args.reports, &overlap, &test, &subject)?;
    if skips_text {
        return Ok(());
    }
    write_output(&args.output, |out| {
        Ok(overlap.write_text(out, &text_options)?)
    })
}
