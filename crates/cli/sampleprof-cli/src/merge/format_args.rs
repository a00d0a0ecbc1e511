//! The flags of `merge` that choose the output's format.

use std::path::PathBuf;

use anyhow::Result;
use pgokit_cli::warn;
use sample_profile::{Format, GccVersion, WriteOptions};

use crate::refused::refuse_if;

const FORMATS: [&str; 5] = ["extbinary", "binary", "text", "gcc", "for_gcc"];

#[derive(Clone, Copy, clap::ValueEnum)]
enum Version {
    /// `407*`, which clang and llvm-profdata read
    Legacy,
    #[value(name = "1")]
    One,
    #[value(name = "2")]
    Two,
    #[value(name = "3")]
    Three,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Output format")]
pub(super) struct FormatArgs {
    /// LLVM's extensible binary format (the default, unless the inputs are GCC's)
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
    /// AutoFDO for the -fauto-profile of GCC 12, or of the version after `=`
    #[arg(long, visible_alias = "gcc12", value_name = "MAJOR", overrides_with_all = FORMATS)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "12")]
    for_gcc: Option<u32>,
    /// The version that --gcc writes [default: that of the inputs, or legacy]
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
    /// `input` is the AutoFDO version of the first input. A merge of files that only GCC reads is
    /// one that the same GCC reads, unless another format is asked for.
    pub(super) fn format(&self, input: Option<GccVersion>) -> Format {
        let input = input.filter(|&version| version != GccVersion::Legacy);
        if self.binary {
            Format::Binary
        } else if self.text {
            Format::Text
        } else if self.gcc {
            Format::Gcc(match self.gcc_version {
                None => input.unwrap_or(GccVersion::Legacy),
                Some(Version::Legacy) => GccVersion::Legacy,
                Some(Version::One) => GccVersion::V1,
                Some(Version::Two) => GccVersion::V2,
                Some(Version::Three) => GccVersion::V3,
            })
        } else if let Some(major) = self.for_gcc {
            Format::ForGcc(major)
        } else {
            input
                .filter(|_| !self.extbinary)
                .map_or(Format::Extbinary, Format::Gcc)
        }
    }

    pub(super) fn options(&self, input: Option<GccVersion>) -> Result<WriteOptions> {
        refuse_if(
            self.gcc_version.is_some() && !self.gcc,
            "gcc-version",
            "--gcc",
        )?;
        let format = self.format(input);
        // llvm-profdata accepts these with any format, and so scripts pass them.
        for (is_given, flag) in [
            (self.use_md5, "use-md5"),
            (self.compress_all_sections, "compress-all-sections"),
            (self.split_layout && format != Format::Text, "split-layout"),
            (self.gen_partial_profile, "gen-partial-profile"),
            (
                self.extbinary_write_vtable_type_prof,
                "extbinary-write-vtable-type-prof",
            ),
        ] {
            if is_given && format != Format::Extbinary {
                warn(format_args!("--{flag} is ignored: it needs --extbinary"));
            }
        }
        Ok(WriteOptions::new(format)
            .md5_names(self.use_md5)
            .compress(self.compress_all_sections)
            .split_layout(self.split_layout)
            .partial(self.gen_partial_profile)
            .vtables(self.extbinary_write_vtable_type_prof))
    }
}
