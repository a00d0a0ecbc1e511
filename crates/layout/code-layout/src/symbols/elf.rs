//! The defined `STT_FUNC` entries of `.symtab`.

use object::{
    Architecture, Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind,
};

use super::section_names::MAIN_TEXT;
use super::table::{Section, Symbols, alignment_of};
use crate::error::Error;
use crate::limits::{self, Limits};
use crate::page::PageSize;

/// Entries may share the bytes of their names, so a forged table could name more than any memory holds.
const MAX_NAME_BYTES_PER_FILE_BYTE: usize = 8;

struct Entry<'d> {
    name: &'d [u8],
    address: u64,
    size: u64,
    /// As [`Section::file`]. Local symbols follow their file's `STT_FILE` entry.
    file: u32,
    is_outside_text: bool,
}

fn damaged(error: object::Error) -> Error {
    Error::malformed(format!("not a whole ELF file: {error}"))
}

pub(super) fn read(bytes: &[u8], limits: &Limits) -> Result<Symbols, Error> {
    let elf = object::File::parse(bytes).map_err(damaged)?;
    if elf.kind() == ObjectKind::Relocatable {
        return Err(Error::malformed(
            "this object file has no addresses yet; give the linked program or its link map",
        ));
    }
    if elf.symbol_table().is_none() {
        return Err(Error::malformed(
            "there is no symbol table; give the unstripped program or its link map",
        ));
    }
    let mut symbols = Symbols::with_limits(limits);
    symbols.base = main_text(&elf).map(|text| text.address()).min();
    symbols.alignments_guessed = true;
    symbols.page_size = Some(page_size(&elf));
    let entries = function_entries(&elf, bytes.len(), limits)?;
    let mut groups = entries.chunk_by(|a, b| a.address == b.address).peekable();
    while let Some(aliases) = groups.next() {
        let first = &aliases[0];
        let mut size = aliases.iter().map(|alias| alias.size).max().unwrap_or(0);
        // Start-up code states no size, but takes room all the same.
        if size == 0
            && let Some([next, ..]) = groups.peek()
            && !next.is_outside_text
        {
            size = next.address - first.address;
        }
        symbols.push_section(Section {
            name: None,
            address: first.address,
            size,
            align: alignment_of(first.address),
            file: first.file,
            fixed: first.is_outside_text,
        })?;
        for alias in aliases {
            symbols.push_symbol(alias.name, alias.address, alias.size)?;
        }
    }
    Ok(symbols)
}

fn main_text<'d, 'f>(elf: &'f object::File<'d>) -> impl Iterator<Item = object::Section<'d, 'f>> {
    MAIN_TEXT
        .iter()
        .filter_map(|name| elf.section_by_name(name))
}

/// The page of the usual kernel for the file's processor.
fn page_size(elf: &object::File<'_>) -> PageSize {
    // An arm64 kernel has one of three sizes. Android and Apple's machines use the middle one,
    // which a program supports if its segments are aligned for it.
    let fits_medium_pages = elf
        .segments()
        .all(|segment| segment.align() >= PageSize::MEDIUM.bytes());
    match elf.architecture() {
        Architecture::Aarch64 if fits_medium_pages => PageSize::MEDIUM,
        Architecture::LoongArch64 => PageSize::MEDIUM,
        Architecture::PowerPc64 => PageSize::LARGE,
        _ => PageSize::SMALL,
    }
}

/// The named functions, by address.
fn function_entries<'d>(
    elf: &object::File<'d>,
    file_size: usize,
    limits: &Limits,
) -> Result<Vec<Entry<'d>>, Error> {
    let text: Vec<_> = main_text(elf).map(|text| text.index()).collect();
    // The lowest bit of an Arm function's address only marks Thumb code.
    let thumb_bit = u64::from(elf.architecture() == Architecture::Arm);
    let mut entries = Vec::new();
    let mut file = 0;
    let mut name_bytes = 0;
    for symbol in elf.symbols() {
        file += u32::from(symbol.kind() == SymbolKind::File);
        if symbol.kind() != SymbolKind::Text || symbol.section_index().is_none() {
            continue;
        }
        let name = symbol.name_bytes().map_err(damaged)?;
        name_bytes += name.len();
        if name_bytes > file_size.saturating_mul(MAX_NAME_BYTES_PER_FILE_BYTE) {
            return Err(Error::malformed(format!(
                "the names are past the limit of {MAX_NAME_BYTES_PER_FILE_BYTE} times the file's size"
            )));
        }
        if name.is_empty() {
            continue;
        }
        limits::check(entries.len() + 1, "functions", limits.items)?;
        entries.push(Entry {
            name,
            address: symbol.address() & !thumb_bit,
            size: symbol.size(),
            file: if symbol.is_local() { file } else { 0 },
            is_outside_text: !text.is_empty()
                && !text
                    .iter()
                    .any(|&index| symbol.section_index() == Some(index)),
        });
    }
    entries.sort_by_key(|entry| entry.address);
    Ok(entries)
}
