//! Linear systems on a sparse graph, solved by removing one node at a time.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use foldhash::HashMap;

/// An edge of the network, with what was observed of it.
#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub(super) from: usize,
    pub(super) to: usize,
    /// How many times it was observed.
    pub(super) seen: f64,
    /// How many observations one unit of flow is expected to draw.
    pub(super) exposure: f64,
    /// How many observations it is worth at most: the exposure is itself only a guess, which
    /// more samples do not improve.
    pub(super) trust: f64,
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
pub(super) struct Network {
    nodes: usize,
    links: HashMap<(usize, usize), usize>,
    /// The link of each arc; nothing for a loop.
    arc_links: Vec<Option<usize>>,
    removals: Vec<Removal>,
}

impl Network {
    pub(super) fn new(nodes: usize, arcs: &[Arc]) -> Self {
        let mut network = Self {
            nodes,
            links: HashMap::default(),
            arc_links: Vec::new(),
            removals: Vec::new(),
        };
        let mut adjacent = vec![BTreeSet::new(); nodes];
        for arc in arcs {
            let link = (arc.from != arc.to).then(|| network.link(arc.from, arc.to, &mut adjacent));
            network.arc_links.push(link);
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
    pub(super) fn potentials(
        &self,
        arcs: &[Arc],
        terms: impl Iterator<Item = (f64, f64)>,
    ) -> Vec<f64> {
        let (mut conductances, mut surplus) = (vec![0.0; self.links.len()], vec![0.0; self.nodes]);
        for ((arc, (conductance, rest)), link) in arcs.iter().zip(terms).zip(&self.arc_links) {
            let Some(link) = *link else { continue };
            conductances[link] += conductance;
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

    /// How often a walk that takes each arc with the given chance visits each node, for each
    /// visit to node 0.
    pub(super) fn visits(&self, arcs: &[Arc], chances: &[f64]) -> Vec<f64> {
        let slot = |link: usize, from: usize, to: usize| 2 * link + usize::from(from < to);
        let mut rates = vec![0.0; 2 * self.links.len()];
        for ((arc, chance), link) in arcs.iter().zip(chances).zip(&self.arc_links) {
            let Some(link) = *link else { continue };
            rates[slot(link, arc.from, arc.to)] += chance;
        }
        let leaving = |removal: &Removal, rates: &[f64]| -> f64 {
            removal
                .neighbours
                .iter()
                .map(|&(next, link)| rates[slot(link, removal.node, next)])
                .sum()
        };
        for removal in &self.removals {
            let (node, total, mut bridges) = (
                removal.node,
                leaving(removal, &rates),
                removal.bridges.iter(),
            );
            for (index, &first) in removal.neighbours.iter().enumerate() {
                for (&second, &bridge) in removal.neighbours[..index].iter().zip(&mut bridges) {
                    for ((from, inward), (to, outward)) in [(first, second), (second, first)] {
                        let through = rates[slot(inward, from, node)]
                            * rates[slot(outward, node, to)]
                            / total;
                        rates[slot(bridge, from, to)] += through;
                    }
                }
            }
        }
        let mut visits = vec![1.0; self.nodes];
        for removal in self.removals.iter().rev() {
            let arrivals = removal
                .neighbours
                .iter()
                .map(|&(from, link)| visits[from] * rates[slot(link, from, removal.node)]);
            visits[removal.node] = arrivals.sum::<f64>() / leaving(removal, &rates);
        }
        visits
    }
}
