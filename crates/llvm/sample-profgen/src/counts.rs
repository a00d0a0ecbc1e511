//! Execution counts by address: a profile before it has names and lines.

use std::collections::{BTreeMap, BTreeSet};

use pgokit_binary::{Binary, FunctionId};

use crate::collect::stacks::Stack;
use crate::symbolizer::{Frame, Symbolizer};
use crate::{Options, Usage};

/// Stands for every address that is not an instruction of the binary.
pub(crate) const EXTERNAL: u64 = 1;

/// Counts stop at their maximum.
pub(crate) trait Accumulate {
    fn accumulate(&mut self, count: u64);
}

impl Accumulate for u64 {
    #[inline]
    fn accumulate(&mut self, count: u64) {
        *self = self.saturating_add(count);
    }
}

/// Counts of pairs of addresses. A pair may be listed more than once; its counts then add up.
#[derive(Clone, Default)]
pub(crate) struct Pairs(Vec<((u64, u64), u64)>);

impl Pairs {
    fn add(&mut self, pair: (u64, u64), count: u64) {
        if self.0.len() == self.0.capacity() && self.0.len() >= 64 {
            self.compact();
            self.0.reserve(self.0.len());
        }
        self.0.push((pair, count));
    }

    /// Sorts the pairs, and lists each once.
    pub(crate) fn compact(&mut self) {
        self.0.sort_unstable_by_key(|entry| entry.0);
        self.0.dedup_by(|next, kept| {
            kept.1.accumulate(if next.0 == kept.0 { next.1 } else { 0 });
            next.0 == kept.0
        });
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = ((u64, u64), u64)> {
        self.0.iter().copied()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = (u64, u64)> {
        self.0.iter().map(|entry| entry.0)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The counts of one context.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    /// By first and last instruction.
    pub(crate) ranges: Pairs,
    /// By source and target.
    pub(crate) branches: Pairs,
}

pub(crate) type ByStack = BTreeMap<Stack, Tally>;

/// Addresses from `start` up to `end` that all ran `count` times.
pub(crate) struct Stretch {
    pub(crate) start: u64,
    pub(crate) end: u64,
    pub(crate) count: u64,
}

impl Tally {
    pub(crate) fn add_range(&mut self, first: u64, last: u64, count: u64) {
        self.ranges.add((first, last), count);
    }

    pub(crate) fn add_branch(&mut self, from: u64, to: u64, count: u64) {
        self.branches.add((from, to), count);
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        if self.ranges.is_empty() && self.branches.is_empty() {
            *self = other;
            return;
        }
        other
            .ranges
            .iter()
            .for_each(|((a, b), count)| self.add_range(a, b, count));
        other
            .branches
            .iter()
            .for_each(|((a, b), count)| self.add_branch(a, b, count));
    }

    /// Sums the ranges where they overlap. What only ranges of count 0 cover is kept, at 0.
    pub(crate) fn stretches(&self) -> Vec<Stretch> {
        let mut changes = Vec::with_capacity(2 * self.ranges.0.len());
        for ((first, last), count) in self.ranges.iter() {
            changes.push((first, 1, i128::from(count)));
            changes.push((last.saturating_add(1), -1, -i128::from(count)));
        }
        changes.sort_unstable_by_key(|change| change.0);
        let (mut open, mut sum, mut found) = (0_i64, 0, Vec::new());
        for pair in changes.windows(2) {
            let (start, end) = (pair[0].0, pair[1].0);
            (open, sum) = (open + pair[0].1, sum + pair[0].2);
            if open > 0 && start < end {
                found.push(Stretch {
                    start,
                    end,
                    count: u64::try_from(sum).unwrap_or(u64::MAX),
                });
            }
        }
        found
    }
}

#[derive(Default)]
pub(crate) struct LineContext {
    pub(crate) tally: Tally,
    /// Whether the last frame was inlined into the one before it.
    pub(crate) inlined: bool,
}

pub(crate) type FrameContexts =
    indexmap::IndexMap<Vec<Frame>, LineContext, foldhash::fast::RandomState>;

pub(crate) enum Contexts {
    Flat(Tally),
    /// By source frames, outermost first. The last is the function that the counts lie in.
    Frames(FrameContexts),
    /// With probes: by the addresses of the calls that lead to the out-of-line function.
    Calls(BTreeMap<Vec<u64>, Tally>),
}

impl Contexts {
    pub(crate) fn tallies(&self) -> Box<dyn Iterator<Item = &Tally> + '_> {
        match self {
            Self::Flat(tally) => Box::new([tally].into_iter()),
            Self::Frames(contexts) => Box::new(contexts.values().map(|context| &context.tally)),
            Self::Calls(contexts) => Box::new(contexts.values()),
        }
    }

    /// The functions that any range, branch or call touches.
    pub(crate) fn functions(&self, binary: &mut Binary<'_>) -> BTreeSet<FunctionId> {
        let mut addresses = foldhash::HashSet::default();
        for tally in self.tallies() {
            addresses.extend(tally.ranges.keys().map(|range| range.0));
            addresses.extend(tally.branches.keys().flat_map(|(from, to)| [from, to]));
        }
        if let Self::Calls(contexts) = self {
            addresses.extend(contexts.keys().flatten().copied());
        }
        let mut addresses = Vec::from_iter(addresses);
        addresses.sort_unstable();
        addresses
            .into_iter()
            .filter_map(|address| binary.function_at(address))
            .collect()
    }
}

/// How often each stretch of a binary's code ran and each of its branches was taken, by calling
/// context if the samples had call stacks.
pub struct Counts<'a> {
    pub(crate) symbols: Symbolizer<'a>,
    pub(crate) contexts: Contexts,
    pub(crate) options: Options,
    pub(crate) usage: Usage,
}

impl Counts<'_> {
    /// Whether the counts are by calling context.
    pub fn has_contexts(&self) -> bool {
        !matches!(self.contexts, Contexts::Flat(_))
    }

    /// What became of the recording's samples.
    pub fn usage(&self) -> &Usage {
        &self.usage
    }
}

impl std::fmt::Debug for Counts<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Counts")
            .field("usage", &self.usage)
            .finish_non_exhaustive()
    }
}
