//! `name<TAB>size<TAB>alignment<TAB>address`.

use std::io::Read;

use super::table::{Function, Symbols};
use crate::error::Error;
use crate::index::Index;
use crate::limits::Limits;
use crate::text::{exactly, for_each_line, is_comment, number, quoted, split};

/// A cell without the blanks and quotes that a spreadsheet puts around it.
fn unquoted(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] | inner => inner,
    }
}

pub(super) fn read(reader: impl Read, limits: &Limits) -> Result<Symbols, Error> {
    let mut symbols = Symbols::with_limits(limits);
    let mut seen = Index::<u32>::default();
    for_each_line(reader, limits, |line| {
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
        let function = Function::new(name)
            .size(number(size, "size")?)
            .align(number(align, "alignment")?)
            .address(number(address, "address")?);
        let id = symbols.push(function)?;
        if seen
            .candidates(hash)
            .any(|at| symbols.list()[at as usize].name() == name)
        {
            return Err(Error::malformed(format!(
                "the name {} is repeated",
                quoted(name)
            )));
        }
        seen.insert(hash, id.0);
        Ok(())
    })?;
    Ok(symbols)
}
