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

/// The separator of a header line, and how many columns follow the name.
fn csv_header(line: &[u8]) -> Option<(u8, usize)> {
    let line = line.replace("\"", "").replace(" ", "").to_ascii_lowercase();
    let (&separator, rest) = line.strip_prefix(b"rva")?.split_first()?;
    let columns = line.split(|&byte| byte == separator).count();
    (rest.starts_with(b"length") && columns > 5).then(|| (separator, columns - 5))
}

pub(super) fn is_csv_header(line: &[u8]) -> bool {
    csv_header(line).is_some()
}

pub(super) fn read_csv(reader: impl Read) -> Result<Symbols, Error> {
    let (mut symbols, mut header) = (empty(), None);
    for_each_line(reader, |line| {
        let Some((separator, after_name)) = header else {
            header = csv_header(line);
            return Ok(());
        };
        // A spreadsheet may have saved it with quotes. Names hold none.
        let unquoted = line.contains(&b'"').then(|| line.replace("\"", ""));
        let line = unquoted.as_deref().unwrap_or(line);
        if line.iter().all(|&byte| byte == separator) {
            return Ok(());
        }
        // A name may hold commas, so the columns after it are cut from the right.
        let cells = exactly(line.splitn(5, |&byte| byte == separator)).and_then(
            |[rva, length, _, _, rest]| {
                let mut last = rest.rsplitn(after_name + 1, |&byte| byte == separator);
                Some((rva, length, last.nth(after_name - 1)?, last.next()?))
            },
        );
        match cells {
            Some((rva, length, kind, name)) if kind.trim_ascii() == METHOD => {
                push(&mut symbols, name, rva, length)
            }
            Some((rva, ..)) => number(rva, "RVA").map(drop),
            None => Err(Error::malformed(format!(
                "expected {} columns, found {}",
                after_name + 5,
                quoted(line)
            ))),
        }
    })?;
    header.map(|_| symbols).ok_or_else(|| {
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
