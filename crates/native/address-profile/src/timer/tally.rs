//! The estimates as whole numbers, in which each function's calls add up to its entries.

use std::collections::BTreeMap;
use std::time::Duration;

use pgokit_binary::{Binary, FunctionId};

use super::function::Model;
use super::program::{Program, entered};
use crate::counts::{AddressCounts, EXTERNAL, Pairs};

/// The time on each plain instruction of a block that one count stands for. Counts are times, so
/// that profiles of different sampling rates add up rightly. With a coarser unit, rounding blurs what
/// is hot in a run of a few seconds, and programs grow by a quarter. With this one, an hour and a half
/// in one short loop stays within the 32 bits of LLVM's branch weights.
const UNIT: Duration = Duration::from_nanos(250);
/// Taken for the time between samples if the recording does not say.
const USUAL_INTERVAL: Duration = Duration::from_millis(4);

pub(super) struct Tally<'p> {
    program: &'p Program,
    /// The count of a block whose plain instructions drew one sample each.
    scale: f64,
    /// How often each function is called, going by its callers.
    called: BTreeMap<FunctionId, f64>,
}

impl<'p> Tally<'p> {
    pub(super) fn new(
        program: &'p Program,
        binary: &mut Binary<'_>,
        interval: Option<Duration>,
    ) -> Self {
        Self {
            program,
            scale: interval.unwrap_or(USUAL_INTERVAL).div_duration_f64(UNIT),
            called: program.call_counts(binary),
        }
    }

    fn whole(&self, count: f64) -> u64 {
        (count * self.scale).ceil() as u64
    }

    /// Adds the part of a function's counts that `share` gives for each block, with the calls that
    /// they make.
    pub(super) fn add_blocks(
        &self,
        counts: &mut AddressCounts,
        binary: &mut Binary<'_>,
        model: &Model,
        share: impl Fn(usize) -> f64,
    ) {
        for (index, (block, count)) in model.counts().enumerate() {
            if !model.is_warm(index) {
                continue;
            }
            let count = count * share(index);
            counts.add_range(
                block.first().address,
                block.last().address,
                self.whole(count),
            );
            for (from, to, share) in self.program.calls(block) {
                let surplus = entered(binary, to).and_then(|id| self.surplus_of_calls(id));
                counts.add_branch(from, to, self.whole(count * share / surplus.unwrap_or(1.0)));
            }
        }
    }

    /// How many times as often as it is entered a function seems to be called, if more than once.
    fn surplus_of_calls(&self, id: FunctionId) -> Option<f64> {
        let model = self.program.functions.get(&id)?;
        let ratio = self.called.get(&id)? / model.entries();
        (model.has_run() && ratio > 1.0).then_some(ratio)
    }

    /// Adds so many entries of a function, as calls from outside.
    pub(super) fn add_entries(&self, counts: &mut AddressCounts, model: &Model, entries: f64) {
        if let Some(block) = model.blocks.iter().find(|block| block.is_entry)
            && model.has_run()
            && entries > 0.0
        {
            counts.add_branch(EXTERNAL, block.first().address, self.whole(entries));
        }
    }

    /// The counts of all functions, without contexts.
    pub(super) fn flat(&self, binary: &mut Binary<'_>) -> AddressCounts {
        let mut counts = AddressCounts::default();
        for (id, model) in &self.program.functions {
            self.add_blocks(&mut counts, binary, model, |_| 1.0);
            let called = self.called.get(id).copied().unwrap_or(0.0);
            self.add_entries(&mut counts, model, model.entries() - called);
        }
        counts
    }

    pub(super) fn edges(&self) -> Pairs {
        let mut edges = Pairs::default();
        for (from, to, count) in self.program.functions.values().flat_map(Model::warm_edges) {
            edges.add((from.last().address, to.first().address), self.whole(count));
        }
        edges.compact();
        edges
    }
}
