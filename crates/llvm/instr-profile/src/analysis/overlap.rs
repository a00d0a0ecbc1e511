//! How alike two profiles are, by the measure of `llvm-profdata overlap`.
//!
//! With `b` and `t` the two counts of one counter or value, and `B` and `T` the sums over each
//! profile, the overlap is `Σ min(b/B, t/T)`. A function's own overlap has its own sums instead.

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use crate::model::profile::Profile;
use crate::model::record::{Record, ValueCount, ValueKind};

/// A figure for the counters, and one for each kind of value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sums {
    /// For the counters.
    pub counters: f64,
    /// For the values, in the order of [`ValueKind::ALL`].
    pub values: [f64; 3],
}

impl Sums {
    fn of(record: &Record) -> Self {
        let sum_of = |kind| {
            record
                .sites(kind)
                .iter()
                .flatten()
                .map(|pair| pair.count as f64)
                .fold(0.0, |sum, count| sum + count)
        };
        Self {
            counters: record.total() as f64,
            values: ValueKind::ALL.map(sum_of),
        }
    }

    fn add(&mut self, other: &Self) {
        self.counters += other.counters;
        for (sum, value) in self.values.iter_mut().zip(other.values) {
            *sum += value;
        }
    }

    /// Each figure as a share of that in `whole`.
    fn shares_of(&self, whole: &Self) -> Self {
        Self {
            counters: share(self.counters, whole.counters),
            values: [0, 1, 2].map(|kind| share(self.values[kind], whole.values[kind])),
        }
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole < 1.0 { 0.0 } else { part / whole }
}

/// The sums of two profiles or functions, and their overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// The sums of the base.
    pub base: Sums,
    /// The sums of the test.
    pub test: Sums,
    /// The overlap, from 0 to 1.
    pub overlap: Sums,
}

impl Scores {
    /// The part of the overlap that two records of the same shape make up.
    fn overlap_of(&self, base: &Record, test: &Record) -> Sums {
        let mut overlap = Sums::default();
        for (&b, &t) in base.counts.iter().zip(&test.counts) {
            overlap.counters +=
                share(b as f64, self.base.counters).min(share(t as f64, self.test.counters));
        }
        for kind in ValueKind::ALL {
            let base_sum = self.base.values[kind as usize];
            let test_sum = self.test.values[kind as usize];
            for (base, test) in base.sites(kind).iter().zip(test.sites(kind)) {
                for [b, t] in equal_values(base, test) {
                    overlap.values[kind as usize] +=
                        share(b as f64, base_sum).min(share(t as f64, test_sum));
                }
            }
        }
        overlap
    }
}

/// The two counts of each value that both sites have.
fn equal_values(base: &[ValueCount], test: &[ValueCount]) -> Vec<[u64; 2]> {
    let [base, test] = [base, test].map(|site| {
        let mut sorted = site.to_vec();
        sorted.sort_by_key(|pair| pair.value);
        sorted
    });
    let mut base = base.into_iter().peekable();
    let mut pairs = Vec::new();
    for test in test {
        while base.next_if(|base| base.value < test.value).is_some() {}
        if let Some(base) = base.next_if(|base| base.value == test.value) {
            pairs.push([base.count, test.count]);
        }
    }
    pairs
}

/// A function that ran in the test profile and has the same shape in the base.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionOverlap<'a> {
    /// Its record in the test profile.
    pub test: &'a Record,
    /// Its own sums and overlap.
    pub scores: Scores,
}

/// A comparison of two profiles.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overlap<'a> {
    /// The sums and the overlap of the whole profiles.
    pub scores: Scores,
    /// How many test records fit one of the base, or have a known name and never ran.
    pub matched: u64,
    /// How many have a known name, but another hash or shape.
    pub mismatched: u64,
    /// The share of the test profile that those hold.
    pub mismatched_share: Sums,
    /// How many have a name that the base lacks.
    pub unique: u64,
    /// The share of the test profile that those hold.
    pub unique_share: Sums,
    /// In the order of the test profile.
    pub by_function: Vec<FunctionOverlap<'a>>,
}

impl<'a> Overlap<'a> {
    /// Compares the records of one pass; see [`Profile::records_of_pass`].
    pub fn new(base: &Profile, test: &'a Profile, context_sensitive: bool) -> Self {
        let mut overlap = Self::default();
        for record in base.records_of_pass(context_sensitive) {
            overlap.scores.base.add(&Sums::of(record));
        }
        for record in test.records_of_pass(context_sensitive) {
            overlap.scores.test.add(&Sums::of(record));
        }
        let base = base.merged();
        let base = base.records_of_pass(context_sensitive);
        let names: HashSet<u64> = base.clone().map(Record::key).collect();
        let base: HashMap<_, _> = base
            .map(|record| ((record.key, record.hash), record))
            .collect();
        for record in test.records_of_pass(context_sensitive) {
            let sums = Sums::of(record);
            let shares = sums.shares_of(&overlap.scores.test);
            if !names.contains(&record.key) {
                overlap.unique += 1;
                overlap.unique_share.add(&shares);
            } else if sums.counters < 1.0 {
                overlap.matched += 1;
            } else if let Some(base) = base.get(&(record.key, record.hash))
                && base.counts.len() == record.counts.len()
                && base.shape().sites == record.shape().sites
            {
                overlap.add_match(base, record);
            } else {
                overlap.mismatched += 1;
                overlap.mismatched_share.add(&shares);
            }
        }
        overlap
    }

    fn add_match(&mut self, base: &Record, test: &'a Record) {
        self.matched += 1;
        let part = self.scores.overlap_of(base, test);
        self.scores.overlap.add(&part);
        let mut scores = Scores {
            base: Sums::of(base),
            test: Sums::of(test),
            overlap: Sums::default(),
        };
        scores.overlap = scores.overlap_of(base, test);
        self.by_function.push(FunctionOverlap { test, scores });
    }
}
