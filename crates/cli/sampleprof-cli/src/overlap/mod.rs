//! `sampleprof overlap`.

mod report;
mod text;

use std::path::PathBuf;

use anyhow::Result;
use pgokit_cli::{ReportArgs, Stopwatch, write_output};
use sample_profile::{FunctionOverlap, Overlap};

use crate::pattern::Pattern;
use crate::profile_io::{ReadArgs, in_file, read_profile};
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
    /// The functions that the flags ask to see.
    fn listed<'a>(&self, overlap: &Overlap<'a>) -> Result<Vec<FunctionOverlap<'a>>> {
        let text = self.function.as_deref().filter(|text| !text.is_empty());
        let mut pattern = text.map(Pattern::literal).transpose()?;
        let is_listed = |function: &FunctionOverlap<'_>| {
            let Some(test) = function.test else {
                return false;
            };
            self.value_cutoff
                .is_some_and(|cutoff| test.record().max_count() >= cutoff)
                || function.base.is_some_and(|base| {
                    function.similarity < self.similarity_cutoff as f64 / 1e6
                        || pattern
                            .as_mut()
                            .is_some_and(|pattern| pattern.is_in(&base.context()))
                })
        };
        Ok(overlap
            .by_function
            .iter()
            .copied()
            .filter(is_listed)
            .collect())
    }
}

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<()> {
    let (base, test) = (
        read_profile(&args.base, args.read.options())?,
        read_profile(&args.test, args.read.options())?,
    );
    stopwatch.lap("read");
    let [base_hot, test_hot] = [&base, &test].map(|profile| {
        args.thresholds
            .hot(|| args.thresholds.stored_summary(profile))
    });
    let overlap = Overlap::new(&base, &test, base_hot, test_hot)
        .map_err(|error| in_file(&args.test, &error))?;
    stopwatch.lap("compare");
    report::write(args, &overlap, &test)?;
    if args.reports.takes_stdout() && pgokit_cli::is_standard_stream(&args.output) {
        return Ok(());
    }
    let listed = args.listed(&overlap)?;
    write_output(&args.output, |out| {
        Ok(text::write(out, args, &overlap, listed)?)
    })
}
