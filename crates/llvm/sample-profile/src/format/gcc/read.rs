//! Reading AutoFDO, as LLVM's `SampleProfileReaderGCC` does.

use foldhash::HashSet;
use pgokit_parse::Cursor;

use super::layout::{CALL_TARGETS, FUNCTIONS_TAG, MAGIC, NAMES_TAG, SUMMARY_TAG};
use crate::error::{Error, ErrorKind, Result};
use crate::format::decoder::{Decoder, lookup};
use crate::format::write_options::GccVersion;
use crate::model::location::Location;
use crate::model::name::Name;
use crate::storage::entry::{Entry, NameId};

pub(crate) fn read(file: &[u8], decoder: &mut Decoder<'_>) -> Result<()> {
    let mut cursor = Cursor::new(file);
    cursor.bytes(MAGIC.len())?;
    let version = version(cursor.u32()?)?;
    cursor.u32()?;
    decoder.set_traits(decoder.assumed_traits());

    let is_v3 = version == GccVersion::V3;
    if is_v3 {
        skip_summary(&mut cursor)?;
    }
    let mut name_count = section(&mut cursor, NAMES_TAG, "names")?;
    if is_v3 {
        // That was the number of source files.
        for _ in 0..name_count {
            string(&mut cursor, version)?;
        }
        name_count = cursor.u32()?;
    }
    let mut names = Vec::new();
    for _ in 0..name_count {
        names.push(
            decoder
                .names
                .intern(Name::new(string(&mut cursor, version)?).0),
        );
        if is_v3 {
            let _source_file = cursor.u32()?;
        }
    }
    let mut sampled = HashSet::default();
    for _ in 0..section(&mut cursor, FUNCTIONS_TAG, "functions")? {
        let head = cursor.u64()?;
        if is_v3 {
            let _time_stamp = cursor.u64()?;
        }
        let root = decoder.entry_count();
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
    if let Some(version) = GccVersion::of_word(word) {
        return Ok(version);
    }
    // A compiler's own version, such as `B22*`.
    if word.to_le_bytes().iter().all(u8::is_ascii_graphic) {
        let what = "gcov data from an instrumented build (.gcda)";
        let tool = "gcov-tool";
        return Err(ErrorKind::Instrumentation { what, tool }.into());
    }
    let cause = format!("AutoFDO version {word} is not supported; 1 to 3 and `407*` are");
    Err(Error::malformed_at(MAGIC.len() as u64, cause))
}

fn string<'a>(cursor: &mut Cursor<'a>, version: GccVersion) -> Result<&'a [u8]> {
    let length = (cursor.u32()? as usize).saturating_mul(version.string_unit());
    Ok(cursor.bytes(length)?)
}

fn skip_summary(cursor: &mut Cursor<'_>) -> Result<()> {
    const TOTALS_SIZE: usize = 5 * 8;
    const CUTOFF_SIZE: usize = 4 + 2 * 8;
    let offset = cursor.offset();
    if cursor.u32()? != SUMMARY_TAG {
        return Err(Error::malformed_at(offset, "expected the summary"));
    }
    cursor.bytes(TOTALS_SIZE)?;
    let cutoffs = cursor.u64()? as usize;
    cursor.bytes(cutoffs.saturating_mul(CUTOFF_SIZE))?;
    Ok(())
}

/// Reads the start of a section, and gives the number of items in it.
fn section(cursor: &mut Cursor<'_>, tag: u32, what: &str) -> Result<u32> {
    let offset = cursor.offset();
    if cursor.u32()? != tag {
        let cause = format!("expected the section of {what}, tag {tag:#x}");
        return Err(Error::malformed_at(offset, cause));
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
        let mut record = decoder.entry_count() - 1;
        let positions = cursor.u32()?;
        let mut inlinees_left = cursor.u32()?;
        let mut total = 0_u64;
        for _ in 0..positions {
            total = total.saturating_add(position(cursor, decoder, names, open.len() as u32 + 1)?);
        }
        let entries = &mut decoder.piece.store.entries;
        entries[record].count = total;
        while inlinees_left == 0 {
            let Some((caller, left_in_caller)) = open.pop() else {
                return Ok(());
            };
            entries[caller].count = entries[caller].count.saturating_add(entries[record].count);
            record = caller;
            inlinees_left = left_in_caller;
        }
        open.push((record, inlinees_left - 1));
        decoder.check_depth_at(open.len(), cursor.offset())?;
        let call_site = location(cursor, decoder)?;
        let name = decoder.renamed(name(cursor, names)?);
        decoder.push(Entry::inlinee(open.len() as u32, call_site, name, 0));
    }
}

/// Reads a line with its call targets, and gives its count.
fn position(
    cursor: &mut Cursor<'_>,
    decoder: &mut Decoder<'_>,
    names: &[NameId],
    depth: u32,
) -> Result<u64> {
    let location = location(cursor, decoder)?;
    let targets = cursor.u32()?;
    let count = cursor.u64()?;
    decoder.push(Entry::line(depth, location, count));
    for _ in 0..targets {
        let offset = cursor.offset();
        if cursor.u32()? != CALL_TARGETS {
            let cause = "a histogram is not one of call targets";
            return Err(Error::malformed_at(offset, cause));
        }
        let name = decoder.renamed(*lookup(names, cursor.u64()?, offset + 4)?);
        decoder.push(Entry::target(depth, location, name, cursor.u64()?));
    }
    Ok(count)
}
