//! lld's `-Map`: four numbers, then a name whose indent says whether it is an output section (0),
//! an input section (8) or a symbol (16).

use std::io::Read;

use bstr::Finder;

use super::{Section, file_id};
use crate::text::{for_each_line, in_radix, leading_hex, quoted, words};
use crate::{Error, Symbols};

pub(super) fn is_header(line: &[u8]) -> bool {
    words(line)
        .take(4)
        .eq([&b"VMA"[..], b"LMA", b"Size", b"Align"])
}

/// Address, size and alignment, the count of blanks after them, and the name.
fn columns(mut line: &[u8]) -> Option<([u64; 3], usize, &[u8])> {
    let mut column = |radix| {
        let (digits, rest) = leading_hex(line.trim_ascii_start());
        line = rest;
        in_radix(digits, radix)
    };
    let [address, _, size, align] = [column(16)?, column(16)?, column(16)?, column(10)?];
    let name = line.trim_ascii_start();
    Some(([address, size, align], line.len() - name.len(), name))
}

/// Arm's marks of code and data, and assembler labels: every section has the same ones.
fn is_marker(name: &[u8]) -> bool {
    matches!(
        name,
        [] | [b'$', b'a' | b'd' | b't']
            | [b'$', b'a' | b'd' | b't', b'.', ..]
            | [b'$', b'x', ..]
            | [b'.', b'L', ..]
    )
}

pub(super) fn read(reader: impl Read) -> Result<Symbols, Error> {
    let mut symbols = Symbols::default();
    let before_section = Finder::new(":(");
    let (mut started, mut in_text, mut fixed) = (false, false, false);
    for_each_line(reader, |line| {
        let Some(([address, size, align], blanks, name)) = columns(line) else {
            if is_header(line) {
                started = true;
                return Ok(());
            }
            // With --cref a table of another shape follows.
            started &= line != b"Cross Reference Table";
            if started {
                return Err(Error::malformed(format!(
                    "expected the columns VMA, LMA, Size and Align, found {}",
                    quoted(line)
                )));
            }
            return Ok(());
        };
        match blanks {
            1..=8 => {
                (in_text, fixed) = (name.starts_with(b".text"), name != b".text");
                if !fixed {
                    symbols.base.get_or_insert(address);
                }
            }
            9..=16 if in_text => {
                // Anything else at this depth is an assignment of a linker script.
                if let Some((file, section)) = name.strip_suffix(b")").and_then(|name| {
                    before_section
                        .find(name)
                        .map(|at| (&name[..at], &name[at + 2..]))
                }) {
                    let (name, file) = (Some(section.into()), file_id(file));
                    symbols.push_section(Section {
                        name,
                        address,
                        size,
                        align: align.max(1),
                        file,
                        fixed,
                    })?;
                }
            }
            17.. if in_text && !is_marker(name) => {
                let is_thumb = address & 1 == 1
                    && symbols
                        .sections
                        .last()
                        .is_some_and(|s| s.address == address - 1 && s.size == size);
                symbols.push_symbol(name, address - u64::from(is_thumb), size)?;
            }
            _ => {}
        }
        Ok(())
    })?;
    if symbols.sections.is_empty() {
        return Err(Error::malformed(
            "found no .text section of an lld link map",
        ));
    }
    Ok(symbols)
}
