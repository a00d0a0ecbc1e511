//! `sampleprof show`.

mod coverage;
mod json;
mod listing;
mod tables;

use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;
use pgokit_cli::{ReportArgs, Stopwatch, input_error, open_input, usage_error, warn, write_output};
use sample_profile::{Context, Function, Name, Profile};

use crate::profile_io::{ReadArgs, in_file, read_profile};
use crate::report::{ProfileReport, TrimCurve};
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
    /// Print only the share of samples whose functions exist in this build
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["function", "all_functions", "json", "show_format", "show_sec_info_only"])]
    binary: Option<PathBuf>,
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
    #[arg(long)]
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
    #[arg(long, conflicts_with_all = ["brief", "html", "report_json"])]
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

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<()> {
    if args.show_sec_info_only {
        return show_sections(args);
    }
    let as_json = args.json || args.show_format == Some(ListFormat::Json);
    let only = args
        .function
        .as_deref()
        .filter(|name| !args.all_functions && !name.is_empty());
    if as_json && only.is_some() {
        return Err(usage_error(
            "JSON always has all functions; leave out --function",
        ));
    }
    let profile = read_profile(&args.input, args.read.options())?;
    stopwatch.lap("read");

    let coverage = match &args.binary {
        Some(path) => Some((coverage::measure(&profile, path)?, path)),
        None => None,
    };
    let reports = ReportArgs {
        json: args.report_json.clone(),
        html: args.html.clone(),
    };
    let curve = TrimCurve::if_wanted(&reports, &profile, || {
        args.thresholds
            .cold(|| args.thresholds.stored_summary(&profile))
    });
    let report = ProfileReport::new(&profile, &args.input).with_curve(curve);
    report.write(&reports)?;
    if reports.takes_stdout() && pgokit_cli::is_standard_stream(&args.output) {
        return Ok(());
    }
    let has_report = reports.json.is_some() || reports.html.is_some();
    write_output(&args.output, |out| {
        match only {
            Some(name) => listing::write_one(out, find(&profile, name))?,
            None if as_json => json::write(out, &profile)?,
            None if coverage.is_some() && !args.brief => {}
            None if args.brief || has_report && !args.all_functions => {
                report.write_overview(out)?
            }
            None => profile
                .functions()
                .try_for_each(|function| listing::write_one(out, Some(function)))?,
        }
        if let Some((coverage, path)) = &coverage {
            coverage::write(out, coverage, path)?;
        }
        if args.show_prof_sym_list {
            tables::symbols(out, &profile)?;
        }
        let summary = std::cell::LazyCell::new(|| args.thresholds.stored_summary(&profile));
        if args.detailed_summary {
            tables::summary(out, &summary)?;
        }
        if args.hot_func_list || args.topn > 0 {
            tables::hot_functions(out, &profile, &summary, args.topn)?;
        }
        Ok(())
    })?;
    stopwatch.lap("write");
    Ok(())
}

fn find<'a>(profile: &'a Profile, name: &str) -> Option<Function<'a>> {
    let context = if profile.is_context_sensitive() {
        name.parse().ok()
    } else {
        Some(Context::new([], Name::new(name.as_bytes())))
    };
    let found = context.and_then(|context| profile.function(&context));
    if found.is_none() {
        warn(format_args!(
            "the profile has no function {name:?}; names are mangled and must match exactly"
        ));
    }
    found
}

fn show_sections(args: &Args) -> Result<()> {
    let mut file = Vec::new();
    open_input(&args.input)?
        .read_to_end(&mut file)
        .map_err(|error| input_error(&args.input, None, error))?;
    match sample_profile::sections(&file) {
        Ok(sections) => write_output(&args.output, |out| {
            Ok(tables::sections(out, &sections, file.len())?)
        }),
        Err(error) => {
            // As in LLVM, a sound profile of another format is no failure.
            Profile::read(&file[..]).map_err(|error| in_file(&args.input, &error))?;
            warn(in_file(&args.input, &error));
            Ok(())
        }
    }
}
