//! Estimates for all functions, made to agree across calls.

use std::collections::BTreeMap;

use pgokit_binary::{Binary, Flow, FunctionId};

use super::function::{Hint, Model};
use super::graph::{self, Block};
use super::traces::Traces;
use super::tuning::TUNING;
use crate::counts::{AddressCounts, EXTERNAL, Pairs};

/// The count of a block whose plain instructions drew one sample each.
const SCALE: f64 = 1000.0;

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
        for id in sampled {
            program.include(binary, id);
        }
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
        for (call, seen) in indirect {
            program.suggest_targets(call, seen.into_iter().collect());
        }
        for model in program.functions.values_mut() {
            model.fit(&[]);
        }
        for _ in 0..TUNING.refit_rounds {
            program.refit(binary);
        }
        for model in program.functions.values_mut() {
            model.follow_traces();
        }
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
        for target in &mut targets {
            target.1 /= sum;
        }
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
            *count >= TUNING.cold_count && (entries < *count || !binary.is_address_taken(*id))
        });
        counts
    }

    /// A function is entered as often as it is called, yet the two were estimated from different
    /// samples. This fits everything again, with each side's figure as a hint to the other.
    fn refit(&mut self, binary: &mut Binary<'_>) {
        let mut callees = BTreeMap::new();
        for (id, count) in self.call_counts(binary) {
            let model = self.include(binary, id);
            let evidence = model.samples.max(count * TUNING.samples_per_call);
            let hint = Hint {
                count,
                weight: TUNING.call_weight * evidence
                    / (evidence + TUNING.call_half_weight_samples),
            };
            let ratio = (model.entries() + TUNING.cold_count) / (count + TUNING.cold_count);
            let limit = TUNING.max_call_correction;
            callees.insert(id, (hint, ratio.clamp(1.0 / limit, limit)));
        }
        let mut block_hint = |(block, count): (&Block, f64)| {
            // The more of a callee's calls come from here, the more it says about this block.
            let hints = self.calls(block).filter_map(|(_, to, share)| {
                let (calls, ratio) = callees.get(&entered(binary, to)?)?;
                Some(Hint {
                    count: count * ratio,
                    weight: calls.weight * count * share * share / calls.count,
                })
            });
            hints
                .max_by(|a, b| a.weight.total_cmp(&b.weight))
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
        for _ in 0..TUNING.rescale_rounds {
            for (id, calls) in self.call_counts(binary) {
                let Some(model) = self
                    .functions
                    .get_mut(&id)
                    .filter(|model| model.entries() > 0.0)
                else {
                    continue;
                };
                let pull = 1.0
                    - 0.5 * model.samples / (model.samples + TUNING.rescale_half_weight_samples);
                let limit =
                    TUNING.rescale_limit + TUNING.rescale_limit_samples / (model.samples + 1.0);
                let factor = (calls / own[&id]).powf(pull).clamp(1.0 / limit, limit);
                model.scale(factor * own[&id] / model.entries());
            }
        }
    }

    pub(super) fn add_block(&self, counts: &mut AddressCounts, block: &Block, count: f64) {
        if count < cold_count(block) || count.is_nan() {
            return;
        }
        let scaled = |share: f64| (count * share * SCALE).ceil() as u64;
        counts.add_range(block.first().address, block.last().address, scaled(1.0));
        for (from, to, share) in self.calls(block) {
            counts.add_branch(from, to, scaled(share));
        }
    }

    pub(super) fn edges(&self) -> Pairs {
        let mut edges = Pairs::default();
        for (from, to, count) in self.functions.values().flat_map(Model::edges) {
            if count >= cold_count(from).max(cold_count(to)) {
                let pair = (from.last().address, to.first().address);
                edges.add(pair, (count * SCALE).ceil() as u64);
            }
        }
        edges.compact();
        edges
    }
}

fn cold_count(block: &Block) -> f64 {
    if block.is_traced {
        TUNING.cold_traced_count
    } else {
        TUNING.cold_count
    }
}

fn entered(binary: &mut Binary<'_>, address: u64) -> Option<FunctionId> {
    binary
        .function_at(address)
        .filter(|&id| binary.function(id).entries.contains(&address))
}
