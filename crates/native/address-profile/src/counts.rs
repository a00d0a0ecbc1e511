//! How often ranges of code ran and branches were taken.

/// Stands for every address that is not an instruction of the binary, as `ExternalAddr` does in
/// llvm-profgen.
pub const EXTERNAL: u64 = 1;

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
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pairs(Vec<((u64, u64), u64)>);

impl Pairs {
    pub(crate) fn add(&mut self, pair: (u64, u64), count: u64) {
        if self.0.len() == self.0.capacity() && self.0.len() >= 64 {
            self.compact();
            self.0.reserve(self.0.len());
        }
        self.0.push((pair, count));
    }

    pub(crate) fn compact(&mut self) {
        // The stable sort passes over what the last call has sorted.
        self.0
            .sort_by_key(|&((first, second), _)| u128::from(first) << 64 | u128::from(second));
        self.0.dedup_by(|next, kept| {
            let is_repeat = next.0 == kept.0;
            if is_repeat {
                kept.1.accumulate(next.1);
            }
            is_repeat
        });
    }

    /// Each pair with its count.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = ((u64, u64), u64)> {
        self.0.iter().copied()
    }

    /// The pairs alone.
    pub fn keys(&self) -> impl Iterator<Item = (u64, u64)> {
        self.0.iter().map(|entry| entry.0)
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The ranges and branches of one calling context, at link-time addresses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AddressCounts {
    ranges: Pairs,
    branches: Pairs,
}

/// Addresses that all ran equally often.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    /// The first address.
    pub start: u64,
    /// The address past the last.
    pub end: u64,
    /// How often they ran.
    pub count: u64,
}

impl AddressCounts {
    /// Code that ran straight through, by its first and last instruction.
    pub fn ranges(&self) -> &Pairs {
        &self.ranges
    }

    /// Taken branches, by source and target. Either may be [`EXTERNAL`].
    pub fn branches(&self) -> &Pairs {
        &self.branches
    }

    /// Counts the instructions from `first` through `last`.
    pub fn add_range(&mut self, first: u64, last: u64, count: u64) {
        self.ranges.add((first, last), count);
    }

    /// Counts a taken branch.
    pub fn add_branch(&mut self, from: u64, to: u64, count: u64) {
        self.branches.add((from, to), count);
    }

    /// Adds all the counts of `other`.
    pub fn absorb(&mut self, other: Self) {
        if self.ranges.is_empty() && self.branches.is_empty() {
            *self = other;
            return;
        }
        for (range, count) in other.ranges.iter() {
            self.ranges.add(range, count);
        }
        for (branch, count) in other.branches.iter() {
            self.branches.add(branch, count);
        }
    }

    /// Sorts the ranges and the branches, and lists each once.
    pub fn compact(&mut self) {
        self.ranges.compact();
        self.branches.compact();
    }

    /// Sums the ranges where they overlap, as llvm-profgen's `findDisjointRanges` does. What only
    /// ranges of count 0 cover is kept, at 0.
    pub fn stretches(&self) -> Vec<Stretch> {
        // At each address: the change in the number of open ranges, and in the sum of their counts.
        let mut changes = Vec::with_capacity(2 * self.ranges.0.len());
        for ((first, last), count) in self.ranges.iter() {
            changes.push((first, 1, i128::from(count)));
            changes.push((last.saturating_add(1), -1, -i128::from(count)));
        }
        changes.sort_unstable_by_key(|change| change.0);
        let mut open = 0_i64;
        let mut sum = 0;
        let mut found = Vec::new();
        for pair in changes.windows(2) {
            let (start, opened, added) = pair[0];
            let end = pair[1].0;
            open += opened;
            sum += added;
            if open > 0 && start < end {
                let count = u64::try_from(sum).unwrap_or(u64::MAX);
                found.push(Stretch { start, end, count });
            }
        }
        found
    }
}
