//! `name<TAB>size<TAB>alignment<TAB>address`.

use std::io::Read;

use crate::text::{exactly, for_each_line, is_comment, number, quoted};
use crate::{Error, Symbols};

/// A cell without the blanks and quotes that a spreadsheet puts around it.
fn unquoted(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] | inner => inner,
    }
}

pub(super) fn read(reader: impl Read) -> Result<Symbols, Error> {
    let mut symbols = Symbols::default();
    let mut seen = foldhash::HashSet::<Box<[u8]>>::default();
    for_each_line(reader, |line| {
        if is_comment(line) {
            return Ok(());
        }
        let Some([name, size, align, address]) =
            exactly(line.split(|&byte| byte == b'\t').map(unquoted))
        else {
            return Err(Error::malformed(format!(
                "expected name, size, alignment and address with tabs between, found {}",
                quoted(line)
            )));
        };
        symbols.push(
            name,
            number(size, "size")?,
            number(align, "alignment")?,
            number(address, "address")?,
        )?;
        if !seen.insert(name.into()) {
            return Err(Error::malformed(format!(
                "the name {} is repeated",
                quoted(name)
            )));
        }
        Ok(())
    })?;
    Ok(symbols)
}
