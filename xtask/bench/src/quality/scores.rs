//! How close an estimate is to the truth, from 0 to 1.

use std::collections::BTreeMap;

/// Two counts of the same things, each on a scale of its own.
#[derive(Default)]
pub(super) struct Overlap<K> {
    pub(super) estimate: BTreeMap<K, f64>,
    pub(super) truth: BTreeMap<K, f64>,
}

impl<K: Ord> Overlap<K> {
    /// The share of all counts that both put in the same place.
    pub(super) fn score(&self) -> f64 {
        let estimated: f64 = self.estimate.values().sum();
        let all: f64 = self.truth.values().sum();
        let shared = self.truth.iter().map(|(key, count)| {
            let estimate = self
                .estimate
                .get(key)
                .map_or(0.0, |count| count / estimated);
            estimate.min(count / all)
        });
        shared.sum()
    }
}

/// How well the ways that branches go are known, weighted by how often each ran.
#[derive(Default)]
pub(super) struct Odds {
    right: f64,
    all: f64,
}

impl Odds {
    /// Takes a branch, as the estimated probability and the true count of each way.
    pub(super) fn add(&mut self, ways: &[(f64, f64)]) {
        let runs: f64 = ways.iter().map(|way| way.1).sum();
        for &(probability, count) in ways {
            self.right += count.min(probability * runs);
        }
        self.all += runs;
    }

    pub(super) fn score(&self) -> f64 {
        self.right / self.all
    }
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
