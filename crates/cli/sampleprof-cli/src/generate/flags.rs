//! The flags that shape a profile, under llvm-profgen's names. `gen` and `record` share them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::BoolishValueParser;
use pgokit_binary::{Binary, Compiler, Image, Images};
use pgokit_cli::{OutputGuard, library_error, usage_error};
use sample_profgen::{Discriminators, Generated, Options, Toolchain};
use sample_profile::{Format, WriteOptions};

use super::context_flags::{CONTEXTS, ContextFlags};
use crate::thresholds::ThresholdArgs;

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
    #[command(flatten)]
    pub(crate) contexts: Option<ContextFlags>,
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
        let options = (self.contexts.as_ref())
            .map_or_else(Options::new, ContextFlags::options)
            .discriminators(match self.discriminators {
                DiscriminatorRule::ByCompiler => Discriminators::ByCompiler,
                DiscriminatorRule::LlvmProfgen => Discriminators::AllPacked,
            })
            .ignore_probes(self.use_dwarf_correlation)
            .ignore_stacks(self.ignore_stack_samples)
            .fill_zero_for_all_functions(self.fill_zero_for_all_funcs)
            .update_total_samples(self.update_total_samples)
            .mend(self.mend)
            .trim_cold(self.trim_cold_profile)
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
