//! Estimates for all functions, made to agree across calls.

use std::collections::{BTreeMap, BTreeSet};

use pgokit_binary::{Binary, Flow, FunctionId};

use super::function::{Hint, Model};
use super::graph::{self, Block};
use super::levels::{self, Evidence, Node};
use super::traces::Traces;
use super::tuning::TUNING;
use super::{callers, hints, reach};
use crate::counts::EXTERNAL;

pub(super) struct Program {
    pub(super) functions: BTreeMap<FunctionId, Model>,
    pub(super) samples: BTreeMap<u64, u64>,
    /// Where each indirect call or jump goes, with each target's share.
    targets: BTreeMap<u64, Vec<(u64, f64)>>,
}

impl Program {
    pub(super) fn estimate(
        binary: &mut Binary<'_>,
        samples: BTreeMap<u64, u64>,
        traces: &Traces,
    ) -> Self {
        let sampled: Vec<_> = samples
            .keys()
            .filter_map(|&address| binary.function_at(address))
            .collect();
        let mut program = Self {
            functions: BTreeMap::new(),
            samples,
            targets: BTreeMap::new(),
        };
        for id in sampled {
            program.include(binary, id);
        }
        program.add_traces(binary, traces);
        program.for_each_model(|_, model| model.fit(&[]));
        for _ in 0..TUNING.refit_rounds {
            let hints = hints::exchange(&mut program, binary);
            program.for_each_model(|index, model| model.fit(&hints[index]));
        }
        program.for_each_model(|_, model| model.follow_traces());
        program.set_levels(binary, traces);
        program.add_unseen_callees(binary);
        program
    }

    fn for_each_model(&mut self, work: impl Fn(usize, &mut Model) + Sync + Send) {
        let models = self.functions.values_mut().enumerate().collect();
        pgokit_parallel::map(models, |(index, model)| work(index, model));
    }

    pub(super) fn include(&mut self, binary: &mut Binary<'_>, id: FunctionId) -> &mut Model {
        self.functions
            .entry(id)
            .or_insert_with(|| Model::new(graph::blocks(binary, id), &self.samples))
    }

    fn add_traces(&mut self, binary: &mut Binary<'_>, traces: &Traces) {
        let mut indirect = BTreeMap::<u64, BTreeMap<u64, f64>>::new();
        for (run @ (start, branch), seen) in traces.sorted() {
            let Some(id) = binary.function_at(start) else {
                continue;
            };
            self.include(binary, id).add_run(run, seen);
            if binary
                .instruction(branch.from)
                .is_some_and(|i| matches!(i.flow, Flow::Call(None) | Flow::Jump(None)))
            {
                let targets = indirect.entry(branch.from).or_default();
                *targets.entry(branch.to).or_default() += seen.count;
            }
        }
        for (call, seen) in indirect {
            self.suggest_targets(call, seen.into_iter().collect());
        }
    }

    /// Gives an indirect call these weighted targets, unless it has some.
    pub(super) fn suggest_targets(&mut self, call: u64, mut targets: Vec<(u64, f64)>) {
        let sum: f64 = targets.iter().map(|target| target.1).sum();
        for target in &mut targets {
            target.1 /= sum;
        }
        if sum > 0.0 {
            self.targets.entry(call).or_insert(targets);
        }
    }

    /// A block's calls, and its jump if that may leave the function: source, target and share.
    pub(super) fn calls<'s>(&'s self, block: &'s Block) -> impl Iterator<Item = (u64, u64, f64)> {
        block.instructions.iter().flat_map(|instruction| {
            let known = match instruction.flow {
                Flow::Call(None) | Flow::Jump(None) => self.targets.get(&instruction.address),
                _ => None,
            };
            let only = match instruction.flow {
                Flow::Call(target) if known.is_none() => Some(target.unwrap_or(EXTERNAL)),
                Flow::Jump(target) if block.is_exit => target,
                _ => None,
            };
            let all = known
                .into_iter()
                .flatten()
                .copied()
                .chain(only.map(|to| (to, 1.0)));
            all.map(|(to, share)| (instruction.address, to, share))
        })
    }

    /// How often `caller` calls each function. Blocks that are taken not to have run call none.
    fn callees(&self, binary: &mut Binary<'_>, caller: &Model) -> BTreeMap<FunctionId, f64> {
        let mut counts = BTreeMap::new();
        for (block, count) in caller.warm_counts() {
            for (_, to, share) in self.calls(block) {
                if let Some(id) = entered(binary, to) {
                    *counts.entry(id).or_default() += count * share;
                }
            }
        }
        counts
    }

    /// How often each function is called, going by its callers.
    pub(super) fn call_counts(&self, binary: &mut Binary<'_>) -> BTreeMap<FunctionId, f64> {
        let mut counts = BTreeMap::new();
        for caller in self.functions.values() {
            for (id, count) in self.callees(binary, caller) {
                *counts.entry(id).or_default() += count;
            }
        }
        counts
    }

    /// Scales each function's counts as a whole.
    fn set_levels(&mut self, binary: &mut Binary<'_>, traces: &Traces) {
        for (&id, model) in &mut self.functions {
            let entries = &binary.function(id).entries;
            model
                .traced
                .correct(traces.correction(entries, model.samples));
        }
        // Traces and samples measure work in units of their own.
        let mut traced_samples = 0.0;
        let mut traced_work = 0.0;
        for model in self.functions.values().filter(|m| m.traced.work > 0.0) {
            traced_samples += model.samples;
            traced_work += model.traced.work;
        }
        let ids: Vec<FunctionId> = self.functions.keys().copied().collect();
        let mut nodes = Vec::new();
        for (&id, model) in &self.functions {
            let mut evidence = vec![Evidence {
                observations: model.samples,
                exposure: 1.0,
                bias: TUNING.time_bias,
            }];
            if model.traced.work > 0.0 && traced_samples > 0.0 {
                let work = model.traced.work * traced_samples / traced_work;
                evidence.push(Evidence {
                    observations: model.traced.observations(),
                    exposure: model.traced.observations() / work,
                    bias: TUNING.trace_bias,
                });
            }
            let calls = self.callees(binary, model).into_iter();
            let calls = calls.filter_map(|(id, count)| Some((ids.binary_search(&id).ok()?, count)));
            nodes.push(Node {
                work: model.work(),
                evidence,
                entries: model.entries(),
                call_weight: model.call_weight(),
                calls: calls.collect(),
                has_other_callers: binary.is_address_taken(id),
            });
        }
        for (model, level) in self.functions.values_mut().zip(levels::solve(&nodes)) {
            model.scale(level);
        }
    }

    /// Gives counts to the functions that have no samples of their own, but callers that ran.
    fn add_unseen_callees(&mut self, binary: &mut Binary<'_>) {
        let mut called = self.call_counts(binary);
        while let Some((id, count)) = called.pop_first() {
            if count < TUNING.cold_count || self.functions.contains_key(&id) {
                continue;
            }
            let model = self.include(binary, id);
            let mut hints = vec![Hint::default(); model.blocks.len()];
            hints.push(Hint::of_calls(count, 0.0));
            model.fit(&hints);
            for (callee, count) in self.callees(binary, &self.functions[&id]) {
                *called.entry(callee).or_default() += count;
            }
        }
    }

    /// Notes that the instruction at `address` ran.
    pub(super) fn note_run(&mut self, binary: &mut Binary<'_>, address: u64) {
        if let Some(id) = binary.function_at(address) {
            let model = self.include(binary, id);
            if let Some(block) = graph::find(&model.blocks, address) {
                model.blocks[block].has_run = true;
            }
        }
    }

    /// Gives the least count to what must have run for the rest to: the callers of sampled
    /// functions, and the way through each function.
    pub(super) fn connect(&mut self, binary: &mut Binary<'_>) {
        let mut called = BTreeSet::new();
        let mut have_run = foldhash::HashSet::default();
        for (&id, model) in &self.functions {
            let callees = self.callees(binary, model).into_keys();
            called.extend(callees.filter(|&callee| callee != id));
            if model.has_run() {
                have_run.extend(&binary.function(id).entries);
            }
        }
        let mut orphans = Vec::new();
        for (id, model) in &self.functions {
            if model.samples > 0.0 && !called.contains(id) {
                orphans.extend(&binary.function(*id).entries);
            }
        }
        for site in callers::chains(binary, &orphans, have_run) {
            self.note_run(binary, site);
        }
        self.for_each_model(|_, model| reach::connect(model));
    }
}

/// The function that is entered at `address`.
pub(super) fn entered(binary: &mut Binary<'_>, address: u64) -> Option<FunctionId> {
    let is_symbol = binary.symbol_at(address)?.address == address;
    let id = binary.function_at(address).filter(|_| is_symbol)?;
    binary.function(id).entries.contains(&address).then_some(id)
}
