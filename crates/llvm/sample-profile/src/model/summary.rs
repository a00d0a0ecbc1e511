//! The distribution of a profile's counts, from which compilers take what is hot and cold.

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

    /// The lowest count of the first cutoff at or above `share`, if there is one. Agrees
    /// with `ProfileSummaryBuilder::getEntryForPercentile`.
    pub fn threshold(&self, share: u32) -> Option<u64> {
        self.cutoffs
            .iter()
            .find(|cutoff| cutoff.share >= share)
            .map(|cutoff| cutoff.min_count)
    }
}
