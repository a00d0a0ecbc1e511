//! Estimates for all functions, made to agree across calls.

use std::collections::BTreeMap;

use pgokit_binary::{Binary, Flow, FunctionId};

use super::function::{Hint, Model};
use super::graph::{self, Block};
use super::traces::Traces;
use crate::counts::{EXTERNAL, Tally};

/// The count of a block whose plain instructions drew one sample each.
const SCALE: f64 = 1000.0;
/// Below this many samples for each instruction, a block is taken not to have run.
const FAINTEST: f64 = 0.01;
/// The same for a block that a trace saw. Traces see much that is too rare to draw a sample.
const FAINTEST_TRACED: f64 = 0.0001;
/// How many observations the agreement of callers and callee is worth at most.
const WORTH_OF_CALLS: f64 = 3.0;
/// How many times callers and callees correct each other.
const ROUNDS: usize = 2;

pub(super) struct Program {
    pub(super) functions: BTreeMap<FunctionId, Model>,
    samples: BTreeMap<u64, u64>,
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
        sampled
            .into_iter()
            .for_each(|id| _ = program.include(binary, id));
        let mut indirect = BTreeMap::<u64, BTreeMap<u64, f64>>::new();
        for (run @ (start, branch), seen) in traces.sorted() {
            let Some(id) = binary.function_at(start) else {
                continue;
            };
            program.include(binary, id).add_run(run, seen);
            if binary
                .instruction(branch.from)
                .is_some_and(|i| matches!(i.flow, Flow::Call(None) | Flow::Jump(None)))
            {
                *indirect
                    .entry(branch.from)
                    .or_default()
                    .entry(branch.to)
                    .or_default() += seen.times;
            }
        }
        indirect
            .into_iter()
            .for_each(|(call, seen)| program.suggest_targets(call, seen.into_iter().collect()));
        program
            .functions
            .values_mut()
            .for_each(|model| model.fit(&[]));
        for _ in 0..ROUNDS {
            program.refit(binary);
        }
        program
            .functions
            .values_mut()
            .for_each(Model::follow_traces);
        program.rescale(binary);
        program
    }

    pub(super) fn include(&mut self, binary: &mut Binary<'_>, id: FunctionId) -> &mut Model {
        self.functions
            .entry(id)
            .or_insert_with(|| Model::new(graph::blocks(binary, id), &self.samples))
    }

    /// Gives an indirect call these weighted targets, unless it has some.
    pub(super) fn suggest_targets(&mut self, call: u64, mut targets: Vec<(u64, f64)>) {
        let sum: f64 = targets.iter().map(|target| target.1).sum();
        targets.iter_mut().for_each(|target| target.1 /= sum);
        if sum > 0.0 {
            self.targets.entry(call).or_insert(targets);
        }
    }

    /// A block's calls, and its jump if that may leave the function: source, target and share.
    fn calls<'s>(&'s self, block: &'s Block) -> impl Iterator<Item = (u64, u64, f64)> {
        block.instructions.iter().flat_map(|instruction| {
            let known = self.targets.get(&instruction.address);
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

    /// How often each function is called, going by its callers.
    fn call_counts(&self, binary: &mut Binary<'_>) -> BTreeMap<FunctionId, f64> {
        let mut counts = BTreeMap::new();
        for (block, count) in self.functions.values().flat_map(Model::counts) {
            for (_, to, share) in self.calls(block) {
                if let Some(id) = entered(binary, to) {
                    *counts.entry(id).or_default() += count * share;
                }
            }
        }
        // Not every call through a pointer is known, so then the callers only set a floor.
        counts.retain(|id, count| {
            let entries = self.functions.get(id).map_or(0.0, Model::entries);
            *count >= FAINTEST && (entries < *count || !binary.is_address_taken(*id))
        });
        counts
    }

    /// A function is entered as often as it is called, yet the two were estimated from different
    /// samples. This fits everything again, with each side's figure as a hint to the other.
    fn refit(&mut self, binary: &mut Binary<'_>) {
        let mut callees = BTreeMap::new();
        for (id, count) in self.call_counts(binary) {
            let model = self.include(binary, id);
            let evidence = model.samples.max(count * 4.0);
            let hint = Hint {
                count,
                worth: WORTH_OF_CALLS * evidence / (evidence + 10.0),
            };
            callees.insert(
                id,
                (
                    hint,
                    ((model.entries() + FAINTEST) / (count + FAINTEST)).clamp(0.1, 10.0),
                ),
            );
        }
        let mut block_hint = |(block, count): (&Block, f64)| {
            // The more of a callee's calls come from here, the more it says about this block.
            let hints = self.calls(block).filter_map(|(_, to, share)| {
                let (calls, ratio) = callees.get(&entered(binary, to)?)?;
                Some(Hint {
                    count: count * ratio,
                    worth: calls.worth * count * share * share / calls.count,
                })
            });
            hints
                .max_by(|a, b| a.worth.total_cmp(&b.worth))
                .unwrap_or_default()
        };
        let hints: Vec<Vec<Hint>> = self
            .functions
            .values()
            .map(|m| m.counts().map(&mut block_hint).collect())
            .collect();
        for ((id, model), mut hints) in self.functions.iter_mut().zip(hints) {
            hints.extend(callees.get(id).map(|callee| callee.0));
            model.fit(&hints);
        }
    }

    /// Moves each function's counts as a whole towards what its callers say: halfway if it has
    /// many samples of its own, and all the way if it has none.
    fn rescale(&mut self, binary: &mut Binary<'_>) {
        let own: BTreeMap<FunctionId, f64> = self
            .functions
            .iter()
            .map(|(id, m)| (*id, m.entries()))
            .collect();
        for _ in 0..4 {
            for (id, calls) in self.call_counts(binary) {
                let Some(model) = self
                    .functions
                    .get_mut(&id)
                    .filter(|model| model.entries() > 0.0)
                else {
                    continue;
                };
                let pull = 1.0 - 0.5 * model.samples / (model.samples + 2.0);
                // A function that loops for long is entered too seldom for that to be known.
                let limit = 2.0 + 200.0 / (model.samples + 1.0);
                let factor = (calls / own[&id]).powf(pull).clamp(1.0 / limit, limit);
                model.scale(factor * own[&id] / model.entries());
            }
        }
    }

    pub(super) fn add_block(&self, tally: &mut Tally, block: &Block, count: f64) {
        let faintest = if block.is_traced {
            FAINTEST_TRACED
        } else {
            FAINTEST
        };
        if count >= faintest {
            let scaled = |share: f64| (count * share * SCALE).ceil() as u64;
            tally.add_range(block.first().address, block.last().address, scaled(1.0));
            self.calls(block)
                .for_each(|(from, to, share)| tally.add_branch(from, to, scaled(share)));
        }
    }
}

fn entered(binary: &mut Binary<'_>, address: u64) -> Option<FunctionId> {
    binary
        .function_at(address)
        .filter(|&id| binary.function(id).entries.contains(&address))
}
