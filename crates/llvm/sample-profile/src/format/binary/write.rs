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
    open: Vec<usize>,
}

impl InlineeCounts {
    /// The counts, in the order of [`records`].
    pub(crate) fn of(&mut self, body: &[Entry]) -> &[u32] {
        self.counts.clear();
        for record in body.iter().filter(|entry| entry.is(Kind::Record)) {
            self.open.truncate(record.depth() as usize);
            if let Some(&caller) = self.open.last() {
                self.counts[caller] += 1;
            }
            self.open.push(self.counts.len());
            self.counts.push(0);
        }
        &self.counts
    }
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
        push(out, pair.name.into());
        push(out, pair.count);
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
            push(out, own.record.name.into());
        }
        push(out, own.record.count);
        let lines = own.body.iter().filter(|entry| entry.is(Kind::Line));
        push(out, lines.count() as u64);
        for (line, targets) in own.lines() {
            push_location(out, line.location);
            push(out, line.count);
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
