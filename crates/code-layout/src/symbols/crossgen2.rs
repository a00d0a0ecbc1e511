//! crossgen2's two maps. Both list every node of the image; the methods are those of one type.

use std::io::Read;

use bstr::ByteSlice;

use super::alignment_of;
use crate::text::{exactly, for_each_line, number, quoted};
use crate::{Error, Symbols};

const METHOD: &[u8] = b"MethodWithGCInfo";

fn empty() -> Symbols {
    Symbols {
        alignments_guessed: true,
        from_crossgen2: true,
        ..Symbols::default()
    }
}

fn push(symbols: &mut Symbols, name: &[u8], rva: &[u8], length: &[u8]) -> Result<(), Error> {
    let address = number(rva, "RVA")?;
    symbols.push(
        name.trim_ascii(),
        number(length, "length")?,
        alignment_of(address),
        address,
    )
}

pub(super) fn is_csv_header(line: &[u8]) -> bool {
    let line = line.replace("\"", "").to_ascii_lowercase();
    line.starts_with(b"rva") && line.get(4..10) == Some(b"length")
}

pub(super) fn read_csv(reader: impl Read) -> Result<Symbols, Error> {
    let (mut symbols, mut separator) = (empty(), None);
    for_each_line(reader, |line| {
        // A spreadsheet may have saved it with quotes or another separator. Names hold no quotes.
        let line = line.replace("\"", "");
        let Some(separator) = separator else {
            separator = line.get(3).copied().filter(|_| is_csv_header(&line));
            return Ok(());
        };
        if line.iter().all(|&byte| byte == separator) {
            return Ok(());
        }
        // A name may hold commas, so the type is cut from the right.
        let cells = exactly(line.splitn(5, |&byte| byte == separator));
        let cells = cells.and_then(|[rva, length, _, _, rest]| {
            Some((rva, length, rest.rsplit_once_str(&[separator])?))
        });
        match cells {
            Some((rva, length, (name, kind))) if kind.trim_ascii() == METHOD => {
                push(&mut symbols, name, rva, length)
            }
            Some((rva, ..)) => number(rva, "RVA").map(drop),
            None => Err(Error::malformed(format!(
                "expected six columns, found {}",
                quoted(&line)
            ))),
        }
    })?;
    separator.map(|_| symbols).ok_or_else(|| {
        Error::malformed("the header Rva,Length,Relocs,Section,Symbol,Node Type is missing")
    })
}

pub(super) fn read_map(reader: impl Read) -> Result<Symbols, Error> {
    let (mut symbols, mut in_table) = (empty(), false);
    for_each_line(reader, |line| {
        let line = line.trim_ascii();
        in_table |= line == b"Node & Symbol Map";
        if !in_table || !line.starts_with(b"0x") {
            return Ok(());
        }
        let Some([rva, length, _, _, node]) = exactly(line.splitn(5, |&byte| byte == b'|')) else {
            return Err(Error::malformed(format!(
                "expected five columns, found {}",
                quoted(line)
            )));
        };
        match node
            .strip_suffix(b")")
            .and_then(|node| node.strip_suffix(METHOD)?.strip_suffix(b"("))
        {
            Some(name) => push(&mut symbols, name, rva, length),
            None => Ok(()),
        }
    })?;
    in_table
        .then_some(symbols)
        .ok_or_else(|| Error::malformed("the table Node & Symbol Map is missing"))
}
