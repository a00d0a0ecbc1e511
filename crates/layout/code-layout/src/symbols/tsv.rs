//! `name<TAB>size<TAB>alignment<TAB>address`.

use std::io::Read;

use crate::index::Index;
use crate::text::{exactly, for_each_line, is_comment, number, quoted, split};
use crate::{Error, Symbols};

/// A cell without the blanks and quotes that a spreadsheet puts around it.
fn unquoted(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] | inner => inner,
    }
}

pub(super) fn read(reader: impl Read) -> Result<Symbols, Error> {
    let mut symbols = Symbols::default();
    let mut seen = Index::<u32>::default();
    for_each_line(reader, |line| {
        if is_comment(line) {
            return Ok(());
        }
        let Some([name, size, align, address]) = exactly(split(line, b'\t').map(unquoted)) else {
            return Err(Error::malformed(format!(
                "expected name, size, alignment and address with tabs between, found {}",
                quoted(line)
            )));
        };
        let hash = seen.hash(name);
        seen.prefetch(hash);
        symbols.push(
            name,
            number(size, "size")?,
            number(align, "alignment")?,
            number(address, "address")?,
        )?;
        if seen
            .candidates(hash)
            .any(|at| symbols.list[at as usize].name() == name)
        {
            return Err(Error::malformed(format!(
                "the name {} is repeated",
                quoted(name)
            )));
        }
        seen.insert(hash, symbols.list.len() as u32 - 1);
        Ok(())
    })?;
    Ok(symbols)
}
