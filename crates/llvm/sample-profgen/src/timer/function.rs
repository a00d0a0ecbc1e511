//! Block counts for one function, from the time that its instructions took.

use std::collections::BTreeMap;

use pgokit_binary::{Flow, Instruction, Work};

use super::graph::{self, Block};
use super::network::Network;
use super::solver::{Arc, solve};
use super::traces::{Run, Seen};

/// An estimate from elsewhere of how often something ran.
#[derive(Clone, Copy, Default)]
pub(super) struct Hint {
    pub(super) count: f64,
    /// How many observations it is worth.
    pub(super) worth: f64,
}

/// How many observations each instruction of a block is worth at most.
const TRUST: f64 = 0.5;
/// How many sightings in traces the chance that was fitted to the samples is worth.
const FITTED_WORTH: f64 = 0.5;

/// The samples of a block, and how many one execution should draw, in plain instructions.
fn observe(block: &Block, samples: &BTreeMap<u64, u64>) -> (f64, f64) {
    /// Arriving by a branch or a return, which is sometimes mispredicted.
    const ARRIVAL: f64 = 2.0;
    let cost = |instruction: &Instruction| match (instruction.flow, instruction.work) {
        (Flow::Call(_), _) => ARRIVAL,
        (_, Work::Slow) => 10.0,
        (_, Work::Memory) => 1.5,
        (_, Work::Padding) => 0.5,
        _ => 1.0,
    };
    // An interrupt waits for the oldest instruction to finish, so its time shows on the next:
    // that of the block's last instruction shows in another block.
    let timed = &block.instructions[..block.instructions.len() - 1];
    let seen = samples
        .range(block.first().address..=block.last().address)
        .map(|(_, &count)| count as f64);
    (seen.sum(), ARRIVAL + timed.iter().map(cost).sum::<f64>())
}

// Node 0 is the caller, 1 the way in, and 2 stands between indirect jumps and their targets.
// Each block is three nodes in a row, so that its samples and its hint each have an arc.
const CALLER: usize = 0;
const DOOR: usize = 1;
const SWITCH: usize = 2;

fn top(block: usize) -> usize {
    3 + 3 * block
}

fn bottom(block: usize) -> usize {
    top(block) + 2
}

fn free(from: usize, to: usize) -> Arc {
    Arc {
        from,
        to,
        seen: 0.0,
        exposure: 0.01,
        trust: 1e12,
    }
}

/// For what the graph does not show: exceptions, `longjmp`, tables that were not found.
fn unlikely(from: usize, to: usize) -> Arc {
    Arc {
        exposure: 1000.0,
        ..free(from, to)
    }
}

/// A function that ran: its flow graph, what was seen of it, and the estimate so far.
pub(super) struct Model {
    pub(super) blocks: Vec<Block>,
    pub(super) samples: f64,
    /// The turns that traces took, by pair of nodes.
    turns: BTreeMap<(usize, usize), Seen>,
    /// One for the samples of each block, one for the hint of each, the way in, and the rest.
    arcs: Vec<Arc>,
    /// For each arc, in samples per plain instruction.
    flows: Vec<f64>,
    network: Network,
}

impl Model {
    pub(super) fn new(blocks: Vec<Block>, samples: &BTreeMap<u64, u64>) -> Self {
        let observed = |(index, block): (usize, &Block)| {
            let (seen, exposure) = observe(block, samples);
            let trust = TRUST * block.instructions.len() as f64;
            Arc {
                from: top(index),
                to: top(index) + 1,
                seen,
                exposure,
                trust,
            }
        };
        let mut arcs: Vec<Arc> = blocks.iter().enumerate().map(observed).collect();
        let samples = arcs.iter().map(|arc| arc.seen).sum();
        arcs.extend((0..blocks.len()).map(|index| free(top(index) + 1, bottom(index))));
        arcs.extend([
            free(CALLER, DOOR),
            unlikely(DOOR, SWITCH),
            unlikely(SWITCH, CALLER),
        ]);
        for (index, block) in blocks.iter().enumerate() {
            let (enter, leave) = (top(index), bottom(index));
            arcs.extend(block.successors.iter().map(|&next| free(leave, top(next))));
            arcs.push(if block.is_entry {
                free(DOOR, enter)
            } else {
                unlikely(CALLER, enter)
            });
            arcs.push(if block.is_exit {
                free(leave, CALLER)
            } else {
                unlikely(leave, CALLER)
            });
            arcs.extend(block.is_case.then(|| free(SWITCH, enter)));
            arcs.extend((block.last().flow == Flow::Jump(None)).then(|| free(leave, SWITCH)));
        }
        let network = Network::new(top(blocks.len()), &arcs);
        Self {
            blocks,
            samples,
            network,
            turns: BTreeMap::new(),
            flows: vec![0.0; arcs.len()],
            arcs,
        }
    }

    /// Each block with its count.
    pub(super) fn counts(&self) -> impl Iterator<Item = (&Block, f64)> {
        self.blocks.iter().zip(self.flows.iter().copied())
    }

    pub(super) fn entries(&self) -> f64 {
        self.flows[2 * self.blocks.len()]
    }

    pub(super) fn scale(&mut self, factor: f64) {
        self.flows.iter_mut().for_each(|flow| *flow *= factor);
    }

    pub(super) fn add_run(&mut self, (start, branch): Run, seen: Seen) {
        let find = |address| graph::find(&self.blocks, address);
        let Some((first, last)) = find(start).zip(find(branch.from)) else {
            return;
        };
        self.blocks[first..=last]
            .iter_mut()
            .for_each(|block| block.is_traced = true);
        let mut turn = |from, to| self.turns.entry((from, to)).or_default().add(seen);
        (first..last).for_each(|index| turn(bottom(index), top(index + 1)));
        let end = self.blocks[last].last();
        match (end.flow, graph::find(&self.blocks, branch.to)) {
            _ if end.address != branch.from || matches!(end.flow, Flow::Call(_)) => {}
            (Flow::Return, _) | (_, None) => turn(bottom(last), CALLER),
            (Flow::Jump(None), Some(case)) => {
                turn(bottom(last), SWITCH);
                turn(SWITCH, top(case));
            }
            (_, Some(next)) => turn(bottom(last), top(next)),
        }
    }

    /// Finds the flow that best explains the samples, with a hint for each block and then one
    /// for the entries.
    pub(super) fn fit(&mut self, hints: &[Hint]) {
        for (arc, hint) in self.arcs[self.blocks.len()..].iter_mut().zip(hints) {
            (arc.seen, arc.exposure) = (hint.worth, (hint.worth / hint.count.max(1e-3)).max(0.01));
        }
        self.flows = solve(&self.network, &self.arcs);
    }

    /// Corrects the chance of each turn by what traces saw, and keeps the function's total work.
    pub(super) fn follow_traces(&mut self) {
        if self.turns.is_empty() {
            return;
        }
        let nodes = top(self.blocks.len());
        let (mut flow_out, mut seen_out) = (vec![0.0; nodes], vec![Seen::default(); nodes]);
        let mut turns = self.turns.clone();
        let seen: Vec<Seen> = self
            .arcs
            .iter()
            .map(|arc| turns.remove(&(arc.from, arc.to)).unwrap_or_default())
            .collect();
        for ((arc, flow), &seen) in self.arcs.iter().zip(&self.flows).zip(&seen) {
            flow_out[arc.from] += flow;
            seen_out[arc.from].add(seen);
        }
        // The fitted chance counts as a few sightings. The result is their pooled rate.
        let (prior, mut sums) = (FITTED_WORTH, vec![0.0; nodes]);
        let mut chances = Vec::with_capacity(seen.len());
        for ((arc, flow), seen) in self.arcs.iter().zip(&self.flows).zip(&seen) {
            let (fitted, all) = (flow / flow_out[arc.from], seen_out[arc.from]);
            let chance = if seen.times > 0.0 {
                let traced = seen.times / all.times;
                (seen.worth() + prior) / (seen.worth() / traced + prior / fitted.max(traced / 4.0))
            } else {
                prior / (all.worth() + prior / fitted)
            };
            sums[arc.from] += chance;
            chances.push(chance);
        }
        chances
            .iter_mut()
            .zip(&self.arcs)
            .for_each(|(chance, arc)| *chance /= sums[arc.from]);
        let visits = self.network.visits(&self.arcs, &chances);
        let work = |model: &Self| {
            model
                .counts()
                .zip(&model.arcs)
                .map(|((_, n), arc)| n * arc.exposure)
                .sum::<f64>()
        };
        let before = work(self);
        self.flows = self
            .arcs
            .iter()
            .zip(chances)
            .map(|(arc, chance)| visits[arc.from] * chance)
            .collect();
        self.scale(before.max(0.5) / work(self));
    }
}
