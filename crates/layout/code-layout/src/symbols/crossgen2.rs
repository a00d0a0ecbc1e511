//! crossgen2's two maps. Both list every node of the image; the methods are those of one type.

use std::io::Read;

use bstr::ByteSlice;

use super::table::{Function, Symbols, alignment_of};
use crate::error::Error;
use crate::limits::Limits;
use crate::text::{exactly, for_each_line, number, quoted};

const METHOD: &[u8] = b"MethodWithGCInfo";

fn empty(limits: &Limits) -> Symbols {
    let mut symbols = Symbols::with_limits(limits);
    symbols.alignments_guessed = true;
    symbols.from_crossgen2 = true;
    symbols
}

fn push(symbols: &mut Symbols, name: &[u8], rva: &[u8], length: &[u8]) -> Result<(), Error> {
    let address = number(rva, "RVA")?;
    let function = Function::new(name.trim_ascii())
        .address(address)
        .size(number(length, "length")?)
        .align(alignment_of(address));
    symbols.push(function)?;
    Ok(())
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

pub(super) fn read_csv(reader: impl Read, limits: &Limits) -> Result<Symbols, Error> {
    let mut symbols = empty(limits);
    let mut header = None;
    for_each_line(reader, limits, |line| {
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
        match csv_cells(line, separator, after_name) {
            Some([rva, length, name, kind]) if kind.trim_ascii() == METHOD => {
                push(&mut symbols, name, rva, length)
            }
            Some([rva, ..]) => number(rva, "RVA").map(drop),
            None => Err(Error::malformed(format!(
                "expected {} columns, found {}",
                after_name + 5,
                quoted(line)
            ))),
        }
    })?;
    if header.is_none() {
        return Err(Error::malformed(
            "the header Rva,Length,Relocs,Section,Symbol,Node Type is missing",
        ));
    }
    Ok(symbols)
}

/// The RVA, length, name and node type of a row.
fn csv_cells(line: &[u8], separator: u8, columns_after_name: usize) -> Option<[&[u8]; 4]> {
    let [rva, length, _, _, rest] = exactly(line.splitn(5, |&byte| byte == separator))?;
    // A name may hold commas, so the columns after it are cut from the right.
    let mut from_right = rest.rsplitn(columns_after_name + 1, |&byte| byte == separator);
    let kind = from_right.nth(columns_after_name - 1)?;
    Some([rva, length, from_right.next()?, kind])
}

pub(super) fn read_map(reader: impl Read, limits: &Limits) -> Result<Symbols, Error> {
    let mut symbols = empty(limits);
    let mut in_table = false;
    for_each_line(reader, limits, |line| {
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
    if !in_table {
        return Err(Error::malformed("the table Node & Symbol Map is missing"));
    }
    Ok(symbols)
}
