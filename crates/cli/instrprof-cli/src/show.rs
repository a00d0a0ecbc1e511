//! `instrprof show`.

use std::path::PathBuf;

use anyhow::Result;
use instr_profile::report::ProfileReport;
use instr_profile::{Details, Listing, Section, ShowOptions, Summary, ValueKind};
use pgokit_cli::{
    OutputGuard, ReportArgs, Stopwatch, check_outputs, is_standard_stream, usage_error,
    write_output,
};

use crate::reading::{ReadArgs, read_profile};
use crate::report::write_profile_reports;

/// Print a profile's summary, its functions or its traces
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  instrprof show app.profdata --brief
  instrprof show app.profdata --function=parse --counts --ic-targets
  instrprof show run.profraw --binary-ids --profile-version
  instrprof show app.profdata --html app.html")]
pub(crate) struct Args {
    /// The profile, or `-` for standard input. Without it, --debug-info counts its functions
    #[arg(value_name = "PROFILE", required_unless_present = "debug_info")]
    pub(crate) input: Option<PathBuf>,
    /// Where to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Look at the context-sensitive records of an IR profile, instead of the others
    #[arg(long, requires = "input")]
    showcs: bool,
    /// Print only an overview and the hottest functions, demangled
    #[arg(long, conflicts_with = "TextArgs", requires = "input")]
    brief: bool,
    /// Write a report as one self-contained web page
    #[arg(long, value_name = "FILE", requires = "input")]
    html: Option<PathBuf>,
    /// Write a report as versioned JSON; `-` is standard output
    #[arg(long, value_name = "FILE", requires = "input")]
    report_json: Option<PathBuf>,
    #[arg(long, hide = true)]
    json: bool,
    /// LLVM has only text for these profiles
    #[arg(long, value_name = "FORMAT", value_parser = ["text"])]
    show_format: Option<String>,
    #[command(flatten)]
    text: TextArgs,
    #[command(flatten)]
    pub(crate) reading: ReadArgs,
}

#[derive(Default, PartialEq, clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "What to print")]
struct TextArgs {
    /// List all functions
    #[arg(long)]
    all_functions: bool,
    /// List the functions whose names hold TEXT
    #[arg(long, value_name = "TEXT")]
    function: Option<String>,
    /// With their counters
    #[arg(long)]
    counts: bool,
    /// With their indirect calls
    #[arg(long)]
    ic_targets: bool,
    /// With the sizes of their memory operations
    #[arg(long)]
    memop_sizes: bool,
    /// With their vtables
    #[arg(long)]
    show_vtables: bool,
    /// List them in the text format, and print nothing else
    #[arg(long)]
    text: bool,
    /// Print only the names of the functions that ran
    #[arg(long)]
    covered: bool,
    /// Leave out the functions whose largest count is below N
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    value_cutoff: u64,
    /// List the functions below --value-cutoff instead
    #[arg(long)]
    list_below_cutoff: bool,
    /// Print the N functions with the largest counts
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    topn: usize,
    /// Print the functions that have a hot counter
    #[arg(long)]
    hot_func_list: bool,
    /// Print the distribution of counts
    #[arg(long)]
    detailed_summary: bool,
    /// The shares, per million, of that distribution
    #[arg(long, value_name = "SHARE,...", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(..1_000_000))]
    detailed_summary_cutoffs: Vec<u32>,
    /// Print the build ids of the programs that ran
    #[arg(long)]
    binary_ids: bool,
    /// Print the file's version word
    #[arg(long)]
    profile_version: bool,
    /// Print the temporal traces
    #[arg(long)]
    temporal_profile_traces: bool,
}

impl TextArgs {
    fn chosen(&self) -> Option<&str> {
        if self.all_functions {
            return Some("");
        }
        self.function.as_deref().filter(|text| !text.is_empty())
    }

    fn details(&self) -> impl Iterator<Item = (&'static str, Details)> {
        let all = [
            (self.counts, "counts", Details::Counts),
            (
                self.ic_targets,
                "ic-targets",
                Details::Values(ValueKind::CallTarget),
            ),
            (
                self.memop_sizes,
                "memop-sizes",
                Details::Values(ValueKind::MemorySize),
            ),
            (
                self.show_vtables,
                "show-vtables",
                Details::Values(ValueKind::Vtable),
            ),
        ];
        all.into_iter()
            .filter_map(|(is_given, flag, details)| is_given.then_some((flag, details)))
    }

    fn sections(&self) -> impl Iterator<Item = (&'static str, Section)> {
        let all = [
            (self.topn > 0, "topn", Section::Top(self.topn)),
            (self.hot_func_list, "hot-func-list", Section::HotFunctions),
            (
                self.detailed_summary,
                "detailed-summary",
                Section::Distribution,
            ),
            (self.binary_ids, "binary-ids", Section::BinaryIds),
            (self.profile_version, "profile-version", Section::Version),
            (
                self.temporal_profile_traces,
                "temporal-profile-traces",
                Section::Traces,
            ),
        ];
        all.into_iter()
            .filter_map(|(is_given, flag, section)| is_given.then_some((flag, section)))
    }

    /// LLVM takes any mix of these flags, and scripts rely on that. So those that do nothing here get
    /// a warning, not an error.
    fn warn_of_unused(&self, listing: Listing) {
        let warn =
            |flag: &str, why: &str| pgokit_cli::warn(format_args!("--{flag} has no effect {why}"));
        let lists_details = self.chosen().is_some() && listing == Listing::Details;
        let has_summary = matches!(listing, Listing::Details | Listing::BelowCutoff);
        for (flag, _) in self
            .details()
            .filter(|_| !lists_details && listing != Listing::Text)
        {
            warn(flag, "unless --all-functions or --function lists functions");
        }
        for (flag, _) in self.sections().filter(|_| !has_summary) {
            warn(flag, "with --text or --covered");
        }
        if self.value_cutoff > 0 && !has_summary {
            warn("value-cutoff", "with --text or --covered");
        }
        if self.chosen().is_some() && listing == Listing::Covered {
            warn("function or --all-functions", "with --covered");
        }
        if !self.detailed_summary_cutoffs.is_empty()
            && !self.detailed_summary
            && !self.hot_func_list
        {
            warn("detailed-summary-cutoffs", "without --detailed-summary");
        }
    }

    fn options(&self) -> Result<ShowOptions> {
        let listing = match (self.text, self.covered, self.list_below_cutoff) {
            (false, false, false) => Listing::Details,
            (true, false, false) => Listing::Text,
            (false, true, false) => Listing::Covered,
            (false, false, true) => Listing::BelowCutoff,
            _ => {
                return Err(usage_error(
                    "give only one of --text, --covered and --list-below-cutoff",
                ));
            }
        };
        let shares = &self.detailed_summary_cutoffs;
        if self.hot_func_list
            && shares
                .iter()
                .max()
                .is_some_and(|&most| most < Summary::HOT_SHARE)
        {
            return Err(usage_error(
                "--hot-func-list needs one of --detailed-summary-cutoffs to be 990000 or more",
            ));
        }
        self.warn_of_unused(listing);
        let mut options = ShowOptions::new(listing)
            .count_cutoff(self.value_cutoff)
            .shares(shares.clone());
        if let Some(text) = self.chosen() {
            options = options.functions_containing(text);
        }
        for (_, details) in self.details() {
            options = options.with_details(details);
        }
        for (_, section) in self.sections() {
            options = options.with_section(section);
        }
        Ok(options)
    }
}

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<()> {
    if args.json {
        return Err(usage_error(
            "JSON output is not supported for instr profiles in LLVM's --json; use --report-json FILE",
        ));
    }
    let options = args.text.options()?.context_sensitive(args.showcs);
    let reports = ReportArgs {
        json: args.report_json.clone(),
        html: args.html.clone(),
    };
    let asks_for_text = args.text != TextArgs::default();
    let skips_text = !asks_for_text && reports.takes_stdout() && is_standard_stream(&args.output);
    let mut guard = OutputGuard::new();
    guard.inputs(&args.input).inputs(args.reading.program());
    guard.output("--report-json", reports.json.as_ref(), &[]);
    guard.output("--html", reports.html.as_ref(), &[]);
    // The text format is a profile, so it may replace one.
    let kinds: &[_] = if args.text.text {
        &[pgokit_cli::FileKind::InstrProfile]
    } else {
        &[]
    };
    guard.output(
        "the text of --output",
        (!skips_text).then_some(&args.output),
        kinds,
    );
    let _locks = check_outputs(&guard)?;

    let Some(input) = &args.input else {
        if asks_for_text {
            return Err(usage_error(
                "these flags need a profile; --debug-info alone only counts its functions",
            ));
        }
        let functions = args
            .reading
            .correlation()?
            .and_then(|program| program.function_count());
        return write_output(&args.output, |out| {
            Ok(writeln!(out, "Found {} functions", functions.unwrap_or(0))?)
        });
    };
    let profile = read_profile(input, &args.reading.options()?)?;
    stopwatch.lap("read");
    write_profile_reports(&reports, &profile, input, args.showcs)?;
    if skips_text {
        return Ok(());
    }
    write_output(&args.output, |out| {
        if args.brief {
            return Ok(ProfileReport::new(&profile, args.showcs).write_overview(out)?);
        }
        Ok(profile.show(out, &options)?)
    })
}
