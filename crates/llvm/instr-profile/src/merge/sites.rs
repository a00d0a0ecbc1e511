//! Adding up value sites, as LLVM's `InstrProfValueSiteRecord::merge` does.
//!
//! A site that is a sum is kept sorted by value. The value 0 stands for any target outside the
//! profile, and a site may have it several times. LLVM pairs the newcomer's zeros, in their order,
//! with the old ones from the largest down.
//!
//! Unlike LLVM, we weigh a value that is new to a site, and cut a site to its 255 commonest values
//! only at the end.

use std::cmp::Reverse;

use crate::format::values::MAX_VALUES;
use crate::model::record::{Site, ValueCount};

/// Multiplies and adds, saturating, and remembers whether it had to.
pub(super) struct Adder {
    pub(super) weight: u64,
    pub(super) has_overflowed: bool,
}

impl Adder {
    pub(super) fn new(weight: u64) -> Self {
        Self {
            weight,
            has_overflowed: false,
        }
    }

    /// `sum + weight × count`, but at most `max`.
    #[inline]
    pub(super) fn add(&mut self, sum: u64, count: u64, max: u64) -> u64 {
        let exact = u128::from(count) * u128::from(self.weight) + u128::from(sum);
        self.has_overflowed |= exact > max.into();
        exact.min(max.into()) as u64
    }

    #[inline]
    pub(super) fn weigh(&mut self, count: u64) -> u64 {
        self.add(0, count, u64::MAX)
    }
}

/// Adds the values of `new` other than 0 to a site that is sorted by value.
#[inline]
pub(super) fn add_known(site: &mut Site, new: &[ValueCount], adder: &mut Adder) {
    let sorted_len = site.len();
    for pair in new.iter().filter(|pair| pair.value != 0) {
        match site[..sorted_len].binary_search_by_key(&pair.value, |old| old.value) {
            Ok(index) => site[index].count = adder.add(site[index].count, pair.count, u64::MAX),
            Err(_) => site.push(ValueCount {
                count: adder.weigh(pair.count),
                ..*pair
            }),
        }
    }
    if site.len() > sorted_len {
        sort_by_value(site);
    }
}

/// Adds the counts of unknown targets to a site that is sorted by value.
pub(super) fn add_unknown(site: &mut Site, counts: &[u64], adder: &mut Adder) {
    let known_start = site.partition_point(|pair| pair.value == 0);
    site[..known_start].sort_by_key(|pair| Reverse(pair.count));
    let missing = counts.len().saturating_sub(known_start);
    let zeros = std::iter::repeat_n(ValueCount { value: 0, count: 0 }, missing);
    site.splice(known_start..known_start, zeros);
    for (pair, &count) in site.iter_mut().zip(counts) {
        pair.count = adder.add(pair.count, count, u64::MAX);
    }
}

pub(super) fn sort_by_value(site: &mut Site) {
    site.sort_by_key(|pair| pair.value);
}

/// Puts a site in the order in which it is written, as `InstrProfRecord::sortValueData`.
pub(super) fn finish(site: &mut Site) {
    site.sort_by_key(|pair| Reverse(pair.count));
    site.truncate(MAX_VALUES);
}
