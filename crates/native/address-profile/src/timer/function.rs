//! Block counts for one function, from the time that its instructions took.

use std::collections::BTreeMap;

use pgokit_binary::{Flow, Instruction, Work};

use super::graph::{self, Block};
use super::network::{Arc, Network};
use super::solver::solve;
use super::traces::{Run, Seen};
use super::tuning::TUNING;

/// An estimate from elsewhere of how often something ran.
#[derive(Clone, Copy, Default)]
pub(super) struct Hint {
    pub(super) count: f64,
    /// How many observations it is worth.
    pub(super) weight: f64,
}

/// The samples of a block, and how many one execution should draw, in plain instructions.
fn observe(block: &Block, samples: &BTreeMap<u64, u64>) -> (f64, f64) {
    let cost = |instruction: &Instruction| match (instruction.flow, instruction.work) {
        (Flow::Call(_), _) => TUNING.arrival_cost,
        (_, Work::Slow) => TUNING.slow_cost,
        (_, Work::Memory) => TUNING.memory_cost,
        (_, Work::Padding) => TUNING.padding_cost,
        _ => 1.0,
    };
    // An interrupt waits for the oldest instruction to finish, so its time shows on the next:
    // that of the block's last instruction shows in another block.
    let timed = &block.instructions[..block.instructions.len() - 1];
    let seen = samples
        .range(block.first().address..=block.last().address)
        .map(|(_, &count)| count as f64);
    (
        seen.sum(),
        TUNING.arrival_cost + timed.iter().map(cost).sum::<f64>(),
    )
}

// Node 0 is the caller, 1 the entry, and 2 stands between indirect jumps and their targets.
// Each block is three nodes in a row, so that its samples and its hint each have an arc.
const CALLER: usize = 0;
const ENTRY: usize = 1;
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
        exposure: TUNING.edge_cost,
        trust: 1e12,
    }
}

/// For what the graph does not show: exceptions, `longjmp`, tables that were not found.
fn hidden(from: usize, to: usize) -> Arc {
    Arc {
        exposure: TUNING.hidden_edge_cost,
        ..free(from, to)
    }
}

/// A function that ran: its flow graph, what was seen of it, and the estimate so far.
pub(super) struct Model {
    pub(super) blocks: Vec<Block>,
    pub(super) samples: f64,
    /// The edges that traces took, by pair of nodes.
    traced_edges: BTreeMap<(usize, usize), Seen>,
    /// One for the samples of each block, one for the hint of each, the entry, and the rest.
    arcs: Vec<Arc>,
    /// For each arc, in samples per plain instruction.
    flows: Vec<f64>,
    network: Network,
}

impl Model {
    pub(super) fn new(blocks: Vec<Block>, samples: &BTreeMap<u64, u64>) -> Self {
        let observed = |(index, block): (usize, &Block)| {
            let (seen, exposure) = observe(block, samples);
            let trust = TUNING.trust_per_instruction * block.instructions.len() as f64;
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
            free(CALLER, ENTRY),
            hidden(ENTRY, SWITCH),
            hidden(SWITCH, CALLER),
        ]);
        for (index, block) in blocks.iter().enumerate() {
            let enter = top(index);
            let leave = bottom(index);
            arcs.extend(block.successors.iter().map(|&next| free(leave, top(next))));
            arcs.push(if block.is_entry {
                free(ENTRY, enter)
            } else {
                hidden(CALLER, enter)
            });
            arcs.push(if block.is_exit {
                free(leave, CALLER)
            } else {
                hidden(leave, CALLER)
            });
            arcs.extend(block.is_case.then(|| free(SWITCH, enter)));
            arcs.extend((block.last().flow == Flow::Jump(None)).then(|| free(leave, SWITCH)));
        }
        arcs.shrink_to_fit();
        let network = Network::new(top(blocks.len()), &arcs);
        Self {
            blocks,
            samples,
            network,
            traced_edges: BTreeMap::new(),
            flows: vec![0.0; arcs.len()],
            arcs,
        }
    }

    /// Each block with its count.
    pub(super) fn counts(&self) -> impl Iterator<Item = (&Block, f64)> {
        self.blocks.iter().zip(self.flows.iter().copied())
    }

    /// Each direct edge between two blocks, with its count.
    pub(super) fn edges(&self) -> impl Iterator<Item = (&Block, &Block, f64)> {
        self.arcs
            .iter()
            .zip(&self.flows)
            .filter_map(|(arc, &flow)| {
                let from = arc.from.checked_sub(top(0))? / 3;
                let to = arc.to.checked_sub(top(0))? / 3;
                (arc.from == bottom(from)).then(|| (&self.blocks[from], &self.blocks[to], flow))
            })
    }

    pub(super) fn entries(&self) -> f64 {
        self.flows[2 * self.blocks.len()]
    }

    pub(super) fn scale(&mut self, factor: f64) {
        for flow in &mut self.flows {
            *flow *= factor;
        }
    }

    pub(super) fn add_run(&mut self, (start, branch): Run, seen: Seen) {
        let find = |address| graph::find(&self.blocks, address);
        let Some((first, last)) = find(start).zip(find(branch.from)) else {
            return;
        };
        for block in &mut self.blocks[first..=last] {
            block.is_traced = true;
        }
        let mut note_edge = |from, to| self.traced_edges.entry((from, to)).or_default().add(seen);
        for index in first..last {
            note_edge(bottom(index), top(index + 1));
        }
        let end = self.blocks[last].last();
        match (end.flow, graph::find(&self.blocks, branch.to)) {
            _ if end.address != branch.from || matches!(end.flow, Flow::Call(_)) => {}
            (Flow::Return, _) | (_, None) => note_edge(bottom(last), CALLER),
            (Flow::Jump(None), Some(case)) => {
                note_edge(bottom(last), SWITCH);
                note_edge(SWITCH, top(case));
            }
            (_, Some(next)) => note_edge(bottom(last), top(next)),
        }
    }

    /// Finds the flow that best explains the samples, with a hint for each block and then one
    /// for the entries.
    pub(super) fn fit(&mut self, hints: &[Hint]) {
        for (arc, hint) in self.arcs[self.blocks.len()..].iter_mut().zip(hints) {
            arc.seen = hint.weight;
            arc.exposure = (hint.weight / hint.count.max(1e-3)).max(TUNING.edge_cost);
        }
        self.flows = solve(&self.network, &self.arcs);
    }

    /// Corrects the probability of each edge by what traces saw, and keeps the function's total work.
    pub(super) fn follow_traces(&mut self) {
        if self.traced_edges.is_empty() {
            return;
        }
        let nodes = top(self.blocks.len());
        let mut flow_out = vec![0.0; nodes];
        let mut seen_out = vec![Seen::default(); nodes];
        let mut traced_edges = self.traced_edges.clone();
        let seen: Vec<Seen> = self
            .arcs
            .iter()
            .map(|arc| traced_edges.remove(&(arc.from, arc.to)).unwrap_or_default())
            .collect();
        for ((arc, flow), &seen) in self.arcs.iter().zip(&self.flows).zip(&seen) {
            flow_out[arc.from] += flow;
            seen_out[arc.from].add(seen);
        }
        let prior = TUNING.fitted_prior;
        let mut sums = vec![0.0; nodes];
        let mut chances = Vec::with_capacity(seen.len());
        for ((arc, flow), seen) in self.arcs.iter().zip(&self.flows).zip(&seen) {
            let fitted = flow / flow_out[arc.from];
            let all = seen_out[arc.from];
            let chance = if seen.times > 0.0 {
                let traced = seen.times / all.times;
                (seen.weight() + prior)
                    / (seen.weight() / traced
                        + prior / fitted.max(traced / TUNING.max_prior_discount))
            } else {
                prior / (all.weight() + prior / fitted)
            };
            sums[arc.from] += chance;
            chances.push(chance);
        }
        for (chance, arc) in chances.iter_mut().zip(&self.arcs) {
            *chance /= sums[arc.from];
        }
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
