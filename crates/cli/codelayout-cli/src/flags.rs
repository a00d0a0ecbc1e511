//! The flags that `report` and `order` share.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use code_layout::PageSize;
use pgokit_cli::ReportArgs;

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
#[command(about = None, long_about = None, group = ArgGroup::new("page").required(true))]
pub(crate) struct Shared {
    /// The functions: a link map, an ELF file, a crossgen2 map or a table
    #[arg(long, value_name = "FILE")]
    pub(crate) symbols: PathBuf,
    /// The calls: a sample profile, callgrind output, BOLT fdata, folded stacks, call-chain JSON or an lld call graph
    #[arg(long, value_name = "FILE")]
    pub(crate) calls: PathBuf,
    /// Bytes in a page, a power of two; decimal or 0x hex
    #[arg(long, value_name = "N", group = "page", value_parser = page_size)]
    page_size: Option<PageSize>,
    /// Use crossgen2's page: 4 KiB on x86 and arm, 64 KiB on x64 and arm64
    #[arg(long, group = "page", ignore_case = true)]
    arch: Option<Arch>,
    /// The format of --symbols [default: by its content, else tsv]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    pub(crate) symbols_format: Option<SymbolsFormat>,
    /// The format of --calls [default: by its content, else lld]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    pub(crate) calls_format: Option<CallsFormat>,
    /// Write the calls as the JSON of crossgen2's --callchain-profile
    #[arg(long, value_name = "FILE")]
    pub(crate) callchain: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) reports: ReportArgs,
}

impl Shared {
    /// Whether the command stands in for crossgen2, whose page sizes go by architecture.
    pub(crate) fn mirrors_crossgen2(&self) -> bool {
        self.arch.is_some()
    }

    pub(crate) fn page_size(&self) -> PageSize {
        self.page_size.unwrap_or(match self.arch {
            Some(Arch::X64 | Arch::Arm64) => PageSize::LARGE,
            _ => PageSize::SMALL,
        })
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
