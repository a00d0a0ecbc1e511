//! The flags of `merge`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use pgokit_cli::{ReportArgs, warn};
use sample_profile::{Format, GccVersion, Profile, WriteOptions};

use crate::profile_io::ReadArgs;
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
    pub(super) inputs: Vec<PathBuf>,
    /// An input whose counts are multiplied by WEIGHT
    #[arg(long, value_name = "WEIGHT,INPUT")]
    pub(super) weighted_input: Vec<OsString>,
    /// A list of inputs, one `[WEIGHT,]INPUT` a line
    #[arg(short = 'f', long, value_name = "LIST")]
    pub(super) input_files: Option<PathBuf>,
    /// Print the inputs and their weights instead of merging them
    #[arg(long)]
    pub(super) dump_input_file_list: bool,
    /// When unreadable inputs make the merge fail
    #[arg(long, value_name = "MODE", default_value = "any")]
    pub(super) failure_mode: FailureMode,
    /// Rename functions, by lines of `OLD NEW`
    #[arg(short, long, value_name = "FILE")]
    pub(super) remapping_file: Option<PathBuf>,
    /// Where to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    pub(super) output: PathBuf,
    /// Write a partial result, which a later merge takes in place of these inputs
    #[arg(long, conflicts_with_all = ["FormatArgs", "ShapeArgs", "ThresholdArgs", "ReportArgs"])]
    pub(super) write_partial: bool,
    #[arg(long, hide = true)]
    pub(super) sparse: bool,
    #[command(flatten)]
    pub(super) reports: ReportArgs,
    #[command(flatten)]
    pub(super) output_format: FormatArgs,
    #[command(flatten)]
    pub(super) shape: ShapeArgs,
    #[command(flatten)]
    pub(super) thresholds: ThresholdArgs,
    #[command(flatten)]
    pub(super) read: ReadArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum FailureMode {
    /// If any is unreadable
    Any,
    /// If all are; others are skipped with a warning
    All,
    /// Never
    Warn,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Layout {
    /// Contexts become inlinees
    Nest,
    /// Contexts and inlinees become top-level functions
    Flat,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Trimming and filtering")]
pub(super) struct ShapeArgs {
    /// Cut cold contexts down to their last frames and add them up
    #[arg(long)]
    pub(super) sample_merge_cold_context: bool,
    /// Drop cold contexts
    #[arg(long)]
    pub(super) sample_trim_cold_context: bool,
    /// How many frames a cold context keeps [default: 1]
    #[arg(long, value_name = "K", visible_alias = "sample-keep-last-k-frames")]
    pub(super) sample_frame_depth_for_cold_context: Option<NonZeroUsize>,
    /// Change the profile's shape
    #[arg(long, value_name = "LAYOUT")]
    pub(super) convert_sample_profile_layout: Option<Layout>,
    /// When nesting, also add each inlinee to its own function
    #[arg(long)]
    pub(super) generate_merged_base_profiles: bool,
    /// Keep only the functions that match this POSIX extended expression
    #[arg(long, value_name = "REGEX")]
    pub(super) function: Option<String>,
    /// Drop the functions that match
    #[arg(long, value_name = "REGEX")]
    pub(super) no_function: Option<String>,
    /// Drop the coldest functions until the output fits; 0 is no limit
    #[arg(long, value_name = "BYTES")]
    pub(super) output_size_limit: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Version {
    /// `407*`, which clang and llvm-profdata read
    Legacy,
    #[value(name = "1")]
    One,
    #[value(name = "2")]
    Two,
}

const FORMATS: [&str; 5] = ["extbinary", "binary", "text", "gcc", "gcc12"];

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Output format")]
pub(super) struct FormatArgs {
    /// LLVM's extensible binary format (the default)
    #[arg(long, overrides_with_all = FORMATS)]
    extbinary: bool,
    /// LLVM's plain binary format
    #[arg(long, overrides_with_all = FORMATS)]
    binary: bool,
    /// LLVM's text format
    #[arg(long, overrides_with_all = FORMATS)]
    text: bool,
    /// GCC's AutoFDO format, with every count kept
    #[arg(long, overrides_with_all = FORMATS)]
    gcc: bool,
    /// AutoFDO for GCC 12's -fauto-profile: version 2, one count a line
    #[arg(long, overrides_with_all = FORMATS)]
    gcc12: bool,
    /// The version that --gcc writes [default: legacy]
    #[arg(long, value_name = "VERSION")]
    gcc_version: Option<Version>,
    /// Store MD5 hashes instead of names (extbinary)
    #[arg(long)]
    use_md5: bool,
    /// Compress (extbinary)
    #[arg(long)]
    compress_all_sections: bool,
    /// Set functions without inlinees apart (extbinary, text)
    #[arg(long)]
    split_layout: bool,
    /// Mark functions without samples as unknown rather than cold (extbinary)
    #[arg(long)]
    gen_partial_profile: bool,
    /// Store vtable counts (extbinary)
    #[arg(long)]
    extbinary_write_vtable_type_prof: bool,
    /// Add these names, one a line, to the symbol list (extbinary)
    #[arg(long, value_name = "FILE")]
    pub(super) prof_sym_list: Option<PathBuf>,
    /// Drop the inputs' symbol lists
    #[arg(long)]
    pub(super) drop_profile_symbol_list: bool,
}

impl FormatArgs {
    fn format(&self) -> Format {
        let version = match self.gcc_version {
            None | Some(Version::Legacy) => GccVersion::Legacy,
            Some(Version::One) => GccVersion::V1,
            Some(Version::Two) => GccVersion::V2,
        };
        let others = [
            (self.binary, Format::Binary),
            (self.text, Format::Text),
            (self.gcc, Format::Gcc(version)),
            (self.gcc12, Format::Gcc12),
        ];
        others
            .into_iter()
            .find(|(is_chosen, _)| *is_chosen)
            .map_or(Format::Extbinary, |(_, format)| format)
    }

    pub(super) fn options(&self) -> WriteOptions {
        WriteOptions::new(self.format())
            .md5_names(self.use_md5)
            .compress(self.compress_all_sections)
            .split_layout(self.split_layout)
            .partial(self.gen_partial_profile)
            .vtables(self.extbinary_write_vtable_type_prof)
    }

    /// Names the flags that the format has no use for, and what of `profile` it cannot hold.
    pub(super) fn warn_of_losses(&self, profile: &Profile) {
        let format = self.format();
        if self.gcc_version.is_some() && !self.gcc {
            warn("--gcc-version is ignored: it needs --gcc");
        }
        if format != Format::Text
            && !(format == Format::Extbinary && self.extbinary_write_vtable_type_prof)
            && profile.has_vtables()
        {
            warn(
                "vtable counts are lost: only --text and --extbinary-write-vtable-type-prof keep them",
            );
        }
        if format == Format::Extbinary {
            return;
        }
        let flags = [
            (self.use_md5, "use-md5"),
            (self.compress_all_sections, "compress-all-sections"),
            (self.split_layout && format != Format::Text, "split-layout"),
            (self.gen_partial_profile, "gen-partial-profile"),
            (
                self.extbinary_write_vtable_type_prof,
                "extbinary-write-vtable-type-prof",
            ),
        ];
        for (_, flag) in flags.into_iter().filter(|(is_given, _)| *is_given) {
            warn(format_args!("--{flag} is ignored: it needs --extbinary"));
        }
        if profile.symbols().len() > 0 {
            warn("the symbol list is lost: only --extbinary keeps it");
        }
    }
}
