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

impl Hint {
    /// What its callers' `count` says about the entries of a function that has so many `samples`.
    pub(super) fn of_calls(count: f64, samples: f64) -> Self {
        let evidence = samples.max(count * TUNING.samples_per_call);
        Self {
            count,
            weight: TUNING.call_weight * evidence / (evidence + TUNING.call_half_weight_samples),
        }
    }
}

/// What traces say about a function as a whole.
#[derive(Default)]
pub(super) struct Traced {
    /// Its work, in the traces' own unit.
    pub(super) work: f64,
    /// The sum of each part of that work times the independent observations that it rests on.
    observed_work: f64,
    entries: Seen,
}

impl Traced {
    pub(super) fn correct(&mut self, factor: f64) {
        self.work *= factor;
        self.observed_work *= factor;
    }

    /// How many independent observations the work rests on.
    pub(super) fn observations(&self) -> f64 {
        self.observed_work / self.work
    }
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
    let seen = samples.range(block.first().address + 1..block.last().end());
    let seen: f64 = seen.map(|(_, &count)| count as f64).sum();
    let inner_cost: f64 = timed.iter().map(cost).sum();
    // The first instruction shows the time of getting there, which a mispredicted branch makes long.
    // So it may not say much more than the rest of the block does.
    let mut arrivals = samples
        .get(&block.first().address)
        .map_or(0.0, |&n| n as f64);
    if inner_cost > TUNING.arrival_cost {
        let expected = (seen + 1.0) * TUNING.arrival_cost / inner_cost;
        arrivals = arrivals.min(TUNING.max_arrival_surplus * expected);
    }
    (
        seen + TUNING.arrival_trust * arrivals,
        inner_cost + TUNING.arrival_trust * TUNING.arrival_cost,
    )
}

// Node 0 is the caller, 1 the entry, and 2 stands between indirect jumps and their targets.
// Each block is three nodes in a row, so that its samples and its hint each have an arc.
pub(super) const CALLER: usize = 0;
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
    pub(super) traced: Traced,
    /// The edges that traces took, by pair of nodes.
    traced_edges: BTreeMap<(usize, usize), Seen>,
    /// One for the samples of each block, one for the hint of each, the entry, and the rest.
    pub(super) arcs: Vec<Arc>,
    /// For each arc, in samples per plain instruction.
    pub(super) flows: Vec<f64>,
    /// Made when first needed: a function that only lies on the way to others is never fitted.
    network: Option<Network>,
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
        let in_block = |block: &Block| samples.range(block.first().address..block.last().end());
        let samples = blocks
            .iter()
            .flat_map(in_block)
            .map(|(_, &n)| n as f64)
            .sum();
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
        Self {
            blocks,
            samples,
            network: None,
            traced: Traced::default(),
            traced_edges: BTreeMap::new(),
            flows: vec![0.0; arcs.len()],
            arcs,
        }
    }

    /// Each block with its count.
    pub(super) fn counts(&self) -> impl Iterator<Item = (&Block, f64)> {
        self.blocks.iter().zip(self.flows.iter().copied())
    }

    pub(super) fn nodes(&self) -> usize {
        top(self.blocks.len())
    }

    /// Whether an arc is one that the function's code does not show.
    pub(super) fn is_hidden(&self, arc: usize) -> bool {
        arc > self.entry_arc() && self.arcs[arc].exposure == TUNING.hidden_edge_cost
    }

    /// Whether a block is taken to have run.
    pub(super) fn is_warm(&self, block: usize) -> bool {
        self.blocks[block].has_run || self.flows[block] >= TUNING.cold_count
    }

    pub(super) fn has_run(&self) -> bool {
        (0..self.blocks.len()).any(|block| self.is_warm(block))
    }

    /// Each block that is taken to have run, with its count.
    pub(super) fn warm_counts(&self) -> impl Iterator<Item = (&Block, f64)> {
        let warm = (0..self.blocks.len()).filter(|&block| self.is_warm(block));
        warm.map(|block| (&self.blocks[block], self.flows[block]))
    }

    /// Each direct edge that is taken to have run, with its count.
    pub(super) fn warm_edges(&self) -> impl Iterator<Item = (&Block, &Block, f64)> {
        self.arcs
            .iter()
            .zip(&self.flows)
            .filter_map(|(arc, &flow)| {
                let from = arc.from.checked_sub(top(0))? / 3;
                let to = arc.to.checked_sub(top(0))? / 3;
                let is_warm = self.is_warm(from) && self.is_warm(to) && flow >= TUNING.least_count;
                (arc.from == bottom(from) && is_warm)
                    .then(|| (&self.blocks[from], &self.blocks[to], flow))
            })
    }

    /// Notes that an arc was taken, however seldom.
    pub(super) fn note_flow(&mut self, arc: usize) {
        self.flows[arc] = self.flows[arc].max(TUNING.least_count);
        if let Some(block) = self.blocks.get_mut(arc) {
            block.has_run = true;
        }
    }

    fn entry_arc(&self) -> usize {
        2 * self.blocks.len()
    }

    pub(super) fn entries(&self) -> f64 {
        self.flows[self.entry_arc()]
    }

    /// The samples that its counts should draw.
    pub(super) fn work(&self) -> f64 {
        let blocks = self.counts().zip(&self.arcs);
        blocks.map(|((_, count), arc)| count * arc.exposure).sum()
    }

    /// How many observations the number of entries rests on, given the function's work. Without
    /// traces that depends on how much of the work lies outside loops, since a loop's time does not
    /// show how often it was started.
    pub(super) fn call_weight(&self) -> f64 {
        let blocks = self.counts().zip(&self.arcs);
        let outside_loops: f64 = blocks
            .map(|((_, count), arc)| count.min(self.entries()) * arc.exposure)
            .sum();
        let traced = TUNING.traced_call_worth * self.traced.entries.odds_weight();
        let traced = traced / (1.0 + TUNING.traced_call_bias * traced);
        TUNING.untraced_call_weight * outside_loops / self.work() + traced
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
        for (block, arc) in self.blocks[first..=last]
            .iter_mut()
            .zip(&self.arcs[first..])
        {
            block.has_run = true;
            // A run that starts where a call returned goes on with a block that was counted.
            if start <= block.first().address {
                self.traced.work += seen.count * arc.exposure;
                self.traced.observed_work += seen.count * arc.exposure * seen.count_weight();
            }
        }
        let mut note_edge = |from, to| self.traced_edges.entry((from, to)).or_default().add(seen);
        for index in first..last {
            // A `switch` may jump to the very next instruction, which no trace shows as a branch.
            if self.blocks[index].last().flow == Flow::Jump(None) {
                note_edge(bottom(index), SWITCH);
                note_edge(SWITCH, top(index + 1));
            } else {
                note_edge(bottom(index), top(index + 1));
            }
        }
        let end = self.blocks[last].last();
        match (end.flow, graph::find(&self.blocks, branch.to)) {
            _ if end.address != branch.from || matches!(end.flow, Flow::Call(_)) => {}
            (Flow::Return, _) | (_, None) => {
                note_edge(bottom(last), CALLER);
                // Exits count the entries, since a loop may start where the function does.
                self.traced.entries.add(seen);
            }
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
        if self.network.is_some() && hints.iter().all(|hint| hint.weight == 0.0) {
            return;
        }
        for (arc, hint) in self.arcs[self.blocks.len()..].iter_mut().zip(hints) {
            arc.seen = hint.weight;
            arc.exposure = (hint.weight / hint.count.max(1e-3)).max(TUNING.edge_cost);
        }
        let nodes = self.nodes();
        let network = (self.network).get_or_insert_with(|| Network::new(nodes, &self.arcs));
        self.flows = solve(network, &self.arcs);
    }

    /// Corrects the probability of each edge by what traces saw, and keeps the function's total work.
    pub(super) fn follow_traces(&mut self) {
        let Some(network) = self
            .network
            .as_ref()
            .filter(|_| !self.traced_edges.is_empty())
        else {
            return;
        };
        let nodes = self.nodes();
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
            let chance = if seen.count > 0.0 {
                let traced = seen.count / all.count;
                (seen.odds_weight() + prior)
                    / (seen.odds_weight() / traced
                        + prior / fitted.max(traced / TUNING.max_prior_discount))
            } else {
                prior / (all.odds_weight() + prior / fitted)
            };
            sums[arc.from] += chance;
            chances.push(chance);
        }
        for (chance, arc) in chances.iter_mut().zip(&self.arcs) {
            *chance /= sums[arc.from];
        }
        let visits = network.visits(&self.arcs, &chances);
        let before = self.work();
        self.flows = self
            .arcs
            .iter()
            .zip(chances)
            .map(|(arc, chance)| visits[arc.from] * chance)
            .collect();
        self.scale(before.max(0.5) / self.work());
    }
}
