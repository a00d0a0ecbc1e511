//! lld's `-Map`: four numbers, then a name whose indent says whether it is an output section (0),
//! an input section (8) or a symbol (16).

use std::io::Read;

use bstr::ByteSlice;
use nom::character::complete::{hex_digit1, space0, space1, u64 as decimal};
use nom::combinator::map_opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::{Files, Section};
use crate::text::{for_each_line, in_radix, quoted, words};
use crate::{Error, Symbols};

pub(super) fn is_header(line: &[u8]) -> bool {
    words(line)
        .take(4)
        .eq([&b"VMA"[..], b"LMA", b"Size", b"Align"])
}

/// Address, size, alignment and the blanks before the name.
fn columns(line: &[u8]) -> IResult<&[u8], (u64, u64, u64, usize), ()> {
    let hex = || preceded(space0, map_opt(hex_digit1, |digits| in_radix(digits, 16)));
    let (name, (address, _, size, align, blanks)) =
        (hex(), hex(), hex(), preceded(space1, decimal), space0).parse(line)?;
    Ok((name, (address, size, align, blanks.len())))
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
    let (mut symbols, mut files) = (Symbols::default(), Files::default());
    let (mut started, mut in_text, mut fixed) = (false, false, false);
    for_each_line(reader, |line| {
        if is_header(line) {
            started = true;
            return Ok(());
        }
        let Ok((name, (address, size, align, blanks))) = columns(line) else {
            let cause = format!(
                "expected the columns VMA, LMA, Size and Align, found {}",
                quoted(line)
            );
            // With --cref a table of another shape follows.
            started &= line != b"Cross Reference Table";
            return if started {
                Err(Error::malformed(cause))
            } else {
                Ok(())
            };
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
                if let Some((file, section)) = name
                    .strip_suffix(b")")
                    .and_then(|name| name.split_once_str(":("))
                {
                    let (name, file) = (Some(section.into()), files.id(file));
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
                        .is_some_and(|s| s.address + 1 == address && s.size == size);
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
