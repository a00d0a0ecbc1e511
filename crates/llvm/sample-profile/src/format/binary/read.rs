//! Reading the plain binary format, and the parts that the extensible one shares with it.

use pgokit_parse::Cursor;

use super::layout::{PLAIN_MAGIC, VERSION};
use crate::error::{Error, Result};
use crate::format::decoder::{Decoder, lookup};
use crate::model::location::Location;
use crate::model::summary::{Cutoff, Summary};
use crate::storage::entry::{Entry, Kind, NameId};

pub(crate) fn read_plain(file: &[u8], decoder: &mut Decoder<'_>) -> Result<()> {
    let mut cursor = after_version(file)?;
    decoder.set_traits(decoder.assumed_traits());
    let summary = summary(&mut cursor, decoder)?;
    let names = names(&mut cursor, decoder)?;
    while !cursor.is_empty() {
        let head = cursor.uleb()?;
        let name = decoder.renamed(*pick(&mut cursor, &names)?);
        decoder.start_function(name, cursor.uleb()?);
        record(&mut cursor, decoder, &names, false)?;
        decoder.end_function(head);
    }
    decoder.piece.summary = Some(summary);
    Ok(())
}

/// A cursor past the magic number and the version, which is checked.
pub(super) fn after_version(file: &[u8]) -> Result<Cursor<'_>> {
    let mut cursor = Cursor::new(file);
    cursor.bytes(PLAIN_MAGIC.len())?;
    let version = cursor.uleb()?;
    if version != u64::from(VERSION) {
        let cause = format!("format version {version} is not supported; only {VERSION} is");
        return Err(Error::malformed_at(PLAIN_MAGIC.len() as u64, cause));
    }
    Ok(cursor)
}

/// Reads a count of items that take at least `item_size` bytes each.
#[inline]
pub(crate) fn count(cursor: &mut Cursor<'_>, item_size: usize) -> Result<usize> {
    let count = cursor.uleb()?;
    Ok(cursor.check_count(count, item_size)?)
}

/// Reads the [`count`] of a table.
pub(super) fn table_len(
    cursor: &mut Cursor<'_>,
    item_size: usize,
    decoder: &Decoder<'_>,
) -> Result<usize> {
    let len = count(cursor, item_size)?;
    decoder.check_items(len)?;
    Ok(len)
}

/// Reads how many targets or vtables follow, in the function whose entries begin at `start`.
#[inline(always)]
fn pairs_len(cursor: &mut Cursor<'_>, decoder: &Decoder<'_>, start: usize) -> Result<usize> {
    let len = count(cursor, 2)?;
    decoder.check_items(decoder.entry_count() - start + len)?;
    Ok(len)
}

/// Reads an index into `table`.
#[inline(always)]
pub(crate) fn pick<'a, T>(cursor: &mut Cursor<'_>, table: &'a [T]) -> Result<&'a T> {
    let offset = cursor.offset();
    lookup(table, cursor.uleb()?, offset)
}

#[inline(always)]
pub(super) fn location(cursor: &mut Cursor<'_>, decoder: &Decoder<'_>) -> Result<Location> {
    Ok(decoder.location(cursor.uleb32()?, cursor.uleb32()?))
}

pub(super) fn summary(cursor: &mut Cursor<'_>, decoder: &Decoder<'_>) -> Result<Summary> {
    let mut summary = Summary {
        total: cursor.uleb()?,
        max_count: cursor.uleb()?,
        max_head: cursor.uleb()?,
        lines: cursor.uleb()?,
        functions: cursor.uleb()?,
        cutoffs: Vec::new(),
    };
    for _ in 0..table_len(cursor, 3, decoder)? {
        summary.cutoffs.push(Cutoff {
            share: cursor.uleb32()?,
            min_count: cursor.uleb()?,
            lines: cursor.uleb()?,
        });
    }
    Ok(summary)
}

/// Reads a table of NUL-ended names.
pub(super) fn names(cursor: &mut Cursor<'_>, decoder: &mut Decoder<'_>) -> Result<Vec<NameId>> {
    let count = table_len(cursor, 1, decoder)?;
    // A forged count must not buy a table larger than the file.
    decoder.names.reserve(count.min(cursor.rest().len() / 64));
    let mut ids = Vec::new();
    let mut batch = Vec::new();
    while ids.len() < count {
        batch.clear();
        for _ in 0..(count - ids.len()).min(1024) {
            batch.push(cursor.c_str()?);
        }
        ids.extend(decoder.names.intern_all(&batch));
    }
    Ok(ids)
}

/// Reads the contents of a top-level record, whose name and total have been read.
pub(super) fn record(
    cursor: &mut Cursor<'_>,
    decoder: &mut Decoder<'_>,
    names: &[NameId],
    has_vtables: bool,
) -> Result<()> {
    // For each open record, how many of its inlinees are still to come.
    let mut open = smallvec::SmallVec::<[u64; 32]>::new();
    let start = decoder.entry_count();
    loop {
        let depth = open.len() as u32 + 1;
        for _ in 0..cursor.uleb()? {
            let location = location(cursor, decoder)?;
            decoder.push(Entry::line(depth, location, cursor.uleb()?));
            for _ in 0..pairs_len(cursor, decoder, start)? {
                let name = decoder.renamed(*pick(cursor, names)?);
                decoder.push(Entry::target(depth, location, name, cursor.uleb()?));
            }
        }
        let mut remaining = cursor.uleb()?;
        while remaining == 0 {
            if has_vtables {
                vtables(cursor, decoder, names, open.len() as u32 + 1, start)?;
            }
            let Some(outer) = open.pop() else {
                return Ok(());
            };
            remaining = outer;
        }
        open.push(remaining - 1);
        decoder.check_items(decoder.entry_count() - start)?;
        decoder.check_depth_at(open.len(), cursor.offset())?;
        let call_site = location(cursor, decoder)?;
        let name = decoder.renamed(*pick(cursor, names)?);
        let total = cursor.uleb()?;
        decoder.push(Entry::inlinee(open.len() as u32, call_site, name, total));
    }
}

fn vtables(
    cursor: &mut Cursor<'_>,
    decoder: &mut Decoder<'_>,
    names: &[NameId],
    depth: u32,
    start: usize,
) -> Result<()> {
    for _ in 0..cursor.uleb()? {
        let location = location(cursor, decoder)?;
        for _ in 0..pairs_len(cursor, decoder, start)? {
            let name = *pick(cursor, names)?;
            let count = cursor.uleb()?;
            decoder.push(Entry::new(Kind::Vtable, depth, location, name, count));
        }
    }
    Ok(())
}
