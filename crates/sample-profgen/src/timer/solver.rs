//! The likeliest flow through a network in which some arcs were observed.
//!
//! An arc with flow `f` is expected to be seen `exposure × f` times. The solver maximises the
//! likelihood of what was seen, subject to as much leaving each node as enters it. It is a
//! primal-dual interior-point method; each step solves for node potentials in a resistor network.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use foldhash::HashMap;

const STEPS: usize = 36;
/// The pull away from zero on every arc in the end, in observations. It spreads flow evenly
/// over routes that the observations cannot tell apart.
const PRIOR: f64 = 1e-3;

#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) seen: f64,
    pub(super) exposure: f64,
    /// How many observations it is worth at most: the exposure is itself only a guess, which
    /// more samples do not improve.
    pub(super) trust: f64,
}

/// The flow on each arc. Every node must lie on a cycle through node 0.
pub(super) fn solve(nodes: usize, arcs: &[Arc]) -> Vec<f64> {
    let network = Network::new(nodes, arcs);
    let (seen, exposure) = arcs
        .iter()
        .fold((1.0, 1.0), |(s, e), arc| (s + arc.seen, e + arc.exposure));
    let mut flows = vec![seen / exposure; arcs.len()];
    let mut prior = 1.0_f64;
    let mut prices: Vec<f64> = arcs
        .iter()
        .map(|arc| (arc.seen.min(arc.trust) + prior) * exposure / seen)
        .collect();
    for _ in 0..STEPS {
        // With these, an arc's flow after a full step is `rest - conductance × voltage`.
        let mut steps = Vec::with_capacity(arcs.len());
        for ((arc, &flow), &price) in arcs.iter().zip(&flows).zip(&prices) {
            let weight = arc.trust / (arc.trust + (flow * arc.exposure + arc.seen) / 2.0);
            let (gain, cost) = (weight * arc.seen + prior, weight * arc.exposure);
            steps.push((
                flow / price,
                gain / price + flow - flow / price * cost,
                cost,
            ));
        }
        let potentials = network.potentials(arcs, steps.iter().map(|step| (step.0, step.1)));
        let goals: Vec<(f64, f64)> = (arcs.iter().zip(steps))
            .map(|(arc, (conductance, rest, cost))| {
                let voltage = potentials[arc.from] - potentials[arc.to];
                (rest - conductance * voltage, cost + voltage)
            })
            .collect();
        let reach = approach(&mut flows, goals.iter().map(|goal| goal.0))
            .min(approach(&mut prices, goals.iter().map(|goal| goal.1)));
        prior = (prior * (1.0 - 0.7 * reach)).max(PRIOR);
    }
    flows
}

/// Moves `values` as far towards `goals` as keeps them all positive, and says how far that is.
fn approach(values: &mut [f64], goals: impl Iterator<Item = f64> + Clone) -> f64 {
    let falling = values
        .iter()
        .zip(goals.clone())
        .filter(|(value, goal)| goal < value);
    let reach = falling
        .map(|(value, goal)| 0.95 * value / (value - goal))
        .fold(1.0, f64::min);
    for (value, goal) in values
        .iter_mut()
        .zip(goals)
        .filter(|(_, goal)| goal.is_finite())
    {
        *value += reach * (goal - *value);
    }
    reach
}

/// The removal of one node: its neighbours, each with the link to it, and the links between
/// each pair of them.
struct Removal {
    node: usize,
    neighbours: Vec<(usize, usize)>,
    bridges: Vec<usize>,
}

/// A plan for solving the network by removing nodes, those with fewest neighbours first. Flow
/// graphs are nearly trees, so few new links arise.
struct Network {
    nodes: usize,
    links: HashMap<(usize, usize), usize>,
    removals: Vec<Removal>,
}

impl Network {
    fn new(nodes: usize, arcs: &[Arc]) -> Self {
        let mut network = Self {
            nodes,
            links: HashMap::default(),
            removals: Vec::new(),
        };
        let mut adjacent = vec![BTreeSet::new(); nodes];
        for arc in arcs.iter().filter(|arc| arc.from != arc.to) {
            network.link(arc.from, arc.to, &mut adjacent);
        }
        let mut queue: BinaryHeap<_> = (1..nodes)
            .map(|n| Reverse((adjacent[n].len(), n)))
            .collect();
        while let Some(Reverse((degree, node))) = queue.pop() {
            if node == 0 || degree == 0 || degree != adjacent[node].len() {
                continue;
            }
            let around: Vec<usize> = std::mem::take(&mut adjacent[node]).into_iter().collect();
            let mut removal = Removal {
                node,
                neighbours: Vec::new(),
                bridges: Vec::new(),
            };
            for (index, &a) in around.iter().enumerate() {
                adjacent[a].remove(&node);
                removal
                    .neighbours
                    .push((a, network.links[&(a.min(node), a.max(node))]));
                removal.bridges.extend(
                    around[..index]
                        .iter()
                        .map(|&b| network.link(a, b, &mut adjacent)),
                );
            }
            queue.extend(around.iter().map(|&a| Reverse((adjacent[a].len(), a))));
            network.removals.push(removal);
        }
        network
    }

    fn link(&mut self, a: usize, b: usize, adjacent: &mut [BTreeSet<usize>]) -> usize {
        adjacent[a].insert(b);
        adjacent[b].insert(a);
        let next = self.links.len();
        *self.links.entry((a.min(b), a.max(b))).or_insert(next)
    }

    /// The potentials, with node 0 at 0, that balance every node, given each arc's conductance
    /// and its flow at no voltage.
    fn potentials(&self, arcs: &[Arc], terms: impl Iterator<Item = (f64, f64)>) -> Vec<f64> {
        let (mut conductances, mut surplus) = (vec![0.0; self.links.len()], vec![0.0; self.nodes]);
        for (arc, (conductance, rest)) in arcs.iter().zip(terms).filter(|(a, _)| a.from != a.to) {
            conductances[self.links[&(arc.from.min(arc.to), arc.from.max(arc.to))]] += conductance;
            surplus[arc.from] += rest;
            surplus[arc.to] -= rest;
        }
        let total = |removal: &Removal, conductances: &[f64]| -> f64 {
            removal
                .neighbours
                .iter()
                .map(|&(_, link)| conductances[link])
                .sum()
        };
        for removal in &self.removals {
            let (total, mut bridges) = (total(removal, &conductances), removal.bridges.iter());
            for (index, &(neighbour, link)) in removal.neighbours.iter().enumerate() {
                let share = conductances[link] / total;
                surplus[neighbour] += share * surplus[removal.node];
                for (&(_, other), &bridge) in removal.neighbours[..index].iter().zip(&mut bridges) {
                    conductances[bridge] += share * conductances[other];
                }
            }
        }
        let mut potentials = vec![0.0; self.nodes];
        for removal in self.removals.iter().rev() {
            let pulls = removal
                .neighbours
                .iter()
                .map(|&(n, link)| conductances[link] * potentials[n]);
            potentials[removal.node] =
                (surplus[removal.node] + pulls.sum::<f64>()) / total(removal, &conductances);
        }
        potentials
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unobserved_arm_takes_what_the_other_leaves() {
        let arc = |from, to, seen, exposure| Arc {
            from,
            to,
            seen,
            exposure,
            trust: 1e9,
        };
        let arcs = [
            arc(0, 1, 900.0, 9.0),
            arc(1, 2, 60.0, 2.0),
            arc(1, 2, 0.0, 1e-6),
            arc(2, 0, 100.0, 1.0),
        ];
        let flows: Vec<f64> = solve(3, &arcs).into_iter().map(f64::round).collect();
        assert_eq!(flows, [100.0, 30.0, 70.0, 100.0]);
    }
}
