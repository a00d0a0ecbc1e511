//! Multiplying a profile's counts.

use std::num::NonZeroU64;

use crate::model::profile::Profile;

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
}
