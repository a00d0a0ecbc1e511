//! Multiplying a profile's counts.

use std::num::NonZeroU64;

use crate::model::profile::Profile;

/// LLVM's branch weights have 32 bits, and a branch with larger counts loses its odds. One bit is
/// left for the copies of a function that LLVM adds up.
const MAX_WEIGHT: u64 = 1 << 31;

impl Profile {
    /// Multiplies every count, total and head by `factor`, saturating.
    pub fn scale(&mut self, factor: u64) {
        self.store.scale(factor);
        self.stored_summary = None;
    }

    /// Multiplies every count, total and head by `numerator / denominator`, rounding to the nearest
    /// and saturating. This gives older profiles less weight, or brings two to the same total.
    pub fn scale_by_ratio(&mut self, numerator: u64, denominator: NonZeroU64) {
        let denominator = u128::from(denominator.get());
        self.store.map_counts(|count| {
            let product = u128::from(count) * u128::from(numerator);
            u64::try_from((product + denominator / 2) / denominator).ok()
        });
        self.stored_summary = None;
    }

    /// Whether a count is too large for LLVM's branch weights.
    pub fn overflows_weights(&self) -> bool {
        self.weight_divisor() > 1
    }

    /// Divides every count, total and head so that all fit LLVM's branch weights, and gives the
    /// divisor, which is 1 if they did. It rounds up, so that code that ran is not taken for cold.
    pub fn fit_weights(&mut self) -> u64 {
        let divisor = self.weight_divisor();
        if divisor > 1 {
            self.store.map_counts(|count| Some(count.div_ceil(divisor)));
            self.stored_summary = None;
        }
        divisor
    }

    fn weight_divisor(&self) -> u64 {
        let records = self.functions().map(|function| function.record());
        // A total is at least each count below it, so few functions need a look.
        let large = records.filter(|record| record.total() > MAX_WEIGHT);
        let lines = large
            .flat_map(|record| record.walk())
            .flat_map(|record| record.lines());
        let largest = lines.map(|line| line.count()).max().unwrap_or(0);
        largest.div_ceil(MAX_WEIGHT).max(1)
    }
}
