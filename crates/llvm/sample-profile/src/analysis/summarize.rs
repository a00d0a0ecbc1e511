//! Making a profile's [`Summary`], as LLVM's `SampleProfileSummaryBuilder` does.

use crate::model::profile::Profile;
use crate::model::record::Attributes;
use crate::model::summary::{Cutoff, Summary};
use crate::storage::entry::{Entry, Kind};
use crate::storage::store::View;

/// `ProfileSummaryBuilder::DefaultCutoffs`, per million.
const CUTOFFS: [u32; 16] = [
    10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000,
    950_000, 990_000, 999_000, 999_900, 999_990, 999_999,
];

impl Profile {
    /// The summary as LLVM makes it: contexts are first added up by their leaf function.
    pub fn summary(&self) -> Summary {
        if !self.traits.contexts {
            return self.summary_by_context();
        }
        summarize(&self.by_leaf(|mut part| Histogram::of(part.store().iter())))
    }

    /// The summary with every context counted as a function of its own.
    pub fn summary_by_context(&self) -> Summary {
        let slots: Vec<usize> = (0..self.len()).collect();
        let histogram = |slots| Histogram::of(self.store.gather(slots));
        summarize(&pgokit_parallel::map(
            slots.chunks(8192).collect(),
            histogram,
        ))
    }

    /// The summary that came in the file, if this is one binary file as it was read.
    pub fn stored_summary(&self) -> Option<&Summary> {
        self.stored_summary.as_ref()
    }
}

/// A count, and how many lines have it.
#[derive(Clone, Copy)]
struct Bin {
    count: u64,
    lines: u64,
}

impl Bin {
    fn samples(&self) -> u128 {
        u128::from(self.count) * u128::from(self.lines)
    }
}

/// The counts of some of a profile's functions.
#[derive(Default)]
struct Histogram {
    /// Several may have the same count.
    bins: Vec<Bin>,
    functions: u64,
    max_head: u64,
}

impl Histogram {
    fn of<'a>(functions: impl Iterator<Item = View<'a>>) -> Self {
        /// Most counts are below this, and are tallied in place instead of being sorted.
        const SMALL: usize = 4096;
        let mut histogram = Self::default();
        let mut lines_by_count = vec![0; SMALL];
        for function in functions {
            histogram.functions += 1;
            histogram.max_head = histogram.max_head.max(function.head);
            let mut skip_from_depth = u32::MAX;
            for entry in function.body {
                if entry.depth() >= skip_from_depth {
                    continue;
                }
                skip_from_depth = u32::MAX;
                let count = entry.count;
                if entry.is(Kind::Line) && count < SMALL as u64 {
                    lines_by_count[count as usize] += 1;
                } else if entry.is(Kind::Line) {
                    histogram.bins.push(Bin { count, lines: 1 });
                } else if marks_duplicated_inlinee(entry) {
                    skip_from_depth = entry.depth();
                }
            }
        }
        for (count, lines) in (0..).zip(lines_by_count) {
            if lines > 0 {
                histogram.bins.push(Bin { count, lines });
            }
        }
        histogram
    }
}

/// Whether `entry` is the metadata of an inlinee whose counts a top-level record has too.
#[inline]
fn marks_duplicated_inlinee(entry: &Entry) -> bool {
    let attributes = Attributes::from_bits(entry.as_meta().attributes);
    entry.is(Kind::Meta)
        && entry.depth() > 1
        && attributes.contains(Attributes::DUPLICATED_INTO_BASE)
}

fn summarize(parts: &[Histogram]) -> Summary {
    let mut bins: Vec<Bin> = parts.iter().flat_map(|part| &part.bins).copied().collect();
    pgokit_parallel::sort_by(&mut bins, |a, b| b.count.cmp(&a.count));
    let total: u128 = bins.iter().map(Bin::samples).sum();

    let mut distinct_counts = bins.chunk_by(|a, b| a.count == b.count);
    let mut cutoffs = Vec::new();
    let mut samples = 0;
    let mut min_count = 0;
    let mut lines = 0;
    for share in CUTOFFS {
        while samples < total * u128::from(share) / 1_000_000
            && let Some(equal) = distinct_counts.next()
        {
            samples += equal.iter().map(Bin::samples).sum::<u128>();
            lines += equal.iter().map(|bin| bin.lines).sum::<u64>();
            min_count = equal[0].count;
        }
        cutoffs.push(Cutoff {
            share,
            min_count,
            lines,
        });
    }
    Summary {
        total: total.try_into().unwrap_or(u64::MAX),
        max_count: bins.first().map_or(0, |bin| bin.count),
        max_head: parts.iter().map(|part| part.max_head).max().unwrap_or(0),
        lines: bins.iter().map(|bin| bin.lines).sum(),
        functions: parts.iter().map(|part| part.functions).sum(),
        cutoffs,
    }
}
