//! `instrprof merge`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use instr_profile::{
    FailureMode, Format, IndexVersion, Input, MergeOptions, Notice, PartialMerger, WriteOptions,
};
use pgokit_cli::llvm_merge::{self, Failure};
use pgokit_cli::{
    FileKind, OutputGuard, Progress, ReportArgs, Stopwatch, check_merge_outputs, note,
    note_passed_over, read_text, usage_error, warn, write_output,
};
use pgokit_fs::InputList;

use crate::reading::{ReadArgs, explain};
use crate::report::write_profile_reports;

const FORMATS: [&str; 3] = ["text", "binary", "extbinary"];

/// Add up raw, indexed and text profiles into one that the compiler reads
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  instrprof merge raw/ -o app.profdata
  instrprof merge --sparse --failure-mode=all -f runs.list -o coverage.profdata
  instrprof merge --debug-info=app.debug run.proflite -o app.profdata
  instrprof merge --text app.profdata")]
pub(crate) struct Args {
    /// Profiles, folders of profiles, or `-` for standard input
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// An input whose counts are multiplied by WEIGHT
    #[arg(long, value_name = "WEIGHT,INPUT")]
    weighted_input: Vec<OsString>,
    /// A list of inputs, one `[WEIGHT,]INPUT` a line
    #[arg(short = 'f', long, value_name = "LIST")]
    pub(crate) input_files: Option<PathBuf>,
    /// Print the inputs and their weights instead of merging them
    #[arg(long)]
    dump_input_file_list: bool,
    /// When damaged inputs make the merge fail
    #[arg(long, value_name = "MODE", default_value = "any")]
    failure_mode: Failure,
    /// Rename functions, by lines of `OLD NEW`
    #[arg(short, long, value_name = "FILE")]
    remapping_file: Option<PathBuf>,
    /// Keep a sample of at most N temporal traces
    #[arg(long, value_name = "N", default_value_t = 100)]
    temporal_profile_trace_reservoir_size: usize,
    /// Cut each temporal trace after N functions
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    temporal_profile_max_trace_length: usize,
    /// Where to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Write a partial result, which a later merge takes in place of these inputs
    #[arg(long, conflicts_with_all = ["ResultArgs", "ReportArgs"])]
    write_partial: bool,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    result: ResultArgs,
    #[command(flatten)]
    pub(crate) reading: ReadArgs,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "The result")]
struct ResultArgs {
    /// Leave out the functions that never ran; for coverage, not for optimisation
    #[arg(long)]
    sparse: bool,
    /// Keep only the functions that match this POSIX extended expression
    #[arg(long, value_name = "REGEX")]
    function: Option<String>,
    /// Drop the functions that match
    #[arg(long, value_name = "REGEX")]
    no_function: Option<String>,
    /// Keep the names of vtables
    #[arg(long)]
    keep_vtable_symbols: bool,
    /// Write LLVM's text format
    #[arg(long, overrides_with_all = FORMATS)]
    text: bool,
    /// Write the indexed format (the default)
    #[arg(long, overrides_with_all = FORMATS)]
    binary: bool,
    /// The same as --binary
    #[arg(long, overrides_with_all = FORMATS)]
    extbinary: bool,
    /// Write the indexed version of this LLVM [default: that of the compiler behind the inputs]
    #[arg(long, value_name = "MAJOR", value_parser = clap::value_parser!(u32).range(12..))]
    llvm_version: Option<u32>,
    /// The same as --llvm-version=18: indexed version 11
    #[arg(long, conflicts_with = "llvm_version")]
    write_prev_version: bool,
}

impl Args {
    /// The inputs that are not in the list.
    pub(crate) fn named_inputs(&self) -> Result<InputList> {
        llvm_merge::named_inputs(&self.inputs, &self.weighted_input)
    }

    fn input_list(&self) -> Result<InputList> {
        let list = llvm_merge::all_inputs(self.named_inputs()?, self.input_files.as_deref())?;
        if list.is_empty() {
            return Err(usage_error(
                "no input files specified; see `instrprof merge --help`",
            ));
        }
        Ok(list)
    }

    fn merge_options(&self) -> Result<MergeOptions> {
        let result = &self.result;
        let options = MergeOptions::new(self.reading.options()?)
            .failure_mode(FailureMode::from(self.failure_mode))
            .output(&self.output)
            .max_traces(self.temporal_profile_trace_reservoir_size)
            .max_trace_length(self.temporal_profile_max_trace_length)
            .sparse(result.sparse)
            .keep_vtable_names(result.keep_vtable_symbols)
            .filter(llvm_merge::name_filter(
                &result.function,
                &result.no_function,
            )?);
        match &self.remapping_file {
            Some(path) => options
                .remapping_file(&read_text(path)?)
                .map_err(|error| explain(error.in_file(path))),
            None => Ok(options),
        }
    }
}

impl ResultArgs {
    fn write_options(&self) -> Result<WriteOptions> {
        let llvm = if self.write_prev_version {
            Some(18)
        } else {
            self.llvm_version
        };
        match llvm.and_then(IndexVersion::of_llvm) {
            Some(_) if self.text => Err(usage_error(
                "--llvm-version and --write-prev-version have no effect with --text",
            )),
            Some(version) => Ok(WriteOptions::default().version(version)),
            None if self.text => Ok(WriteOptions::new(Format::Text)),
            None => Ok(WriteOptions::default()),
        }
    }
}

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<()> {
    let write_options = args.result.write_options()?;
    let mut list = args.input_list()?;
    let mut guard = OutputGuard::new();
    guard
        .inputs(&args.remapping_file)
        .inputs(args.reading.program());
    guard.rolling_output("--output", Some(&args.output), &[FileKind::InstrProfile]);
    args.reports.add_to(&mut guard);
    let _locks = check_merge_outputs(&guard, &mut list)?;
    let progress = Progress::stream("merging");
    let options = args.merge_options()?.progress(progress.callback());
    if args.dump_input_file_list {
        return llvm_merge::dump_inputs(&list);
    }

    if args.write_partial {
        let mut merger = PartialMerger::new(options);
        let added = merger.add_all(Input::from_list(&list), tell);
        note_passed_over(&list);
        added.map_err(explain)?;
        return write_output(&args.output, |out| merger.write(out).map_err(explain));
    }
    let merged = instr_profile::merge(Input::from_list(&list), &options, tell);
    drop(progress);
    note_passed_over(&list);
    let profile = merged.map_err(explain)?;
    stopwatch.lap("merge");
    write_output(&args.output, |out| {
        profile.write(out, &write_options).map_err(explain)
    })?;
    stopwatch.lap("write");
    write_profile_reports(&args.reports, &profile, &args.output, false)?;
    // Freeing the records one by one would only delay the exit.
    std::mem::forget(profile);
    Ok(())
}

fn tell(notice: Notice) {
    match notice {
        Notice::Unreadable(error) => warn(explain(error)),
        _ if notice.is_warning() => warn(notice),
        _ => note(notice),
    }
}
