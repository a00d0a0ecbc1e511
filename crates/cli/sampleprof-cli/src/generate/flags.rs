//! The flags that shape a profile, under llvm-profgen's names. `gen` and `record` share them.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::BoolishValueParser;
use pgokit_binary::{Binary, Image};
use pgokit_cli::{input_error, warn};
use sample_profgen::{Discriminators, Options, PreInliner};
use sample_profile::{Format, WriteOptions};

use crate::thresholds::ThresholdArgs;

const CONTEXTS: &str = "Context-sensitive profiles";
const INLINER: &str = "Pre-inliner";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum OutputFormat {
    /// LLVM's extensible binary format
    Extbinary,
    /// LLVM's text format
    Text,
    /// LLVM's plain binary format, without contexts or probes
    Binary,
    /// AutoFDO, as GCC 12 needs it
    Gcc,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DiscriminatorRule {
    /// GCC's are plain numbers, LLVM's are packed
    ByCompiler,
    /// With branch records, all are packed, as llvm-profgen assumes
    LlvmProfgen,
}

#[derive(clap::Args)]
pub(crate) struct ProfileFlags {
    /// The format to write
    #[arg(long, value_enum, ignore_case = true, default_value = "extbinary")]
    pub(crate) format: OutputFormat,
    /// Take debug info from this file
    #[arg(long, value_name = "FILE")]
    debug_binary: Option<PathBuf>,
    /// Take split debug info from this package [default: BINARY.dwp]
    #[arg(long, value_name = "FILE")]
    dwp: Option<PathBuf>,
    /// Use lines even if the binary has pseudo-probes
    #[arg(long)]
    use_dwarf_correlation: bool,
    /// How to read discriminators [default: llvm-profgen for `gen` into an LLVM format]
    #[arg(long, value_enum, value_name = "RULE")]
    discriminators: Option<DiscriminatorRule>,
    /// Store hashes instead of names (extbinary)
    #[arg(long)]
    use_md5: bool,
    /// List all the binary's functions, so that unsampled ones count as cold (extbinary)
    #[arg(long)]
    populate_profile_symbol_list: bool,
    /// Write zeros for functions that never ran too
    #[arg(long)]
    fill_zero_for_all_funcs: bool,
    /// Make each total the sum of the counts below it
    #[arg(long)]
    update_total_samples: bool,
    /// Drop cold functions and contexts
    #[arg(long, alias = "csprof-trim-cold-context")]
    trim_cold_profile: bool,

    /// Make a flat profile even if samples have call stacks
    #[arg(long, help_heading = CONTEXTS)]
    ignore_stack_samples: bool,
    /// Collapse recursive cycles of up to N frames; -1 is any
    #[arg(long, value_name = "N", default_value_t = -1, help_heading = CONTEXTS)]
    compress_recursion: i64,
    /// Keep the last N callers of each context; -1 is all
    #[arg(long, value_name = "N", default_value_t = -1, help_heading = CONTEXTS)]
    csprof_max_context_depth: i64,
    /// With probes, keep the last N calls before inlined ones are added; -1 is all
    #[arg(long, value_name = "N", default_value_t = -1, help_heading = CONTEXTS)]
    csprof_max_unsymbolized_context_depth: i64,
    /// With probes, restore the frames of tail calls; on unless =0
    #[arg(long, default_value = "true", help_heading = CONTEXTS)]
    infer_missing_frames: bool,
    /// Restore at most N tail calls in a row
    #[arg(long, value_name = "N", help_heading = CONTEXTS)]
    max_search_depth: Option<usize>,
    /// Cut cold contexts short [default: only without the pre-inliner]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, help_heading = CONTEXTS)]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    csprof_merge_cold_context: Option<bool>,
    /// Keep the last K frames of a cold context
    #[arg(long, value_name = "K", default_value = "1", help_heading = CONTEXTS)]
    #[arg(aliases = ["csprof-keep-last-k-frames", "csprof-frame-depth-for-cold-context"])]
    csprof_max_cold_context_depth: NonZeroUsize,
    /// Write contexts as inlinees of their callers; on unless =0
    #[arg(long, default_value = "true", help_heading = CONTEXTS)]
    gen_cs_nested_profile: bool,

    /// Decide which contexts to inline, and merge the rest; on unless =0
    #[arg(long, default_value = "true", help_heading = INLINER)]
    csspgo_preinliner: bool,
    /// Inline just what the profiled binary had inlined
    #[arg(long, help_heading = INLINER)]
    csspgo_replay_preinline: bool,
    /// Measure functions in bytes rather than lines; on unless =0
    #[arg(long, default_value = "true", help_heading = INLINER)]
    use_context_cost_for_preinliner: bool,
    /// Let a function grow to N times its size
    #[arg(long, value_name = "N", default_value_t = PreInliner::default().growth_limit, help_heading = INLINER)]
    sample_profile_inline_growth_limit: u64,
    /// Let any function grow to this size
    #[arg(long, value_name = "BYTES", default_value_t = PreInliner::default().min_size_limit, help_heading = INLINER)]
    sample_profile_inline_limit_min: u64,
    /// Let no function grow past this size
    #[arg(long, value_name = "BYTES", default_value_t = PreInliner::default().max_size_limit, help_heading = INLINER)]
    sample_profile_inline_limit_max: u64,
    /// Inline up to 100 N bytes at the hottest calls
    #[arg(long, value_name = "N", default_value_t = PreInliner::default().hot_threshold, help_heading = INLINER)]
    sample_profile_hot_inline_threshold: u64,
    /// Inline less than this even at cold calls
    #[arg(long, value_name = "BYTES", default_value_t = PreInliner::default().cold_threshold, help_heading = INLINER)]
    sample_profile_cold_inline_threshold: u64,
    /// Allow N times the size where the profiled binary had inlined
    #[arg(long, value_name = "N", default_value_t = PreInliner::default().inlined_before_factor, help_heading = INLINER)]
    csspgo_preinliner_multiplier_for_previous_inlining: u64,
    #[command(flatten)]
    pub(crate) thresholds: ThresholdArgs,
}

impl ProfileFlags {
    /// `usual` is the rule for discriminators unless a flag or the format calls for another.
    pub(crate) fn options(&self, usual: Discriminators) -> Options {
        let limit = |value: i64| usize::try_from(value).ok();
        let is_gcc = self.format == OutputFormat::Gcc;
        let mut inliner = PreInliner::default();
        inliner.replay = self.csspgo_replay_preinline;
        inliner.use_code_size = self.use_context_cost_for_preinliner;
        inliner.growth_limit = self.sample_profile_inline_growth_limit;
        inliner.min_size_limit = self.sample_profile_inline_limit_min;
        inliner.max_size_limit = self.sample_profile_inline_limit_max;
        inliner.hot_threshold = self.sample_profile_hot_inline_threshold;
        inliner.cold_threshold = self.sample_profile_cold_inline_threshold;
        inliner.inlined_before_factor = self.csspgo_preinliner_multiplier_for_previous_inlining;
        let mut options = Options::default();
        options.discriminators = match self.discriminators {
            Some(DiscriminatorRule::LlvmProfgen) => Discriminators::Compatible,
            None if !is_gcc => usual,
            _ => Discriminators::ByCompiler,
        };
        options.ignore_stacks = self.ignore_stack_samples || is_gcc;
        options.fill_zero_for_all_functions = self.fill_zero_for_all_funcs;
        options.update_total_samples = self.update_total_samples;
        options.symbol_list =
            self.populate_profile_symbol_list && self.format == OutputFormat::Extbinary;
        options.compress_recursion = limit(self.compress_recursion);
        options.max_context_depth = limit(self.csprof_max_context_depth);
        options.max_unsymbolized_context_depth = limit(self.csprof_max_unsymbolized_context_depth);
        options.infer_missing_frames = self.infer_missing_frames;
        options.max_search_depth = self.max_search_depth;
        options.preinliner = self.csspgo_preinliner.then_some(inliner);
        options.merge_cold_contexts = self.csprof_merge_cold_context;
        options.cold_context_depth = self.csprof_max_cold_context_depth;
        options.trim_cold = self.trim_cold_profile;
        options.nest = self.gen_cs_nested_profile;
        options.hot = self.thresholds.hot();
        options.cold = self.thresholds.cold();
        options
    }

    pub(crate) fn write_options(&self) -> WriteOptions {
        let extbinary_only = [
            (self.use_md5, "--use-md5"),
            (
                self.populate_profile_symbol_list,
                "--populate-profile-symbol-list",
            ),
        ];
        for (_, flag) in extbinary_only
            .iter()
            .filter(|f| f.0 && self.format != OutputFormat::Extbinary)
        {
            warn(format_args!(
                "{flag} is ignored: it needs --format=extbinary"
            ));
        }
        let format = match self.format {
            OutputFormat::Extbinary => Format::Extbinary,
            OutputFormat::Text => Format::Text,
            OutputFormat::Binary => Format::Binary,
            OutputFormat::Gcc => Format::Gcc12,
        };
        WriteOptions::new(format)
            .md5_names(self.use_md5)
            .summary_by_context(self.thresholds.by_context())
    }

    /// Whether files are named that belong to one particular binary.
    #[cfg(target_os = "linux")]
    pub(crate) fn names_companions(&self) -> bool {
        self.debug_binary.is_some() || self.dwp.is_some()
    }

    pub(crate) fn open(&self, path: &Path) -> Result<Image> {
        [
            Some(path),
            self.debug_binary.as_deref(),
            self.dwp.as_deref(),
        ]
        .into_iter()
        .flatten()
        .for_each(pgokit_cli::guard_mapped);
        let mut image = Image::open(path).map_err(|error| input_error(path, None, error))?;
        self.debug_binary
            .iter()
            .for_each(|file| image.set_debug_file(file));
        self.dwp.iter().for_each(|file| image.set_package(file));
        Ok(image)
    }

    pub(crate) fn parse<'a>(&self, image: &'a Image, path: &Path) -> Result<Binary<'a>> {
        let mut binary = Binary::parse(image).map_err(|error| input_error(path, None, error))?;
        if self.use_dwarf_correlation || self.format == OutputFormat::Gcc {
            binary.ignore_probes();
        }
        Ok(binary)
    }
}
