//! Linear systems on a sparse graph, solved by removing one node at a time.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::ops::Range;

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

/// The removal of one node, as ranges of [`Network::neighbours`] and [`Network::bridges`].
struct Removal {
    node: u32,
    neighbours: Range<u32>,
    first_bridge: u32,
}

/// A neighbour of a node that is removed, and the link to it.
#[derive(Clone, Copy)]
struct Neighbour {
    node: u32,
    link: u32,
}

/// A plan for solving the network by removing nodes, those with fewest neighbours first. Flow
/// graphs are nearly trees, so few new links arise.
///
/// One is kept for every function that ran, which is why its numbers are 32 bits wide.
pub(super) struct Network {
    nodes: usize,
    links: usize,
    /// The link of each arc; nothing for a loop.
    arc_links: Vec<Option<u32>>,
    removals: Vec<Removal>,
    neighbours: Vec<Neighbour>,
    /// For each removal, the link between each of its neighbours and each earlier one.
    bridges: Vec<u32>,
}

/// The undirected links between the nodes that are left.
struct Links {
    ids: HashMap<(u32, u32), u32>,
    adjacent: Vec<BTreeSet<u32>>,
}

impl Links {
    fn connect(&mut self, a: u32, b: u32) -> u32 {
        self.adjacent[a as usize].insert(b);
        self.adjacent[b as usize].insert(a);
        let next = self.ids.len() as u32;
        *self.ids.entry((a.min(b), a.max(b))).or_insert(next)
    }

    fn degree(&self, node: u32) -> usize {
        self.adjacent[node as usize].len()
    }
}

impl Network {
    pub(super) fn new(nodes: usize, arcs: &[Arc]) -> Self {
        let mut links = Links {
            ids: HashMap::default(),
            adjacent: vec![BTreeSet::new(); nodes],
        };
        let link_of =
            |arc: &Arc| (arc.from != arc.to).then(|| links.connect(arc.from as u32, arc.to as u32));
        let arc_links = arcs.iter().map(link_of).collect();
        let mut removals = Vec::with_capacity(nodes);
        let mut neighbours = Vec::new();
        let mut bridges = Vec::new();
        let mut queue: BinaryHeap<_> = (1..nodes as u32)
            .map(|node| Reverse((links.degree(node), node)))
            .collect();
        while let Some(Reverse((degree, node))) = queue.pop() {
            if node == 0 || degree == 0 || degree != links.degree(node) {
                continue;
            }
            let around = Vec::from_iter(std::mem::take(&mut links.adjacent[node as usize]));
            removals.push(Removal {
                node,
                neighbours: neighbours.len() as u32..(neighbours.len() + degree) as u32,
                first_bridge: bridges.len() as u32,
            });
            for (index, &a) in around.iter().enumerate() {
                links.adjacent[a as usize].remove(&node);
                let link = links.ids[&(a.min(node), a.max(node))];
                neighbours.push(Neighbour { node: a, link });
                bridges.extend(around[..index].iter().map(|&b| links.connect(a, b)));
            }
            queue.extend(around.iter().map(|&a| Reverse((links.degree(a), a))));
        }
        neighbours.shrink_to_fit();
        bridges.shrink_to_fit();
        Self {
            nodes,
            links: links.ids.len(),
            arc_links,
            removals,
            neighbours,
            bridges,
        }
    }

    fn neighbours_of(&self, removal: &Removal) -> &[Neighbour] {
        &self.neighbours[removal.neighbours.start as usize..removal.neighbours.end as usize]
    }

    /// The potentials, with node 0 at 0, that balance every node, given each arc's conductance
    /// and its flow at no voltage.
    pub(super) fn potentials(
        &self,
        arcs: &[Arc],
        terms: impl Iterator<Item = (f64, f64)>,
    ) -> Vec<f64> {
        let mut conductances = vec![0.0; self.links];
        let mut surplus = vec![0.0; self.nodes];
        for ((arc, (conductance, rest)), link) in arcs.iter().zip(terms).zip(&self.arc_links) {
            let Some(link) = *link else { continue };
            conductances[link as usize] += conductance;
            surplus[arc.from] += rest;
            surplus[arc.to] -= rest;
        }
        let total = |neighbours: &[Neighbour], conductances: &[f64]| -> f64 {
            neighbours
                .iter()
                .map(|next| conductances[next.link as usize])
                .sum()
        };
        for removal in &self.removals {
            let neighbours = self.neighbours_of(removal);
            let total = total(neighbours, &conductances);
            let mut bridges = self.bridges[removal.first_bridge as usize..].iter();
            for (index, next) in neighbours.iter().enumerate() {
                let share = conductances[next.link as usize] / total;
                surplus[next.node as usize] += share * surplus[removal.node as usize];
                for (other, &bridge) in neighbours[..index].iter().zip(&mut bridges) {
                    conductances[bridge as usize] += share * conductances[other.link as usize];
                }
            }
        }
        let mut potentials = vec![0.0; self.nodes];
        for removal in self.removals.iter().rev() {
            let node = removal.node as usize;
            let neighbours = self.neighbours_of(removal);
            let pull = |next: &Neighbour| {
                conductances[next.link as usize] * potentials[next.node as usize]
            };
            let pulls: f64 = neighbours.iter().map(pull).sum();
            potentials[node] = (surplus[node] + pulls) / total(neighbours, &conductances);
        }
        potentials
    }

    /// How often a walk that takes each arc with the given chance visits each node, for each
    /// visit to node 0.
    pub(super) fn visits(&self, arcs: &[Arc], chances: &[f64]) -> Vec<f64> {
        // Each link has a rate for either direction.
        let slot = |link: u32, from: u32, to: u32| 2 * link as usize + usize::from(from < to);
        let mut rates = vec![0.0; 2 * self.links];
        for ((arc, chance), link) in arcs.iter().zip(chances).zip(&self.arc_links) {
            let Some(link) = *link else { continue };
            rates[slot(link, arc.from as u32, arc.to as u32)] += chance;
        }
        let leaving = |removal: &Removal, rates: &[f64]| -> f64 {
            let rate = |next: &Neighbour| rates[slot(next.link, removal.node, next.node)];
            self.neighbours_of(removal).iter().map(rate).sum()
        };
        for removal in &self.removals {
            let neighbours = self.neighbours_of(removal);
            let total = leaving(removal, &rates);
            let mut bridges = self.bridges[removal.first_bridge as usize..].iter();
            for (index, first) in neighbours.iter().enumerate() {
                for (second, &bridge) in neighbours[..index].iter().zip(&mut bridges) {
                    for (from, to) in [(first, second), (second, first)] {
                        let inward = rates[slot(from.link, from.node, removal.node)];
                        let outward = rates[slot(to.link, removal.node, to.node)];
                        rates[slot(bridge, from.node, to.node)] += inward * outward / total;
                    }
                }
            }
        }
        let mut visits = vec![1.0; self.nodes];
        for removal in self.removals.iter().rev() {
            let arrival = |from: &Neighbour| {
                visits[from.node as usize] * rates[slot(from.link, from.node, removal.node)]
            };
            let arrivals: f64 = self.neighbours_of(removal).iter().map(arrival).sum();
            visits[removal.node as usize] = arrivals / leaving(removal, &rates);
        }
        visits
    }
}
