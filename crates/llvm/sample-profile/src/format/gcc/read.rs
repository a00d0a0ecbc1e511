//! Reading AutoFDO.

use foldhash::HashSet;
use pgokit_parse::Cursor;

use super::{CALL_TARGETS, FUNCTIONS_TAG, MAGIC, NAMES_TAG};
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Decoder, lookup};
use crate::storage::{Entry, Kind, NameId};
use crate::{GccVersion, Location, Name};

pub(crate) fn read(file: &[u8], decoder: &mut Decoder<'_>) -> Result<()> {
    let mut cursor = Cursor::new(file);
    cursor.bytes(MAGIC.len())?;
    let version = version(cursor.u32()?)?;
    cursor.u32()?;
    decoder.set_traits(decoder.assumed_traits());

    let mut names = Vec::new();
    for _ in 0..section(&mut cursor, NAMES_TAG, "names")? {
        let len = (cursor.u32()? as usize).saturating_mul(version.string_unit());
        names.push(decoder.names.intern(Name::new(cursor.bytes(len)?).0));
    }
    let mut sampled = HashSet::default();
    for _ in 0..section(&mut cursor, FUNCTIONS_TAG, "functions")? {
        let (head, root) = (cursor.u64()?, decoder.piece.store.entries.len());
        let name = name(&mut cursor, &names)?;
        decoder.start_function(decoder.renamed(name), 0);
        record(&mut cursor, decoder, &names)?;
        // Aliases of a function repeat its counts, which must not add up.
        let entries = &mut decoder.piece.store.entries;
        if sampled.contains(&name) {
            entries.truncate(root + 1);
            entries[root].count = 0;
        } else if entries[root].count > 0 {
            sampled.insert(name);
        }
        decoder.end_function(head);
    }
    Ok(())
}

fn version(word: u32) -> Result<GccVersion> {
    match [GccVersion::Legacy, GccVersion::V1, GccVersion::V2]
        .into_iter()
        .find(|version| version.word() == word)
    {
        Some(version) => Ok(version),
        // A compiler's own version, such as `B22*`.
        None if word.to_le_bytes().iter().all(u8::is_ascii_graphic) => {
            Err(ErrorKind::Instrumentation {
                what: "gcov data from an instrumented build (.gcda)",
                tool: "gcov-tool",
            }
            .into())
        }
        None => Err(Error::malformed(format!(
            "AutoFDO version {word} is not supported; 1, 2 and `407*` are"
        ))
        .at_offset(MAGIC.len() as u64)),
    }
}

/// Reads the start of a section, and gives the number of items in it.
fn section(cursor: &mut Cursor<'_>, tag: u32, what: &str) -> Result<u32> {
    let offset = cursor.offset();
    if cursor.u32()? != tag {
        return Err(
            Error::malformed(format!("expected the section of {what}, tag {tag:#x}"))
                .at_offset(offset),
        );
    }
    // Writers disagree on the length, and GCC ignores it too.
    cursor.u32()?;
    Ok(cursor.u32()?)
}

fn name(cursor: &mut Cursor<'_>, names: &[NameId]) -> Result<NameId> {
    let offset = cursor.offset();
    lookup(names, cursor.u32()?.into(), offset).copied()
}

fn location(cursor: &mut Cursor<'_>, decoder: &Decoder<'_>) -> Result<Location> {
    let packed = cursor.u32()?;
    Ok(decoder.location(packed >> 16, packed & 0xffff))
}

/// Reads the contents of the record that was pushed last, and works out the totals.
fn record(cursor: &mut Cursor<'_>, decoder: &mut Decoder<'_>, names: &[NameId]) -> Result<()> {
    // Each open record's entry, and how many of its inlinees are still to come.
    let mut open: Vec<(usize, u32)> = Vec::new();
    loop {
        let (mut record, depth) = (decoder.piece.store.entries.len() - 1, open.len() as u32 + 1);
        let (positions, mut remaining, mut total) = (cursor.u32()?, cursor.u32()?, 0_u64);
        for _ in 0..positions {
            let (location, targets, count) =
                (location(cursor, decoder)?, cursor.u32()?, cursor.u64()?);
            decoder.push(Entry::line(depth, location, count));
            total = total.saturating_add(count);
            for _ in 0..targets {
                let offset = cursor.offset();
                if cursor.u32()? != CALL_TARGETS {
                    return Err(Error::malformed("a histogram is not one of call targets")
                        .at_offset(offset));
                }
                let name = decoder.renamed(*lookup(names, cursor.u64()?, offset + 4)?);
                decoder.push(Entry::new(
                    Kind::Target,
                    depth,
                    location,
                    name,
                    cursor.u64()?,
                ));
            }
        }
        let entries = &mut decoder.piece.store.entries;
        entries[record].count = total;
        while remaining == 0 {
            let Some((caller, more)) = open.pop() else {
                return Ok(());
            };
            entries[caller].count = entries[caller].count.saturating_add(entries[record].count);
            (record, remaining) = (caller, more);
        }
        open.push((record, remaining - 1));
        decoder
            .check_depth(open.len())
            .map_err(|error| error.at_offset(cursor.offset()))?;
        let (location, name) = (
            location(cursor, decoder)?,
            decoder.renamed(name(cursor, names)?),
        );
        decoder.push(Entry::new(
            Kind::Record,
            open.len() as u32,
            location,
            name,
            0,
        ));
    }
}
