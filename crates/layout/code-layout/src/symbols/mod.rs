//! Reading the functions of a program from link maps, ELF files and tables.

mod crossgen2;
mod elf;
mod gnu_map;
mod lld_map;
mod section_names;
mod table;
mod tsv;

use std::io::Read;

pub use self::table::{Function, Symbol, SymbolId, Symbols};
use crate::error::Error;
use crate::limits::Limits;
use crate::text::content_lines;

/// A file format that lists functions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SymbolsFormat {
    /// Lines of name, size, alignment and address, with tabs between.
    Tsv,
    /// The symbol table of an executable or shared library.
    Elf,
    /// What lld and mold write for `-Map`.
    LldMap,
    /// What gold and GNU ld write for `-Map`.
    GnuMap,
    /// crossgen2's `.map`.
    Crossgen2Map,
    /// crossgen2's `.map.csv`.
    Crossgen2Csv,
}

impl SymbolsFormat {
    /// The format whose signature is in `head`, the decoded start of a file; else [`Self::Tsv`].
    pub fn detect(head: &[u8]) -> Self {
        if head.starts_with(b"\x7fELF") {
            return Self::Elf;
        }
        let signature = |line: &[u8]| match line {
            _ if lld_map::is_header(line) => Some(Self::LldMap),
            _ if crossgen2::is_csv_header(line) => Some(Self::Crossgen2Csv),
            b"Section Map" | b"Node & Symbol Map" | b"Node Type Statistics" | b"Summary Info" => {
                Some(Self::Crossgen2Map)
            }
            _ if gnu_map::is_title(line) => Some(Self::GnuMap),
            _ => None,
        };
        content_lines(head).find_map(signature).unwrap_or(Self::Tsv)
    }
}

impl Symbols {
    /// Reads a file. For a large ELF file, mapping it for [`Symbols::from_elf`] takes less memory.
    pub fn read(reader: impl Read, format: SymbolsFormat) -> Result<Self, Error> {
        Self::read_with(reader, format, &Limits::default())
    }

    /// Like [`read`](Self::read), with other limits.
    pub fn read_with(
        mut reader: impl Read,
        format: SymbolsFormat,
        limits: &Limits,
    ) -> Result<Self, Error> {
        match format {
            SymbolsFormat::Tsv => tsv::read(reader, limits),
            SymbolsFormat::LldMap => lld_map::read(reader, limits),
            SymbolsFormat::GnuMap => gnu_map::read(reader, limits),
            SymbolsFormat::Crossgen2Map => crossgen2::read_map(reader, limits),
            SymbolsFormat::Crossgen2Csv => crossgen2::read_csv(reader, limits),
            SymbolsFormat::Elf => {
                let mut bytes = Vec::new();
                reader.read_to_end(&mut bytes)?;
                elf::read(&bytes, limits)
            }
        }
    }

    /// Takes the defined functions of an ELF file's symbol table.
    pub fn from_elf(bytes: &[u8]) -> Result<Self, Error> {
        elf::read(bytes, &Limits::default())
    }
}
