//! Noticing that line-based inputs come from different sources.
//!
//! Lines have no checksum. But after an edit, a function's calls stand on other lines, all by the
//! same distance, and adding such profiles would give each line the counts of an unrelated one.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::storage::entry::{Kind, NameId};
use crate::storage::store::{Store, View};

// Only this much is looked at, so that a merge of many small files is no slower for it.
const HOTTEST_FUNCTIONS: usize = 16;
const ENTRIES_PER_FUNCTION: usize = 4096;
const FIRST_INPUTS: u64 = 64;
const LATER_INTERVAL: u64 = 32;
const MAX_REMEMBERED: usize = 1 << 16;

/// Offsets from here on lie above the function, or stand for line 0.
const FIRST_NEGATIVE_LINE: u32 = 1 << 15;

/// The lines of a function and the lines of its calls, over all its copies in one input.
#[derive(Debug, Default)]
struct Outline {
    lines: BTreeSet<u32>,
    calls: BTreeMap<NameId, BTreeSet<u32>>,
}

/// Evidence of an edit.
pub(super) struct Move {
    pub(super) function: NameId,
    pub(super) distance: i64,
}

#[derive(Debug, Default)]
pub(super) struct MovedLines {
    /// Each function as the first input that had it.
    first_seen: HashMap<NameId, Outline>,
    inputs: u64,
}

impl MovedLines {
    /// Compares the hottest functions of another input with those before it.
    pub(super) fn check(&mut self, input: &Store) -> Option<Move> {
        self.inputs += 1;
        if self.inputs > FIRST_INPUTS && !self.inputs.is_multiple_of(LATER_INTERVAL) {
            return None;
        }
        let mut outlines = Vec::new();
        for (function, outline) in hot_outlines(input) {
            match self.first_seen.get(&function) {
                Some(earlier) => {
                    if let Some(distance) = distance_moved(earlier, &outline) {
                        return Some(Move { function, distance });
                    }
                }
                None => outlines.push((function, outline)),
            }
        }
        if self.first_seen.len() < MAX_REMEMBERED {
            self.first_seen.extend(outlines);
        }
        None
    }
}

/// Hottest first, since the numbers of names depend on the threads' timing.
fn hot_outlines(input: &Store) -> indexmap::IndexMap<NameId, Outline, foldhash::fast::RandomState> {
    let mut hottest: Vec<View<'_>> = Vec::new();
    for function in input.iter() {
        if hottest.len() < HOTTEST_FUNCTIONS
            || function.total() > hottest[hottest.len() - 1].total()
        {
            let place = hottest.partition_point(|hotter| hotter.total() >= function.total());
            hottest.insert(place, function);
            hottest.truncate(HOTTEST_FUNCTIONS);
        }
    }
    let mut outlines = indexmap::IndexMap::<NameId, Outline, _>::default();
    for function in hottest
        .iter()
        .filter(|function| function.body.len() <= ENTRIES_PER_FUNCTION)
    {
        // The names of the records from the top level down to the current entry.
        let mut path = vec![function.leaf()];
        for entry in &function.body[1..] {
            path.truncate(entry.depth() as usize);
            let line = entry.location.line();
            if let Some(&owner) = path.last()
                && line < FIRST_NEGATIVE_LINE
                && !entry.is(Kind::Meta)
            {
                let outline = outlines.entry(owner).or_default();
                outline.lines.insert(line);
                if entry.is(Kind::Target) || entry.is(Kind::Record) {
                    outline.calls.entry(entry.name).or_default().insert(line);
                }
            }
            if entry.is(Kind::Record) {
                path.push(entry.name);
            }
        }
    }
    outlines
}

/// How far the end of a function has moved, if its calls and its lines agree that it has. Two runs
/// of one build may each see only one of two calls to a function, so one call alone is no proof.
fn distance_moved(old: &Outline, new: &Outline) -> Option<i64> {
    let only_line = |lines: &BTreeSet<u32>| lines.first().copied().filter(|_| lines.len() == 1);
    let mut calls: Vec<(u32, i64)> = Vec::new();
    for (callee, lines) in &old.calls {
        if let Some(before) = only_line(lines)
            && let Some(after) = new.calls.get(callee).and_then(only_line)
        {
            calls.push((before, i64::from(after) - i64::from(before)));
        }
    }
    calls.sort_unstable();
    let &(_, distance) = calls.last().filter(|(_, distance)| *distance != 0)?;
    let moved_calls = calls
        .iter()
        .rev()
        .take_while(|call| call.1 == distance)
        .count();
    let first_moved = calls[calls.len() - moved_calls].0;

    // An edit keeps the order of the calls, and leaves the same code after it.
    let keeps_order = calls.windows(2).all(|pair| {
        let [(line, distance), (next, next_distance)] = [pair[0], pair[1]];
        line.cmp(&next) == (i64::from(line) + distance).cmp(&(i64::from(next) + next_distance))
    });
    let old_start = i64::from(first_moved);
    let new_start = old_start + distance;
    let old_end = offsets_from(&old.lines, old_start);
    let has_moved_whole = old_end == offsets_from(&new.lines, new_start);
    // A rare call may be in only one of the inputs.
    let calls_agree = old.calls.iter().all(|(callee, before)| {
        let after = new.calls.get(callee);
        after.is_none_or(|after| offsets_from(before, old_start) == offsets_from(after, new_start))
    });
    let is_evident = moved_calls >= 2 || old_end.len() >= 4;
    (keeps_order && has_moved_whole && calls_agree && is_evident).then_some(distance)
}

/// The lines from `start` on, counted from there.
fn offsets_from(lines: &BTreeSet<u32>, start: i64) -> Vec<i64> {
    let offsets = lines.iter().map(|&line| i64::from(line) - start);
    offsets.filter(|&offset| offset >= 0).collect()
}
