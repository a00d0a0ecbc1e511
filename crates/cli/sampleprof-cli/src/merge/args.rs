//! The flags of `merge`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use pgokit_cli::llvm_merge::{self, Failure};
use pgokit_cli::{ReportArgs, read_text, usage_error, warn};
use pgokit_fs::InputList;
use sample_profile::{
    ColdContexts, Format, GccVersion, KeepVersion, Layout, MergeOptions, ReadOptions, WriteOptions,
};

use super::format_args::FormatArgs;
use crate::profile_io::{ReadArgs, explain};
use crate::refused::refuse_if;
use crate::thresholds::ThresholdArgs;

/// Add profiles up, trim them, and convert between formats
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sampleprof merge monday.prof tuesday.prof -o week.prof
  sampleprof merge --text app.prof
  sampleprof merge -f fleet.list --failure-mode=all -o fleet.prof
  sampleprof merge cs.prof --sample-merge-cold-context --sample-keep-last-k-frames=2 -o small.prof")]
pub(crate) struct Args {
    /// Profiles, folders of profiles, or `-` for standard input
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// An input whose counts are multiplied by WEIGHT
    #[arg(long, value_name = "WEIGHT,INPUT")]
    weighted_input: Vec<OsString>,
    /// A list of inputs, one `[WEIGHT,]INPUT` a line
    #[arg(short = 'f', long, value_name = "LIST")]
    input_files: Option<PathBuf>,
    /// Print the inputs and their weights instead of merging them
    #[arg(long)]
    pub(super) dump_input_file_list: bool,
    /// When unreadable inputs make the merge fail
    #[arg(long, value_name = "MODE", default_value = "any")]
    failure_mode: Failure,
    /// Which version of a function to keep if the inputs come from several builds [default: the
    /// first, unless that drops most of the samples]
    #[arg(long, value_name = "WHICH", conflicts_with = "write_partial")]
    keep_version: Option<Version>,
    /// Add up line-based profiles even if they are of builds in which lines have moved
    #[arg(long)]
    allow_moved_lines: bool,
    /// Rename functions, by lines of `OLD NEW`
    #[arg(short, long, value_name = "FILE")]
    pub(super) remapping_file: Option<PathBuf>,
    /// Where to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    pub(super) output: PathBuf,
    /// Write a partial result, which a later merge takes in place of these inputs
    #[arg(long, conflicts_with_all = ["FormatArgs", "ShapeArgs", "ThresholdArgs", "ReportArgs"])]
    pub(super) write_partial: bool,
    // LLVM takes this for sample profiles too, and it does nothing there either.
    #[arg(long, hide = true)]
    sparse: bool,
    #[command(flatten)]
    pub(super) reports: ReportArgs,
    #[command(flatten)]
    pub(super) output_format: FormatArgs,
    #[command(flatten)]
    shape: ShapeArgs,
    #[command(flatten)]
    pub(super) thresholds: ThresholdArgs,
    #[command(flatten)]
    pub(super) read: ReadArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Shape {
    /// Contexts become inlinees
    Nest,
    /// Contexts and inlinees become top-level functions
    Flat,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Trimming and filtering")]
struct ShapeArgs {
    /// Cut cold contexts down to their last frames and add them up
    #[arg(long)]
    sample_merge_cold_context: bool,
    /// Drop cold contexts
    #[arg(long)]
    sample_trim_cold_context: bool,
    /// How many frames a cold context keeps [default: 1]
    #[arg(long, value_name = "K", visible_alias = "sample-keep-last-k-frames")]
    sample_frame_depth_for_cold_context: Option<NonZeroUsize>,
    /// Change the profile's shape
    #[arg(long, value_name = "LAYOUT")]
    convert_sample_profile_layout: Option<Shape>,
    /// When nesting, also add each inlinee to its own function
    #[arg(long)]
    generate_merged_base_profiles: bool,
    /// Keep only the functions that match this POSIX extended expression
    #[arg(long, value_name = "REGEX")]
    function: Option<String>,
    /// Drop the functions that match
    #[arg(long, value_name = "REGEX")]
    no_function: Option<String>,
    /// Drop the coldest functions until the output fits; 0 is no limit
    #[arg(long, value_name = "BYTES")]
    output_size_limit: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Version {
    /// That of the first input that has the function, as in LLVM
    First,
    /// The last new one, which for inputs in order of age is the newest build's
    Last,
}

impl Args {
    pub(super) fn input_list(&self) -> Result<InputList> {
        let named = llvm_merge::named_inputs(&self.inputs, &self.weighted_input)?;
        let list = llvm_merge::all_inputs(named, self.input_files.as_deref())?;
        if list.is_empty() {
            return Err(usage_error(
                "name at least one input; see `sampleprof merge --help`",
            ));
        }
        Ok(list)
    }

    pub(super) fn read_options(&self) -> Result<ReadOptions> {
        let options = self
            .read
            .options()
            .failure_mode(self.failure_mode.into())
            .allow_moved_lines(self.allow_moved_lines)
            .output(&self.output);
        let Some(path) = &self.remapping_file else {
            return Ok(options);
        };
        let renamed = options.remapping_file(&read_text(path)?);
        renamed.map_err(|error| explain(error.in_file(path)))
    }

    pub(super) fn write_options(&self, input: Option<GccVersion>) -> Result<WriteOptions> {
        let options = self
            .output_format
            .options(input)?
            .limits(self.read.limits());
        Ok(options.summary_by_context(self.thresholds.by_context()))
    }

    pub(super) fn merge_options(
        &self,
        read: ReadOptions,
        write: WriteOptions,
    ) -> Result<MergeOptions> {
        let cold_contexts = self.shape.cold_contexts();
        self.refuse_unused_thresholds(cold_contexts)?;
        if self.sparse {
            warn("--sparse changes nothing in a sample profile");
        }
        let mut options = MergeOptions::new(read)
            .thresholds(self.thresholds.thresholds())
            .cold_contexts(cold_contexts)
            .filter(llvm_merge::name_filter(
                &self.shape.function,
                &self.shape.no_function,
            )?)
            .drop_symbols(self.output_format.drop_profile_symbol_list);
        match self.keep_version {
            Some(Version::First) => options = options.keep_version(KeepVersion::First),
            Some(Version::Last) => options = options.keep_version(KeepVersion::Last),
            None => {}
        }
        if let Some(layout) = self.shape.layout()? {
            options = options.layout(layout);
        }
        if let Some(path) = &self.output_format.prof_sym_list {
            options = options.symbol_list(read_text(path)?);
        }
        if let Some(bytes @ 1..) = self.shape.output_size_limit {
            options = options.size_limit(bytes, write);
        }
        Ok(options)
    }

    fn refuse_unused_thresholds(&self, cold_contexts: ColdContexts) -> Result<()> {
        if self.reports.is_wanted() {
            return Ok(());
        }
        self.thresholds.refuse_hot("--json or --html")?;
        if cold_contexts == ColdContexts::Keep {
            let needed =
                "--sample-merge-cold-context, --sample-trim-cold-context, --json or --html";
            self.thresholds.refuse_cold(needed)?;
            if self.output_format.format(None) != Format::Extbinary {
                self.thresholds
                    .refuse_by_context(&format!("--extbinary, {needed}"))?;
            }
        }
        Ok(())
    }
}

impl ShapeArgs {
    fn cold_contexts(&self) -> ColdContexts {
        let depth = self.sample_frame_depth_for_cold_context;
        if depth.is_some() && !self.sample_merge_cold_context {
            warn(
                "--sample-frame-depth-for-cold-context has no effect without --sample-merge-cold-context",
            );
        }
        let frames = depth.unwrap_or(NonZeroUsize::MIN);
        match (
            self.sample_merge_cold_context,
            self.sample_trim_cold_context,
        ) {
            (false, false) => ColdContexts::Keep,
            (false, true) => ColdContexts::Drop,
            (true, false) => ColdContexts::Shorten(frames),
            (true, true) => ColdContexts::ShortenThenDrop(frames),
        }
    }

    fn layout(&self) -> Result<Option<Layout>> {
        let with_bases = self.generate_merged_base_profiles;
        let is_unused = with_bases && self.convert_sample_profile_layout != Some(Shape::Nest);
        refuse_if(
            is_unused,
            "generate-merged-base-profiles",
            "--convert-sample-profile-layout=nest",
        )?;
        Ok(self.convert_sample_profile_layout.map(|shape| match shape {
            Shape::Nest if with_bases => Layout::NestedWithBaseProfiles,
            Shape::Nest => Layout::Nested,
            Shape::Flat => Layout::Flat,
        }))
    }
}
