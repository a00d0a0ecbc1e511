//! The flags that shape a profile, under llvm-profgen's names. `gen` and `record` share them.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::BoolishValueParser;
use pgokit_binary::{Binary, Compiler, Image, Images};
use pgokit_cli::{OutputGuard, library_error, usage_error};
use sample_profgen::{Discriminators, Generated, Options, PreInliner, Toolchain};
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
    /// AutoFDO, as the GCC that built the binary needs it
    Gcc,
}

impl OutputFormat {
    /// `toolchain` has built the code, and decides which GCC is meant.
    pub(crate) fn for_toolchain(self, toolchain: Toolchain) -> Format {
        match self {
            Self::Extbinary => Format::Extbinary,
            Self::Text => Format::Text,
            Self::Binary => Format::Binary,
            Self::Gcc if toolchain.compiler() == Compiler::Gcc => toolchain.format(),
            Self::Gcc => Toolchain::GCC.format(),
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DiscriminatorRule {
    /// GCC's are plain numbers, LLVM's are packed
    ByCompiler,
    /// All are packed, as llvm-profgen assumes; this misreads GCC's
    LlvmProfgen,
}

#[derive(clap::Args)]
pub(crate) struct ProfileFlags {
    /// The format to write [default: gcc if GCC built the binary, else extbinary]
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) format: Option<OutputFormat>,
    /// Take debug info from this file
    #[arg(long, value_name = "FILE")]
    debug_binary: Option<PathBuf>,
    /// Look for debug files in this folder too, as in /usr/lib/debug; may be repeated
    #[arg(long, value_name = "FOLDER")]
    debug_file_directory: Vec<PathBuf>,
    /// Take split debug info from this package [default: BINARY.dwp]
    #[arg(long, value_name = "FILE")]
    dwp: Option<PathBuf>,
    /// Use lines even if the binary has pseudo-probes
    #[arg(long)]
    use_dwarf_correlation: bool,
    /// How to read discriminators
    #[arg(long, value_enum, value_name = "RULE", default_value = "by-compiler")]
    discriminators: DiscriminatorRule,
    /// Store hashes instead of names (extbinary)
    #[arg(long)]
    use_md5: bool,
    /// List all the binary's functions, so that unsampled ones count as cold (extbinary) [default: idle ones, for timer samples]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    populate_profile_symbol_list: Option<bool>,
    /// Make up for what optimisation hides from the next build; always on for timer samples
    #[arg(long)]
    mend: bool,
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
    pub(crate) ignore_stack_samples: bool,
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
    /// Inline just what the profiled binary had inlined; =0 has the pre-inliner choose for timer samples too
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, help_heading = INLINER)]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    csspgo_replay_preinline: Option<bool>,
    /// Measure functions in bytes rather than lines; on unless =0
    #[arg(long, default_value = "true", help_heading = INLINER)]
    use_context_cost_for_preinliner: bool,
    /// Let a function grow to N times its size
    #[arg(long, value_name = "N", default_value_t = PreInliner::GROWTH_LIMIT, help_heading = INLINER)]
    sample_profile_inline_growth_limit: u64,
    /// Let any function grow to this size
    #[arg(long, value_name = "BYTES", default_value_t = PreInliner::MIN_SIZE_LIMIT, help_heading = INLINER)]
    sample_profile_inline_limit_min: u64,
    /// Let no function grow past this size
    #[arg(long, value_name = "BYTES", default_value_t = PreInliner::MAX_SIZE_LIMIT, help_heading = INLINER)]
    sample_profile_inline_limit_max: u64,
    /// Inline up to 100 N bytes at the hottest calls
    #[arg(long, value_name = "N", default_value_t = PreInliner::HOT_THRESHOLD, help_heading = INLINER)]
    sample_profile_hot_inline_threshold: u64,
    /// Inline less than this even at cold calls
    #[arg(long, value_name = "BYTES", default_value_t = PreInliner::COLD_THRESHOLD, help_heading = INLINER)]
    sample_profile_cold_inline_threshold: u64,
    /// Allow N times the size where the profiled binary had inlined
    #[arg(long, value_name = "N", default_value_t = PreInliner::INLINED_BEFORE_FACTOR, help_heading = INLINER)]
    csspgo_preinliner_multiplier_for_previous_inlining: u64,
    #[command(flatten)]
    pub(crate) thresholds: ThresholdArgs,
}

impl ProfileFlags {
    /// Refuses the flags that would have no effect, and adds the inputs to `guard`.
    pub(crate) fn check(&self, binaries: &[PathBuf], guard: &mut OutputGuard) -> Result<()> {
        if (self.debug_binary.is_some() || self.dwp.is_some()) && binaries.len() != 1 {
            return Err(usage_error(
                "--debug-binary and --dwp need exactly one --binary",
            ));
        }
        if (self.use_md5 || self.populate_profile_symbol_list == Some(true))
            && self
                .format
                .is_some_and(|format| format != OutputFormat::Extbinary)
        {
            return Err(usage_error(
                "--use-md5 and --populate-profile-symbol-list need --format=extbinary",
            ));
        }
        guard
            .inputs(binaries)
            .inputs(&self.debug_binary)
            .inputs(&self.dwp);
        Ok(())
    }

    pub(crate) fn options(&self) -> Options {
        let limit = |value: i64| usize::try_from(value).ok();
        let inliner = PreInliner::default()
            .use_code_size(self.use_context_cost_for_preinliner)
            .growth_limit(self.sample_profile_inline_growth_limit)
            .min_size_limit(self.sample_profile_inline_limit_min)
            .max_size_limit(self.sample_profile_inline_limit_max)
            .hot_threshold(self.sample_profile_hot_inline_threshold)
            .cold_threshold(self.sample_profile_cold_inline_threshold)
            .inlined_before_factor(self.csspgo_preinliner_multiplier_for_previous_inlining);
        let inliner = (self.csspgo_replay_preinline).map_or(inliner, |is_on| inliner.replay(is_on));
        let options = Options::new()
            .discriminators(match self.discriminators {
                DiscriminatorRule::ByCompiler => Discriminators::ByCompiler,
                DiscriminatorRule::LlvmProfgen => Discriminators::AllPacked,
            })
            .ignore_probes(self.use_dwarf_correlation)
            .ignore_stacks(self.ignore_stack_samples)
            .fill_zero_for_all_functions(self.fill_zero_for_all_funcs)
            .update_total_samples(self.update_total_samples)
            .mend(self.mend)
            .compress_recursion(limit(self.compress_recursion))
            .max_context_depth(limit(self.csprof_max_context_depth))
            .max_unsymbolized_context_depth(limit(self.csprof_max_unsymbolized_context_depth))
            .infer_missing_frames(self.infer_missing_frames)
            .max_search_depth(self.max_search_depth)
            .preinliner(self.csspgo_preinliner.then_some(inliner))
            .merge_cold_contexts(self.csprof_merge_cold_context)
            .cold_context_depth(self.csprof_max_cold_context_depth)
            .trim_cold(self.trim_cold_profile)
            .nest(self.gen_cs_nested_profile)
            .hot(self.thresholds.hot())
            .cold(self.thresholds.cold());
        match (self.format, self.populate_profile_symbol_list) {
            (Some(OutputFormat::Gcc), None) => options.for_gcc(),
            (Some(OutputFormat::Gcc), Some(_)) => options.for_gcc().symbol_list(false),
            (Some(OutputFormat::Text | OutputFormat::Binary), _) => options.symbol_list(false),
            (_, Some(is_wanted)) => options.symbol_list(is_wanted),
            (_, None) => options,
        }
    }

    pub(crate) fn format(&self, generated: &Generated) -> Format {
        let toolchain = Toolchain::of(generated);
        let needs_extbinary = self.use_md5
            || self.populate_profile_symbol_list == Some(true)
            || generated.profile.is_context_sensitive()
            || (generated.has_contexts && toolchain.compiler() == Compiler::Gcc);
        match self.format {
            Some(format) => format.for_toolchain(toolchain),
            None if needs_extbinary => Format::Extbinary,
            None => toolchain.format(),
        }
    }

    pub(crate) fn write_options(&self, format: Format) -> WriteOptions {
        WriteOptions::new(format)
            .md5_names(self.use_md5)
            .summary_by_context(self.thresholds.by_context())
    }

    pub(crate) fn open(&self, path: &Path) -> Result<Image, pgokit_binary::Error> {
        let mut image = map_binary(path)?;
        if let Some(file) = &self.debug_binary {
            pgokit_cli::guard_mapped(file);
            image.set_debug_file(file);
        }
        if let Some(file) = &self.dwp {
            pgokit_cli::guard_mapped(file);
            image.set_package(file);
        }
        for folder in &self.debug_file_directory {
            image.add_debug_folder(folder);
        }
        Ok(image)
    }

    pub(crate) fn parse<'a>(&self, path: &Path, images: &'a Images) -> Result<Binary<'a>> {
        let binary = self
            .open(path)
            .and_then(|image| Binary::parse(images.keep(image)));
        binary.map_err(|error| library_error(path, &error))
    }
}

#[allow(unsafe_code)]
pub(crate) fn map_binary(path: &Path) -> Result<Image, pgokit_binary::Error> {
    pgokit_cli::guard_mapped(path);
    // SAFETY: as for `pgokit_cli::map_input`.
    unsafe { Image::map(path) }
}
