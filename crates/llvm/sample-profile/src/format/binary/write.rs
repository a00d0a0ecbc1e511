//! Writing the plain binary format, and the parts that the extensible one shares with it.

use std::io::Write;

use pgokit_parse::leb128::push;

use super::{PLAIN_MAGIC, VERSION};
use crate::error::Result;
use crate::model::{Own, by_count};
use crate::storage::{Entry, Kind, records, touch_name, warm};
use crate::{Location, Profile, Summary, parallel};

pub(crate) fn write_plain(profile: &Profile, out: &mut dyn Write) -> Result<()> {
    let (functions, _) = functions(profile, &profile.hottest_first(), false);
    let front = [
        [PLAIN_MAGIC, &[VERSION]].concat(),
        summary(&profile.summary()),
    ];
    Ok(front
        .iter()
        .chain(&names(profile))
        .chain(&functions)
        .try_for_each(|part| out.write_all(part))?)
}

pub(super) fn summary(summary: &Summary) -> Vec<u8> {
    let head = [
        summary.total,
        summary.max_count,
        summary.max_head,
        summary.lines,
        summary.functions,
        summary.cutoffs.len() as u64,
    ];
    let cutoffs = summary
        .cutoffs
        .iter()
        .flat_map(|cutoff| [cutoff.share.into(), cutoff.min_count, cutoff.lines]);
    numbers(head.into_iter().chain(cutoffs))
}

pub(super) fn numbers(numbers: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let mut out = Vec::new();
    numbers
        .into_iter()
        .for_each(|number| push(&mut out, number));
    out
}

/// The table of names, in parts.
pub(super) fn names(profile: &Profile) -> Vec<Vec<u8>> {
    let mut parts = parallel::map(profile.names.chunks(8192).collect(), |names| {
        let mut out = Vec::with_capacity(names.iter().map(|name| name.len() + 1).sum());
        for batch in names.chunks(64) {
            warm(batch.iter().map(|name| touch_name(name)));
            for name in batch {
                crate::Name(name).push_to(&mut out);
                out.push(0);
            }
        }
        out
    });
    parts.insert(0, numbers([profile.names.len() as u64]));
    parts
}

/// The number by which other sections refer to the function in a slot.
pub(super) fn key_index(profile: &Profile, slot: usize) -> u64 {
    if profile.traits.contexts {
        slot as u64
    } else {
        profile.store.get(slot).leaf().into()
    }
}

/// The functions in `order`, in parts, and where each function starts.
pub(super) fn functions(
    profile: &Profile,
    order: &[usize],
    with_vtables: bool,
) -> (Vec<Vec<u8>>, Vec<u64>) {
    let encoded = parallel::map(
        order.chunks(order.len().div_ceil(256).max(256)).collect(),
        |slots| {
            let size: usize = slots
                .iter()
                .map(|&slot| profile.store.slots[slot].body.len())
                .sum();
            let (mut out, mut starts, mut inlinees) = (
                Vec::with_capacity(size * 8),
                Vec::with_capacity(slots.len()),
                InlineeCounts::default(),
            );
            for (&slot, function) in slots.iter().zip(profile.store.gather(slots)) {
                starts.push(out.len() as u64);
                push(&mut out, function.head);
                push(&mut out, key_index(profile, slot));
                record(
                    &mut out,
                    function.body,
                    inlinees.of(function.body),
                    with_vtables,
                );
            }
            (out, starts)
        },
    );
    let (mut parts, mut offsets, mut base) = (Vec::new(), Vec::with_capacity(order.len()), 0);
    for (part, starts) in encoded {
        offsets.extend(starts.iter().map(|start| base + start));
        base += part.len() as u64;
        parts.push(part);
    }
    (parts, offsets)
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
pub(super) fn location(out: &mut Vec<u8>, location: Location) {
    push(out, location.line().into());
    push(out, location.discriminator().into());
}

#[inline]
fn pairs<'a>(out: &mut Vec<u8>, pairs: impl ExactSizeIterator<Item = &'a Entry>) {
    push(out, pairs.len() as u64);
    for pair in pairs {
        push(out, pair.name.into());
        push(out, pair.count);
    }
}

/// Writes a top-level record from its total on.
fn record(out: &mut Vec<u8>, body: &[Entry], inlinees: &[u32], with_vtables: bool) {
    // The records whose vtables, which follow their inlinees, are still to come.
    let mut open: Vec<Own<'_>> = Vec::new();
    for (own, &inlinees) in records(body).map(Own::new).zip(inlinees) {
        let depth = own.record.depth() as usize;
        if with_vtables {
            open.drain(depth..).rev().for_each(|own| vtables(out, own));
            open.push(own);
        }
        if depth > 0 {
            location(out, own.record.location);
            push(out, own.record.name.into());
        }
        push(out, own.record.count);
        push(
            out,
            own.body.iter().filter(|entry| entry.is(Kind::Line)).count() as u64,
        );
        for (line, targets) in own.lines() {
            location(out, line.location);
            push(out, line.count);
            if targets.len() < 2 {
                pairs(out, targets.iter());
            } else {
                pairs(out, by_count(targets).into_iter());
            }
        }
        push(out, inlinees.into());
    }
    open.into_iter().rev().for_each(|own| vtables(out, own));
}

fn vtables(out: &mut Vec<u8>, own: Own<'_>) {
    push(out, own.vtable_sites().count() as u64);
    for site in own.vtable_sites() {
        location(out, site[0].location);
        pairs(out, site.iter());
    }
}
