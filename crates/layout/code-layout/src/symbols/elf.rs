//! The defined `STT_FUNC` entries of `.symtab`.

use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};

use super::{Section, alignment_of};
use crate::{Error, MAX_ITEMS, Symbols, limits};

/// Entries may share the bytes of their names, so a forged table could name more than any memory holds.
const MAX_NAME_BYTES_PER_FILE_BYTE: usize = 8;

pub(super) fn read(bytes: &[u8]) -> Result<Symbols, Error> {
    let damaged = |error: object::Error| Error::malformed(format!("not a whole ELF file: {error}"));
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
    let text = elf.section_by_name(".text");
    // The lowest bit of an Arm function's address only marks Thumb code.
    let address_bits = if elf.architecture() == object::Architecture::Arm {
        !1
    } else {
        !0
    };
    let (mut functions, mut file) = (Vec::new(), 0);
    let mut budget = bytes.len().saturating_mul(MAX_NAME_BYTES_PER_FILE_BYTE);
    for symbol in elf.symbols() {
        file += u32::from(symbol.kind() == SymbolKind::File);
        if symbol.kind() == SymbolKind::Text && symbol.section_index().is_some() {
            let name = symbol.name_bytes().map_err(damaged)?;
            budget = budget.checked_sub(name.len()).ok_or_else(|| {
                Error::malformed(format!("the names are past the limit of {MAX_NAME_BYTES_PER_FILE_BYTE} times the file's size"))
            })?;
            let fixed = text
                .as_ref()
                .is_some_and(|text| symbol.section_index() != Some(text.index()));
            if !name.is_empty() {
                limits::check(functions.len() + 1, "functions", MAX_ITEMS)?;
                functions.push((
                    symbol.address() & address_bits,
                    symbol.size(),
                    name,
                    if symbol.is_local() { file } else { 0 },
                    fixed,
                ));
            }
        }
    }
    functions.sort_by_key(|function| function.0);
    let mut symbols = Symbols {
        base: text.map(|text| text.address()),
        alignments_guessed: true,
        ..Symbols::default()
    };
    let mut groups = functions.chunk_by(|a, b| a.0 == b.0).peekable();
    while let Some(aliases) = groups.next() {
        let (address, _, _, file, fixed) = aliases[0];
        let mut size = aliases.iter().map(|alias| alias.1).max().unwrap_or(0);
        if size == 0 {
            // Start-up code states no size, but takes room all the same.
            size = groups
                .peek()
                .filter(|next| !next[0].4)
                .map_or(0, |next| next[0].0 - address);
        }
        symbols.push_section(Section {
            name: None,
            address,
            size,
            align: alignment_of(address),
            file,
            fixed,
        })?;
        aliases
            .iter()
            .try_for_each(|alias| symbols.push_symbol(alias.2, address, alias.1))?;
    }
    Ok(symbols)
}
