//! The distribution of counts, as LLVM's `InstrProfSummaryBuilder` works it out.

use super::record::Record;

/// The hottest counters that together hold a share of all counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cutoff {
    /// The share, per million.
    pub share: u32,
    /// The lowest count among those counters.
    pub min_count: u64,
    /// How many counters they are.
    pub counters: u64,
}

/// Statistics over the counters of some records. Those with pseudo counts are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// How many records there are.
    pub functions: u64,
    /// How many counters there are.
    pub counters: u64,
    /// The largest first counter of a record.
    pub max_first: u64,
    /// The largest among the other counters.
    pub max_other: u64,
    /// The sum of all counters, saturating.
    pub total: u64,
    /// By rising share.
    pub cutoffs: Vec<Cutoff>,
}

impl Summary {
    /// `ProfileSummaryBuilder::DefaultCutoffs`, per million.
    pub const DEFAULT_SHARES: [u32; 16] = [
        10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000,
        950_000, 990_000, 999_000, 999_900, 999_990, 999_999,
    ];
    /// The share whose lowest count LLVM takes as the hot threshold.
    pub const HOT_SHARE: u32 = 990_000;

    /// The summary of `records`, with a cutoff for each of `shares`.
    pub fn new<'a>(records: impl IntoIterator<Item = &'a Record>, shares: &[u32]) -> Self {
        let mut summary = Self::default();
        let mut nonzero = Vec::new();
        for record in records {
            summary.add(record, &mut nonzero);
        }
        summary.find_cutoffs(nonzero, shares);
        summary
    }

    fn add(&mut self, record: &Record, nonzero: &mut Vec<u64>) {
        let (None, [first, others @ ..]) = (record.pseudo(), record.counts()) else {
            return;
        };
        self.functions += 1;
        self.counters += record.counts.len() as u64;
        self.max_first = self.max_first.max(*first);
        self.max_other = others.iter().copied().fold(self.max_other, u64::max);
        nonzero.extend(record.counts.iter().filter(|&&count| count > 0));
    }

    fn find_cutoffs(&mut self, mut counts: Vec<u64>, shares: &[u32]) {
        counts.sort_unstable();
        let total: u128 = counts.iter().map(|&count| u128::from(count)).sum();
        self.total = total.try_into().unwrap_or(u64::MAX);
        let mut shares = shares.to_vec();
        shares.sort_unstable();
        let mut falling = counts.chunk_by(u64::eq).rev();
        let mut sum = 0;
        let mut cutoff = Cutoff {
            share: 0,
            min_count: 0,
            counters: 0,
        };
        for share in shares {
            while sum < total * u128::from(share) / 1_000_000
                && let Some(equal) = falling.next()
            {
                sum += u128::from(equal[0]) * equal.len() as u128;
                cutoff.min_count = equal[0];
                cutoff.counters += equal.len() as u64;
            }
            self.cutoffs.push(Cutoff { share, ..cutoff });
        }
    }

    /// The lowest count of the first cutoff at or above `share`, if there is one.
    pub fn threshold(&self, share: u32) -> Option<u64> {
        let cutoff = self.cutoffs.iter().find(|cutoff| cutoff.share >= share)?;
        Some(cutoff.min_count)
    }
}
