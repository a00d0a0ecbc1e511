//! The distribution of a profile's counts, from which compilers take what is hot and cold.

use crate::storage::{Kind, View};
use crate::{Attributes, Profile, parallel};

const CUTOFFS: [u32; 16] = [
    10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000,
    950_000, 990_000, 999_000, 999_900, 999_990, 999_999,
];

/// The hottest lines that together hold a share of all counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cutoff {
    /// The share, per million.
    pub share: u32,
    /// The lowest count among those lines.
    pub min_count: u64,
    /// How many lines they are.
    pub lines: u64,
}

/// Statistics over the counts of all lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Their sum, saturating.
    pub total: u64,
    /// The largest.
    pub max_count: u64,
    /// The largest head of a function.
    pub max_head: u64,
    /// How many lines there are.
    pub lines: u64,
    /// How many top-level functions there are.
    pub functions: u64,
    /// By rising share.
    pub cutoffs: Vec<Cutoff>,
}

impl Summary {
    /// The share, per million, whose lowest count LLVM takes as the hot threshold.
    pub const HOT_SHARE: u32 = 990_000;
    /// The share, per million, whose lowest count LLVM takes as the cold threshold.
    pub const COLD_SHARE: u32 = 999_999;

    /// The lowest count of the first cutoff at or above `share`, if there is one.
    pub fn threshold(&self, share: u32) -> Option<u64> {
        self.cutoffs
            .iter()
            .find(|cutoff| cutoff.share >= share)
            .map(|cutoff| cutoff.min_count)
    }

    fn of(parts: Vec<Histogram>) -> Self {
        let mut counts: Vec<(u64, u64)> = parts
            .iter()
            .flat_map(|part| &part.counts)
            .copied()
            .collect();
        parallel::sort_by(&mut counts, |a, b| b.0.cmp(&a.0));
        let weight = |&(count, lines): &(u64, u64)| u128::from(count) * u128::from(lines);
        let total: u128 = counts.iter().map(weight).sum();
        let mut distinct = counts.chunk_by(|a, b| a.0 == b.0);
        let (mut sum, mut min_count, mut lines) = (0, 0, 0);
        let cutoffs = CUTOFFS.map(|share| {
            while sum < total * u128::from(share) / 1_000_000
                && let Some(equal) = distinct.next()
            {
                sum += equal.iter().map(weight).sum::<u128>();
                lines += equal.iter().map(|&(_, lines)| lines).sum::<u64>();
                min_count = equal[0].0;
            }
            Cutoff {
                share,
                min_count,
                lines,
            }
        });
        Self {
            total: total.try_into().unwrap_or(u64::MAX),
            max_count: counts.first().map_or(0, |&(count, _)| count),
            max_head: parts.iter().map(|part| part.max_head).max().unwrap_or(0),
            lines: counts.iter().map(|&(_, lines)| lines).sum(),
            functions: parts.iter().map(|part| part.functions).sum(),
            cutoffs: cutoffs.into(),
        }
    }
}

/// The counts of some of a profile's functions.
struct Histogram {
    /// Counts, with how many lines have them.
    counts: Vec<(u64, u64)>,
    functions: u64,
    max_head: u64,
}

/// Inlinees that repeat a top-level record are left out.
fn histogram<'a>(functions: impl Iterator<Item = View<'a>>) -> Histogram {
    let (mut seen, mut max_head) = (0, 0);
    let (mut small, mut large) = (vec![0; 4096], Vec::new());
    for function in functions {
        (seen, max_head) = (seen + 1, function.head.max(max_head));
        let mut skip_from = u32::MAX;
        for entry in function.body {
            if entry.depth() >= skip_from {
                continue;
            }
            skip_from = u32::MAX;
            if entry.is(Kind::Line) {
                match usize::try_from(entry.count)
                    .ok()
                    .and_then(|count| small.get_mut(count))
                {
                    Some(lines) => *lines += 1,
                    None => large.push((entry.count, 1)),
                }
            } else if entry.is(Kind::Meta)
                && entry.depth() > 1
                && Attributes::from_bits(entry.as_meta().attributes)
                    .contains(Attributes::DUPLICATED_INTO_BASE)
            {
                skip_from = entry.depth();
            }
        }
    }
    let small = (0..).zip(small).filter(|&(_, lines)| lines > 0);
    Histogram {
        counts: large.into_iter().chain(small).collect(),
        functions: seen,
        max_head,
    }
}

impl Profile {
    /// The summary as LLVM makes it: contexts are first added up by their leaf function.
    pub fn summary(&self) -> Summary {
        if self.traits.contexts {
            Summary::of(self.by_leaf(|part| histogram(part.iter())))
        } else {
            self.summary_by_context()
        }
    }

    /// The summary with every context counted as a function of its own.
    pub fn summary_by_context(&self) -> Summary {
        let slots: Vec<usize> = (0..self.len()).collect();
        Summary::of(parallel::map(slots.chunks(8192).collect(), |slots| {
            histogram(self.store.gather(slots))
        }))
    }

    /// The summary that came in the file, if this is one binary file as it was read.
    pub fn stored_summary(&self) -> Option<&Summary> {
        self.stored_summary.as_ref()
    }
}
