//! The flags that `report` and `order` share.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgGroup, Args, ValueEnum};
use code_layout::{PageSize, Symbols};
use pgokit_cli::{ReportArgs, usage_error};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum SymbolsFormat {
    Tsv,
    Elf,
    LldMap,
    GnuMap,
    Crossgen2Map,
    Crossgen2Csv,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum CallsFormat {
    Lld,
    Callchain,
    Callgrind,
    Fdata,
    Folded,
    Sample,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Arch {
    X86,
    X64,
    Arm,
    Arm64,
}

#[derive(Debug, Args)]
#[command(about = None, long_about = None)]
#[command(group = ArgGroup::new("page"), group = ArgGroup::new("profile").required(true).multiple(true))]
pub(crate) struct Shared {
    /// The functions: the unstripped program or library, its link map, a crossgen2 map or a table
    #[arg(long, value_name = "FILE")]
    pub(crate) symbols: PathBuf,
    /// How it starts: the output of `codelayout trace`, or instrumentation profiles with temporal traces
    #[arg(long, value_name = "FILE", num_args = 1.., group = "profile")]
    pub(crate) trace: Vec<PathBuf>,
    /// The calls: a sample profile, callgrind output, BOLT fdata, folded stacks, call-chain JSON or an lld call graph
    #[arg(long, value_name = "FILE", group = "profile")]
    pub(crate) calls: Option<PathBuf>,
    /// Bytes in a page, a power of two; decimal or 0x hex [default: that of an ELF file's target]
    #[arg(long, value_name = "N", group = "page", value_parser = page_size)]
    page_size: Option<PageSize>,
    /// Use crossgen2's page: 4 KiB on x86 and arm, 64 KiB on x64 and arm64
    #[arg(long, group = "page", ignore_case = true)]
    arch: Option<Arch>,
    /// The format of --symbols [default: by its content, else tsv]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    pub(crate) symbols_format: Option<SymbolsFormat>,
    /// The format of --calls [default: by its content, else lld]
    #[arg(long, value_name = "FORMAT", ignore_case = true, requires = "calls")]
    pub(crate) calls_format: Option<CallsFormat>,
    /// Write the calls as the JSON of crossgen2's --callchain-profile
    #[arg(long, value_name = "FILE", requires = "calls")]
    pub(crate) callchain: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) reports: ReportArgs,
}

impl Shared {
    /// Whether the command stands in for crossgen2, whose page sizes go by architecture.
    pub(crate) fn mirrors_crossgen2(&self) -> bool {
        self.arch.is_some()
    }

    pub(crate) fn page_size(&self, symbols: &Symbols) -> Result<PageSize> {
        let of_arch = self.arch.map(|arch| match arch {
            Arch::X64 | Arch::Arm64 => PageSize::LARGE,
            Arch::X86 | Arch::Arm => PageSize::SMALL,
        });
        let known = self.page_size.or(of_arch).or(symbols.page_size());
        known.ok_or_else(|| {
            usage_error(format!(
                "{} does not name its target; give --page-size or --arch, or the program itself as --symbols",
                self.symbols.display()
            ))
        })
    }

    /// The traces and the calls.
    pub(crate) fn profiles(&self) -> impl Iterator<Item = &Path> {
        self.trace.iter().chain(&self.calls).map(PathBuf::as_path)
    }
}

pub(crate) fn number(text: &str) -> Result<u64, String> {
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let parsed = hex.map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16));
    parsed.map_err(|_| "expected a decimal or 0x number of at most 64 bits".to_owned())
}

fn page_size(text: &str) -> Result<PageSize, String> {
    PageSize::new(number(text)?).ok_or_else(|| "expected a power of two".to_owned())
}
