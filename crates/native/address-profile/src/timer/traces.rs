//! What software traces saw. They are too few, and too long, to say how hot code is; what they
//! give is the way that each branch goes.

use std::collections::BTreeMap;

use foldhash::HashMap;
use pgokit_perf::Branch;

use super::tuning::TUNING;
use crate::counts::EXTERNAL;

/// How often something was seen.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    pub(super) times: f64,
    /// In how many traces. Observations within one are far from independent.
    pub(super) traces: f64,
}

impl Seen {
    pub(super) fn add(&mut self, other: Self) {
        self.times += other.times;
        self.traces += other.traces;
    }

    /// How many independent observations these amount to.
    pub(super) fn weight(self) -> f64 {
        self.times.min(TUNING.observations_per_trace * self.traces)
    }
}

/// Code that ran straight from an address to a branch, which was taken.
pub(super) type Run = (u64, Branch);

#[derive(Default)]
pub(crate) struct Traces {
    /// Each with the number of the last trace that had it.
    runs: HashMap<Run, (Seen, u64)>,
    count: u64,
}

impl Traces {
    /// Takes branches, newest first, and says whether any run of them lies in the binary.
    pub(crate) fn add(&mut self, path: &[Branch]) -> bool {
        self.count += 1;
        let mut is_used = false;
        for run in path.windows(2).map(|pair| (pair[1].to, pair[0])) {
            if run.0 != EXTERNAL && run.0 <= run.1.from {
                let (seen, last) = self.runs.entry(run).or_default();
                let is_new = std::mem::replace(last, self.count) != self.count;
                seen.add(Seen {
                    times: 1.0,
                    traces: f64::from(is_new),
                });
                is_used = true;
            }
        }
        is_used
    }

    pub(super) fn sorted(&self) -> BTreeMap<Run, Seen> {
        self.runs
            .iter()
            .map(|(run, (seen, _))| (*run, *seen))
            .collect()
    }
}
