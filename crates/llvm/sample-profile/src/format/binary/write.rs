//! Writing the plain binary format, and the parts that the extensible one shares with it.

use std::io::{self, Write};
use std::sync::Arc;

use pgokit_parse::leb128::push;

use super::layout::{PLAIN_MAGIC, VERSION};
use crate::error::Result;
use crate::model::location::Location;
use crate::model::name::Name;
use crate::model::profile::Profile;
use crate::model::record::{Own, by_count};
use crate::model::summary::Summary;
use crate::storage::entry::{Entry, Kind, records};
use crate::storage::prefetch::{prefetch, touch_name};

pub(crate) fn write_plain(profile: &Profile, out: &mut dyn Write) -> Result<()> {
    out.write_all(PLAIN_MAGIC)?;
    out.write_all(&[VERSION])?;
    out.write_all(&summary(&profile.summary()))?;
    write_names(profile, out)?;
    for part in &functions(profile, &profile.hottest_first(), false).parts {
        out.write_all(part)?;
    }
    Ok(())
}

pub(super) fn summary(summary: &Summary) -> Vec<u8> {
    let mut out = numbers(&[
        summary.total,
        summary.max_count,
        summary.max_head,
        summary.lines,
        summary.functions,
        summary.cutoffs.len() as u64,
    ]);
    for cutoff in &summary.cutoffs {
        out.extend(numbers(&[
            cutoff.share.into(),
            cutoff.min_count,
            cutoff.lines,
        ]));
    }
    out
}

pub(super) fn numbers(numbers: &[u64]) -> Vec<u8> {
    let mut out = Vec::new();
    for &number in numbers {
        push(&mut out, number);
    }
    out
}

/// The size of the table of names.
pub(super) fn names_len(profile: &Profile) -> usize {
    let count = numbers(&[profile.names.len() as u64]);
    count.len()
        + profile
            .names()
            .map(|name| name.to_text().len() + 1)
            .sum::<usize>()
}

/// Writes the table of names. It is often half of a file, so it is not held in memory.
pub(super) fn write_names(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&numbers(&[profile.names.len() as u64]))?;
    let spell = |names: &&[Arc<[u8]>]| {
        let mut text = Vec::with_capacity(names.iter().map(|name| name.len() + 1).sum());
        for batch in names.chunks(64) {
            prefetch(batch.iter().map(|name| touch_name(name)));
            for name in batch {
                Name(name).push_to(&mut text);
                text.push(0);
            }
        }
        text
    };
    let jobs: Vec<_> = profile.names.chunks(4096).collect();
    pgokit_parallel::map_ordered(&jobs, spell, |_, text| out.write_all(&text))
}

/// The number by which other sections refer to the function in a slot.
pub(super) fn key_index(profile: &Profile, slot: usize) -> u64 {
    if profile.traits.contexts {
        slot as u64
    } else {
        profile.store.get(slot).leaf().into()
    }
}

/// Encoded functions.
pub(super) struct Functions {
    /// The bytes, in the pieces that threads made.
    pub(super) parts: Vec<Vec<u8>>,
    /// Where each function starts.
    pub(super) offsets: Vec<u64>,
}

/// The functions in `order`.
pub(super) fn functions(profile: &Profile, order: &[usize], with_vtables: bool) -> Functions {
    let job_len = order.len().div_ceil(256).max(256);
    let encode = |slots| function_run(profile, slots, with_vtables);
    let mut functions = Functions {
        parts: Vec::new(),
        offsets: Vec::with_capacity(order.len()),
    };
    let mut base = 0;
    for (bytes, starts) in pgokit_parallel::map(order.chunks(job_len).collect(), encode) {
        functions
            .offsets
            .extend(starts.iter().map(|start| base + start));
        base += bytes.len() as u64;
        functions.parts.push(bytes);
    }
    functions
}

/// The bytes of the functions in `slots`, and where each starts among them.
fn function_run(profile: &Profile, slots: &[usize], with_vtables: bool) -> (Vec<u8>, Vec<u64>) {
    /// Enough for nearly any function, so that the buffer need not grow.
    const BYTES_PER_ENTRY: usize = 8;
    let sizes = slots
        .iter()
        .map(|&slot| profile.store.slots[slot].body.len());
    let mut out = Vec::with_capacity(sizes.sum::<usize>() * BYTES_PER_ENTRY);
    let mut starts = Vec::with_capacity(slots.len());
    let mut inlinee_counts = InlineeCounts::default();
    for (&slot, function) in slots.iter().zip(profile.store.gather(slots)) {
        starts.push(out.len() as u64);
        push(&mut out, function.head);
        push(&mut out, key_index(profile, slot));
        let inlinees = inlinee_counts.of(function.body);
        push_record(&mut out, function.body, inlinees, with_vtables);
    }
    (out, starts)
}

/// Counts each record's direct inlinees, which the formats state ahead of them.
#[derive(Default)]
pub(crate) struct InlineeCounts {
    counts: Vec<u32>,
    /// By depth, how many records have no caller yet.
    waiting: Vec<u32>,
}

impl InlineeCounts {
    /// The counts, in the order of [`records`].
    pub(crate) fn of(&mut self, body: &[Entry]) -> &[u32] {
        // No function is deeper than it has entries.
        self.waiting.clear();
        self.waiting.resize(body.len() + 1, 0);
        self.counts.resize(body.len(), 0);
        // Going backwards, a record comes after its inlinees. Every entry takes the same steps,
        // which add nothing unless it is a record: a branch would often be mispredicted.
        let mut first = body.len();
        for entry in body.iter().rev() {
            let depth = entry.depth() as usize;
            self.counts[first - 1] = std::mem::take(&mut self.waiting[depth + 1]);
            self.waiting[depth] += u32::from(entry.is(Kind::Record));
            first -= usize::from(entry.is(Kind::Record));
        }
        &self.counts[first..]
    }
}

/// Like [`push`], for counts and names. Their lengths vary at random, and this does not branch on
/// the length.
#[inline]
fn push_any_size(out: &mut Vec<u8>, value: u64) {
    if value >= 1 << 28 {
        return push(out, value);
    }
    let value = value as u32;
    let more_bytes = (value | 1).ilog2() / 7;
    let halves = value & 0x3fff | (value << 2) & 0x3fff_0000;
    let bytes = halves & 0x007f_007f | (halves << 1) & 0x7f00_7f00;
    let continuations = 0x0080_8080 >> (24 - 8 * more_bytes);
    let end = out.len() + 1 + more_bytes as usize;
    out.extend_from_slice(&(bytes | continuations).to_le_bytes());
    out.truncate(end);
}

#[inline]
pub(crate) fn push_location(out: &mut Vec<u8>, location: Location) {
    push(out, location.line().into());
    push(out, location.discriminator().into());
}

#[inline]
fn push_pairs<'a>(out: &mut Vec<u8>, pairs: impl ExactSizeIterator<Item = &'a Entry>) {
    push(out, pairs.len() as u64);
    for pair in pairs {
        push_any_size(out, pair.name.into());
        push_any_size(out, pair.count);
    }
}

/// Writes a top-level record from its total on.
fn push_record(out: &mut Vec<u8>, body: &[Entry], inlinees: &[u32], with_vtables: bool) {
    // The records whose vtables, which follow their inlinees, are still to come.
    let mut open: Vec<Own<'_>> = Vec::new();
    for (own, &inlinees) in records(body).map(Own::new).zip(inlinees) {
        let depth = own.record.depth() as usize;
        if with_vtables {
            for done in open.drain(depth..).rev() {
                push_vtables(out, done);
            }
            open.push(own);
        }
        if depth > 0 {
            push_location(out, own.record.location);
            push_any_size(out, own.record.name.into());
        }
        push_any_size(out, own.record.count);
        let lines = own.body.iter().filter(|entry| entry.is(Kind::Line));
        push(out, lines.count() as u64);
        for (line, targets) in own.lines() {
            push_location(out, line.location);
            push_any_size(out, line.count);
            if targets.len() < 2 {
                push_pairs(out, targets.iter());
            } else {
                push_pairs(out, by_count(targets).into_iter());
            }
        }
        push(out, inlinees.into());
    }
    for done in open.into_iter().rev() {
        push_vtables(out, done);
    }
}

fn push_vtables(out: &mut Vec<u8>, own: Own<'_>) {
    push(out, own.vtable_sites().count() as u64);
    for site in own.vtable_sites() {
        push_location(out, site[0].location);
        push_pairs(out, site.iter());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_to_write_a_number_agree() {
        for value in
            (0..64).flat_map(|bits| [(1 << bits) - 1, 1 << bits, 0x9e37_79b9_7f4a_7c15 >> bits])
        {
            let mut written = Vec::new();
            push_any_size(&mut written, value);
            assert_eq!(written, numbers(&[value]), "{value:#x}");
        }
    }
}
