//! `sampleprof show`.

use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;
use pgokit_binary::Images;
use pgokit_cli::{
    OutputGuard, ReportArgs, Stopwatch, check_outputs, input_error, is_standard_stream, open_input,
    usage_error, warn, write_output,
};
use sample_pages::Sources;
use sample_profgen::Coverage;
use sample_profile::{Listing, Profile, ShowOptions};

use crate::carry::{parse_binary, require, with_binaries};
use crate::profile_io::{ReadArgs, explain};
use crate::report::{trim_curve, write_profile_reports};
use crate::thresholds::ThresholdArgs;

/// Print a profile, its summary or its hottest functions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sampleprof show app.prof --brief
  sampleprof show app.prof --function=main
  sampleprof show app.prof --binary new/app
  sampleprof show app.prof --html app.html")]
pub(crate) struct Args {
    /// The profile, or `-` for standard input
    #[arg(value_name = "PROFILE")]
    input: PathBuf,
    /// Where to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Print only an overview and the hottest functions, demangled
    #[arg(long, conflicts_with_all = ["function", "all_functions", "json", "show_format"])]
    brief: bool,
    /// Print only the share of samples that this build can apply, and give the page its source lines; may be repeated
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["function", "all_functions", "json", "show_format", "show_sec_info_only"])]
    binary: Vec<PathBuf>,
    /// With --binary, fail if less of the profile applies
    #[arg(long, value_name = "PERCENT", requires = "binary", value_parser = pgokit_cli::parse_percent)]
    min_applied: Option<f64>,
    /// List only the function or context with exactly this name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// List all functions, even with --function
    #[arg(long)]
    all_functions: bool,
    /// List the counts, which is always done
    #[arg(long)]
    counts: bool,
    /// How to list the functions [default: text]
    #[arg(long, value_name = "FORMAT")]
    show_format: Option<ListFormat>,
    /// The same as --show-format=json: LLVM's JSON
    #[arg(long, conflicts_with = "show_format")]
    json: bool,
    /// Also print the symbol list
    #[arg(long)]
    show_prof_sym_list: bool,
    /// Also print the distribution of counts
    #[arg(long)]
    detailed_summary: bool,
    /// Also print the hot functions
    #[arg(long)]
    hot_func_list: bool,
    /// Also print the first N hot functions
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    topn: usize,
    /// Print only the section table of an extbinary file
    #[arg(long, conflicts_with_all = [
        "brief", "function", "all_functions", "show_format", "json", "show_prof_sym_list",
        "detailed_summary", "hot_func_list", "topn", "html", "report_json", "ThresholdArgs",
    ])]
    show_sec_info_only: bool,
    /// Write a report as one self-contained web page, and print the overview
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a report as versioned JSON, and print the overview; `-` is standard output
    #[arg(long, value_name = "FILE")]
    report_json: Option<PathBuf>,
    #[command(flatten)]
    thresholds: ThresholdArgs,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ListFormat {
    Text,
    Json,
}

impl Args {
    fn has_report(&self) -> bool {
        self.html.is_some() || self.report_json.is_some()
    }

    fn has_hot_list(&self) -> bool {
        self.hot_func_list || self.topn > 0
    }

    fn listing(&self) -> Result<Listing> {
        let as_json = self.json || self.show_format == Some(ListFormat::Json);
        let name = self.function.clone().unwrap_or_default();
        if !name.is_empty() && !self.all_functions {
            if as_json {
                return Err(usage_error(
                    "JSON always has all functions; leave out --function",
                ));
            }
            return Ok(Listing::One(name));
        }
        let asks_for_all = self.all_functions || self.show_format.is_some();
        Ok(if as_json {
            Listing::Json
        } else if !self.binary.is_empty() && !self.brief {
            Listing::Nothing
        } else if self.brief || self.has_report() && !asks_for_all {
            Listing::Overview
        } else {
            Listing::All
        })
    }

    fn options(&self, listing: Listing) -> Result<ShowOptions> {
        if !self.has_report() {
            self.thresholds.refuse_cold("--report-json or --html")?;
        }
        if !self.has_report() && !self.has_hot_list() {
            let needed = "--hot-func-list, --topn, --report-json or --html";
            self.thresholds.refuse_hot(needed)?;
            if !self.detailed_summary {
                self.thresholds
                    .refuse_by_context(&format!("--detailed-summary, {needed}"))?;
            }
        }
        let options = ShowOptions::new(listing)
            .symbols(self.show_prof_sym_list)
            .detailed_summary(self.detailed_summary)
            .thresholds(self.thresholds.thresholds());
        Ok(match self.topn {
            0 if self.hot_func_list => options.hot_functions(usize::MAX),
            0 => options,
            rows => options.hot_functions(rows),
        })
    }
}

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<()> {
    let listing = args.listing()?;
    let options = args.options(listing.clone())?;
    let reports = ReportArgs {
        json: args.report_json.clone(),
        html: args.html.clone(),
    };
    // The overview makes way for a report on standard output. Text that was asked for does not.
    let has_tables = args.show_prof_sym_list || args.detailed_summary || args.has_hot_list();
    let only_overview = listing == Listing::Overview && !has_tables && args.binary.is_empty();
    let skips_text = only_overview && reports.takes_stdout() && is_standard_stream(&args.output);
    let mut guard = OutputGuard::new();
    guard.inputs([&args.input]).inputs(&args.binary);
    guard.output(
        "the text of --output",
        (!skips_text).then_some(&args.output),
        &[],
    );
    guard.output("--report-json", reports.json.as_ref(), &[]);
    guard.output("--html", reports.html.as_ref(), &[]);
    let _locks = check_outputs(&guard)?;
    if args.show_sec_info_only {
        return show_sections(args);
    }

    let profile = args.read.read(&args.input)?;
    stopwatch.lap("read");
    if let Listing::One(name) = &listing
        && profile.function_named(name.as_str()).is_none()
    {
        warn(format_args!(
            "the profile has no function {name:?}; names are mangled and must match exactly"
        ));
    }
    let coverage = match &args.binary[..] {
        [] => None,
        paths => Some(with_binaries(paths, |binaries| {
            Coverage::of_all(&profile, binaries)
        })?),
    };
    let images = Images::new();
    let sources = || Sources::find(&profile, &args.binary, |path| parse_binary(path, &images));
    let thresholds = args.thresholds.thresholds();
    let curve = trim_curve(&reports, &profile, thresholds);
    let path = &args.input;
    write_profile_reports(
        &reports,
        &profile,
        path,
        thresholds,
        curve.as_ref(),
        sources,
    )?;
    if !skips_text {
        write_output(&args.output, |out| {
            profile.show(&mut *out, &options)?;
            if let Some(coverage) = &coverage {
                let names: Vec<_> = args
                    .binary
                    .iter()
                    .map(|path| path.to_string_lossy())
                    .collect();
                coverage.write_text(out, &names.join(" or "))?;
            }
            Ok(())
        })?;
    }
    stopwatch.lap("write");
    match (coverage, args.min_applied) {
        (Some(coverage), Some(percent)) => require(&coverage, percent),
        _ => Ok(()),
    }
}

fn show_sections(args: &Args) -> Result<()> {
    let in_input = |error: sample_profile::Error| explain(error.in_file(&args.input));
    let mut file = Vec::new();
    open_input(&args.input)?
        .read_to_end(&mut file)
        .map_err(|error| input_error(&args.input, None, error))?;
    match sample_profile::sections(&file) {
        Ok(sections) => write_output(&args.output, |out| {
            Ok(sample_profile::write_section_table(
                out,
                &sections,
                file.len() as u64,
            )?)
        }),
        Err(error) => {
            // As in LLVM, a sound profile of another format is no failure.
            Profile::read(&file[..]).map_err(in_input)?;
            warn(in_input(error));
            Ok(())
        }
    }
}
