//! The functions of a program, and the sections in which a linker moves them.

mod crossgen2;
mod elf;
mod gnu_map;
mod lld_map;
mod tsv;

use std::hash::BuildHasher;
use std::io::Read;

use bstr::ByteSlice;

use crate::limits::{self, NameBytes};
use crate::text::{content_lines, quoted};
use crate::{Error, ErrorKind, MAX_ITEMS};

/// A file format that lists functions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SymbolsFormat {
    /// Lines of name, size, alignment and address, with tabs between.
    Tsv,
    /// The symbol table of an executable or shared library.
    Elf,
    /// What lld writes for `-Map`.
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

/// A function.
#[derive(Debug, Clone)]
pub struct Symbol {
    /// The name, then the mangled one where a map shows it demangled.
    names: Box<[u8]>,
    name_length: u32,
    address: u64,
    size: u64,
    pub(crate) section: u32,
}

impl Symbol {
    /// The name as the input has it.
    pub fn name(&self) -> &[u8] {
        &self.names[..self.name_length as usize]
    }

    /// The name by which a linker knows it.
    pub fn link_name(&self) -> &[u8] {
        match self.names.split_at(self.name_length as usize) {
            (name, []) | (_, name) => name,
        }
    }

    /// Where the input has it.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }
}

/// The smallest piece of code that a linker moves.
#[derive(Debug, Clone, Default)]
pub(crate) struct Section {
    /// Known only from a link map.
    pub(crate) name: Option<Box<[u8]>>,
    pub(crate) address: u64,
    pub(crate) size: u64,
    pub(crate) align: u64,
    /// Equal for the sections of one object file; 0 if unknown.
    pub(crate) file: u32,
    /// Outside the main text section, so no order moves it.
    pub(crate) fixed: bool,
}

/// The functions of one program, in input order.
#[derive(Debug, Clone, Default)]
pub struct Symbols {
    list: Vec<Symbol>,
    pub(crate) sections: Vec<Section>,
    base: Option<u64>,
    name_bytes: NameBytes,
    alignments_guessed: bool,
    pub(crate) from_crossgen2: bool,
}

impl Symbols {
    /// Reads a file. For a large ELF file, mapping it for [`Symbols::from_elf`] takes less memory.
    pub fn read(mut reader: impl Read, format: SymbolsFormat) -> Result<Self, Error> {
        match format {
            SymbolsFormat::Tsv => tsv::read(reader),
            SymbolsFormat::LldMap => lld_map::read(reader),
            SymbolsFormat::GnuMap => gnu_map::read(reader),
            SymbolsFormat::Crossgen2Map => crossgen2::read_map(reader),
            SymbolsFormat::Crossgen2Csv => crossgen2::read_csv(reader),
            SymbolsFormat::Elf => {
                let mut bytes = Vec::new();
                reader.read_to_end(&mut bytes)?;
                Self::from_elf(&bytes)
            }
        }
    }

    /// Takes the defined functions of an ELF file's symbol table.
    pub fn from_elf(bytes: &[u8]) -> Result<Self, Error> {
        elf::read(bytes)
    }

    /// Adds a function that has a section of its own.
    pub fn push(&mut self, name: &[u8], size: u64, align: u64, address: u64) -> Result<(), Error> {
        self.push_section(Section {
            address,
            size,
            align,
            ..Section::default()
        })?;
        self.push_symbol(name, address, size)
    }

    /// All functions. Other types refer to one by its index here.
    pub fn list(&self) -> &[Symbol] {
        &self.list
    }

    /// Where the main text section starts, if the input says.
    pub fn base(&self) -> Option<u64> {
        self.base
    }

    /// Whether the input lacks alignments, so that they were inferred from addresses.
    pub fn alignments_guessed(&self) -> bool {
        self.alignments_guessed
    }

    /// Whether the input names the sections, as an order for gold needs.
    pub(crate) fn has_section_names(&self) -> bool {
        self.sections.iter().all(|section| section.name.is_some())
    }

    /// Whether the function is demangled and its mangled name could not be recovered.
    pub fn lacks_link_name(&self, symbol: usize) -> bool {
        let symbol = &self.list[symbol];
        self.sections[symbol.section as usize].name.is_some() && is_demangled(symbol.link_name())
    }

    /// For each function, whether its section holds another one that is not its alias.
    pub fn shares_section(&self) -> Vec<bool> {
        let groups = self.list.chunk_by(|a, b| a.section == b.section);
        groups
            .flat_map(|group| {
                std::iter::repeat_n(
                    group.iter().any(|s| s.address != group[0].address),
                    group.len(),
                )
            })
            .collect()
    }

    fn push_section(&mut self, section: Section) -> Result<(), Error> {
        if !section.align.is_power_of_two() {
            return Err(Error::malformed(format!(
                "the alignment {} is not a power of two",
                section.align
            )));
        }
        check_end(section.address, section.size)?;
        limits::check(self.sections.len() + 1, "sections", MAX_ITEMS)?;
        self.name_bytes
            .add(section.name.as_deref().unwrap_or_default())?;
        self.sections.push(section);
        Ok(())
    }

    /// Adds a function to the last section.
    fn push_symbol(&mut self, name: &[u8], address: u64, size: u64) -> Result<(), Error> {
        check_end(address, size)?;
        if name.is_empty() || name.find_byte(b'\n').is_some() {
            return Err(Error::malformed(
                "a function's name is empty or has a line break",
            ));
        }
        limits::check(self.list.len() + 1, "functions", MAX_ITEMS)?;
        let Some(section) = self
            .sections
            .last()
            .filter(|section| address >= section.address)
        else {
            return Err(Error::malformed(format!(
                "{} lies in no section",
                quoted(name)
            )));
        };
        let own = section
            .name
            .as_deref()
            .and_then(function_of_section)
            .filter(|_| address == section.address);
        let mangled = own.filter(|&own| {
            own != name && (own.starts_with(b"_Z") || own.starts_with(b"_R")) && is_demangled(name)
        });
        let names = [name, mangled.unwrap_or_default()].concat();
        self.name_bytes.add(&names)?;
        self.list.push(Symbol {
            names: names.into(),
            name_length: name.len() as u32,
            address,
            size,
            section: self.sections.len() as u32 - 1,
        });
        Ok(())
    }
}

fn check_end(address: u64, size: u64) -> Result<(), Error> {
    address
        .checked_add(size.saturating_sub(1))
        .map(drop)
        .ok_or_else(|| ErrorKind::Overflow("the address of the last byte").into())
}

fn is_demangled(name: &[u8]) -> bool {
    name.trim_ascii().find_byteset(b"( \t").is_some() || name.contains_str("::")
}

/// The function that `-ffunction-sections` named this section after.
fn function_of_section(section: &[u8]) -> Option<&[u8]> {
    let name = section.strip_prefix(b".text.")?;
    let kind = ["hot", "unlikely", "startup", "exit"]
        .iter()
        .find_map(|kind| match name.strip_prefix(kind.as_bytes())? {
            [] => Some(&[][..]),
            [b'.', rest @ ..] => Some(rest),
            _ => None,
        });
    Some(kind.unwrap_or(name)).filter(|name| !name.is_empty())
}

/// The largest power of two, up to the usual 16, that divides `address`.
fn alignment_of(address: u64) -> u64 {
    1 << address.trailing_zeros().min(4)
}

/// The [`Section::file`] of an object file. A hash serves, since it only breaks ties among namesakes.
fn file_id(name: &[u8]) -> u32 {
    (foldhash::quality::FixedState::default().hash_one(name) as u32).max(1)
}
