//! What software traces saw.
//!
//! A trace starts at a timer sample, so it stands for the time since the trace before it. That time
//! is spread evenly over the work that the trace went through. Within a trace the counts are exact,
//! whatever its instructions cost; only between traces does time stand in for work.

use std::collections::BTreeMap;

use foldhash::HashMap;
use pgokit_binary::Binary;
use pgokit_perf::Branch;

use super::tuning::TUNING;
use crate::counts::EXTERNAL;

/// How often something was seen.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    /// The estimate of how often it ran, in samples for each plain instruction.
    pub(super) count: f64,
    /// The sum of the squares of what each trace added to `count`.
    squares: f64,
    /// How many times it was seen in all.
    times: f64,
    /// In how many traces.
    traces: f64,
}

impl Seen {
    pub(super) fn add(&mut self, other: Self) {
        self.count += other.count;
        self.squares += other.squares;
        self.times += other.times;
        self.traces += other.traces;
    }

    /// How many independent observations of a branch's direction these amount to.
    pub(super) fn odds_weight(self) -> f64 {
        self.times.min(TUNING.observations_per_trace * self.traces)
    }

    /// How many independent observations `count` rests on: Kish's effective sample size.
    pub(super) fn count_weight(self) -> f64 {
        if self.squares > 0.0 {
            (self.count * self.count / self.squares).min(self.traces)
        } else {
            0.0
        }
    }
}

/// Code that ran straight from an address to a branch, which was taken.
pub(super) type Run = (u64, Branch);

/// The work of a trace in plain instructions, going by the bytes that it ran through. `branches`
/// are all that it has, newest first, in whatever file.
fn work_of(branches: &[Branch]) -> f64 {
    /// No run is this long; the trace has a gap there.
    const MAX_RUN_BYTES: u64 = 4096;
    let bytes = branches
        .windows(2)
        .map(|pair| pair[0].from.wrapping_sub(pair[1].to))
        .filter(|&bytes| bytes < MAX_RUN_BYTES);
    bytes.sum::<u64>() as f64 / TUNING.bytes_per_instruction
        + branches.len() as f64 * TUNING.arrival_cost
}

struct Sightings {
    seen: Seen,
    /// The number of the last trace that had the run, and what that trace added to its count.
    last_trace: u64,
    last_count: f64,
}

/// The traces that started in one function.
#[derive(Clone, Copy, Default)]
struct Starts {
    /// The samples that they stand for.
    samples: f64,
    /// The part of those that went to work in that same function.
    at_home: f64,
}

#[derive(Default)]
pub(crate) struct Traces {
    /// By the address of the function's symbol.
    starts: HashMap<u64, Starts>,
    runs: HashMap<Run, Sightings>,
    count: u64,
    /// The samples that all traces so far stand for.
    samples: f64,
}

impl Traces {
    /// Takes a trace that stands for so many `samples`: all its `branches`, and the `path` of those
    /// that touch the binary, both newest first. Says whether any run lies in the binary.
    pub(crate) fn add(
        &mut self,
        binary: &Binary<'_>,
        branches: &[Branch],
        path: &[Branch],
        samples: u64,
    ) -> bool {
        if path.is_empty() {
            return false;
        }
        let mut samples = samples.max(1) as f64;
        if self.count > 0 {
            // After a stretch in which no trace could be taken, the next says nothing about it.
            samples = samples.min(TUNING.max_trace_gap * self.samples / self.count as f64);
        }
        self.samples += samples;
        self.count += 1;
        let weight = samples / (work_of(branches) + TUNING.short_trace_work);
        if let Some(home) = path.last().and_then(|oldest| binary.symbol_at(oldest.from)) {
            let is_home = |branch: &&Branch| branch.from.wrapping_sub(home.address) < home.size;
            let share = path.iter().filter(is_home).count() as f64 / branches.len() as f64;
            let starts = self.starts.entry(home.address).or_default();
            starts.samples += samples;
            starts.at_home += samples * share;
        }
        let mut is_used = false;
        for run in path.windows(2).map(|pair| (pair[1].to, pair[0])) {
            if run.0 == EXTERNAL || run.0 > run.1.from {
                continue;
            }
            let sightings = self.runs.entry(run).or_insert(Sightings {
                seen: Seen::default(),
                last_trace: 0,
                last_count: 0.0,
            });
            if sightings.last_trace != self.count {
                sightings.last_trace = self.count;
                sightings.last_count = 0.0;
                sightings.seen.traces += 1.0;
            }
            sightings.seen.count += weight;
            sightings.seen.squares += weight * (2.0 * sightings.last_count + weight);
            sightings.seen.times += 1.0;
            sightings.last_count += weight;
            is_used = true;
        }
        is_used
    }

    /// The factor on the traced work of the function with these `entries` and so many `samples`.
    ///
    /// By chance, more or fewer traces start in a function than its samples, which are far more,
    /// say there should. That matters as far as those traces stay in it.
    pub(super) fn correction(&self, entries: &[u64], samples: f64) -> f64 {
        match entries.first().and_then(|entry| self.starts.get(entry)) {
            Some(starts) => {
                let ratio = samples.max(1.0) / starts.samples;
                ratio.powf(starts.at_home / starts.samples)
            }
            None => 1.0,
        }
    }

    pub(super) fn sorted(&self) -> BTreeMap<Run, Seen> {
        self.runs
            .iter()
            .map(|(run, sightings)| (*run, sightings.seen))
            .collect()
    }
}
