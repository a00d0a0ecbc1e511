//! Functions in bins, with trial moves that can be kept or undone.
//!
//! A bin may end in one overhanging function, of which only the head must fit: calls into it
//! are near, calls out of it far. The cost is the share of far calls plus the price of each bin.

use super::model::{Model, Node};
use super::random::Random;
use super::tuning::TUNING;

/// The steps that a move costs besides visiting its links.
const OVERHEAD: u64 = 8;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Bin {
    /// The members' sizes and the overhang's head.
    pub(super) size: u64,
    /// The ties that leave it.
    pub(super) cut: f64,
    pub(super) overhang: Option<u32>,
    price: f64,
}

/// Where a node is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Placement {
    pub(super) bin: u32,
    pub(super) overhangs: bool,
}

impl Placement {
    pub(super) fn inside(bin: u32) -> Self {
        Self {
            bin,
            overhangs: false,
        }
    }
}

/// The sums of a node's links to the nodes of one bin.
#[derive(Clone, Copy, Default)]
struct LinkSums {
    calls: f64,
    /// Without those from an overhang, which are far in any case.
    called: f64,
    ties: f64,
}

/// One step of a trial, with what undoing it needs.
struct Move {
    node: usize,
    placement: Placement,
    left: Bin,
    entered: Bin,
}

pub(super) struct Bins<'n> {
    pub(super) model: &'n Model,
    pub(super) random: Random,
    /// Work done so far, in links visited.
    pub(super) steps: u64,
    /// What the trial has added to the cost.
    pub(super) delta: f64,
    /// The nodes of the next move; the first leads.
    pub(super) move_group: Vec<usize>,
    /// Whether each bin is a real page, which costs the same however full it is.
    are_pages: bool,
    // These follow a trial move by move.
    placements: Vec<Placement>,
    bins: Vec<Bin>,
    log: Vec<Move>,
    // These change only when a trial is kept.
    members: Vec<Vec<u32>>,
    /// Each node's place among the members of its bin.
    slots: Vec<u32>,
    /// Each node's ties within its bin.
    inside: Vec<f64>,
}

impl<'n> Bins<'n> {
    /// Places each node. There is a bin for each of `cuts`, the ties that it has to begin with.
    pub(super) fn new(
        model: &'n Model,
        placements: Vec<Placement>,
        cuts: Vec<f64>,
        are_pages: bool,
    ) -> Self {
        let mut state = Self {
            model,
            random: Random::new(),
            steps: 0,
            delta: 0.0,
            move_group: Vec::new(),
            are_pages,
            placements,
            members: vec![Vec::new(); cuts.len()],
            bins: cuts
                .into_iter()
                .map(|cut| Bin {
                    cut,
                    ..Bin::default()
                })
                .collect(),
            log: Vec::new(),
            slots: Vec::new(),
            inside: Vec::new(),
        };
        for (index, node) in model.nodes.iter().enumerate() {
            let placement = state.placements[index];
            let size = state.size(index);
            let within = node
                .links
                .iter()
                .filter(|link| state.placements[link.other as usize].bin == placement.bin);
            state
                .inside
                .push(within.map(|link| f64::from(link.tie)).sum());
            let bin = &mut state.bins[placement.bin as usize];
            let members = &mut state.members[placement.bin as usize];
            bin.size += size;
            bin.cut += node.ties - state.inside[index];
            if placement.overhangs {
                bin.overhang.get_or_insert(index as u32);
            }
            state.slots.push(members.len() as u32);
            members.push(index as u32);
        }
        for bin in 0..state.bins.len() {
            state.reprice(bin);
        }
        state
    }

    pub(super) fn placement(&self, node: usize) -> Placement {
        self.placements[node]
    }

    pub(super) fn bin(&self, bin: u32) -> &Bin {
        &self.bins[bin as usize]
    }

    /// The nodes of a bin before the trial, its overhang included.
    pub(super) fn members(&self, bin: u32) -> impl ExactSizeIterator<Item = usize> {
        self.members[bin as usize].iter().map(|&node| node as usize)
    }

    /// The room that a node takes in its bin.
    pub(super) fn size(&self, node: usize) -> u64 {
        if self.placements[node].overhangs {
            self.model.nodes[node].head
        } else {
            self.model.nodes[node].size
        }
    }

    /// The bin of a random neighbour, or else the node's own.
    pub(super) fn draw_bin(&mut self, node: usize) -> u32 {
        let neighbour = self.model.nodes[node].draw_neighbour(&mut self.random);
        self.placements[neighbour.unwrap_or(node)].bin
    }

    /// Each step of the trial: a node, the bin that it left and the one that it is in now.
    pub(super) fn trial(&self) -> impl Iterator<Item = (usize, u32, u32)> {
        self.log.iter().map(|step| {
            (
                step.node,
                step.placement.bin,
                self.placements[step.node].bin,
            )
        })
    }

    /// Updates a bin's price and returns the change.
    fn reprice(&mut self, bin: usize) -> f64 {
        let bin = &mut self.bins[bin];
        let price = self.model.price(
            bin.cut,
            if self.are_pages {
                self.model.page
            } else {
                bin.size
            },
        );
        price - std::mem::replace(&mut bin.price, price)
    }

    pub(super) fn begin(&mut self) {
        self.log.clear();
        self.delta = 0.0;
        self.steps += OVERHEAD;
    }

    /// Moves a node, as part of the trial.
    pub(super) fn shift(&mut self, index: usize, to: Placement) {
        let node = &self.model.nodes[index];
        let from = self.placements[index];
        self.log.push(Move {
            node: index,
            placement: from,
            left: *self.bin(from.bin),
            entered: *self.bin(to.bin),
        });
        self.steps += node.links.len() as u64 + OVERHEAD;
        let mut old = LinkSums::default();
        let mut new = LinkSums::default();
        for link in &node.links {
            let other = self.placements[link.other as usize];
            for (sums, bin) in [(&mut old, from.bin), (&mut new, to.bin)] {
                if other.bin == bin {
                    sums.calls += f64::from(link.calls);
                    sums.called += f64::from(if other.overhangs { 0.0 } else { link.called });
                    sums.ties += f64::from(link.tie);
                }
            }
        }

        let old_size = self.size(index);
        let left = &mut self.bins[from.bin as usize];
        left.size -= old_size;
        left.cut -= node.ties - 2.0 * old.ties;
        if from.overhangs {
            left.overhang = None;
        }
        self.delta += self.reprice(from.bin as usize) - self.cost_in_bin(node, from, old);

        self.placements[index] = to;
        let new_size = self.size(index);
        let entered = &mut self.bins[to.bin as usize];
        entered.size += new_size;
        entered.cut += node.ties - 2.0 * new.ties;
        if to.overhangs {
            entered.overhang = Some(index as u32);
        }
        self.delta += self.reprice(to.bin as usize) + self.cost_in_bin(node, to, new);
    }

    /// What a node adds to the cost at `placement`, apart from the bin's price. Near calls lower it.
    fn cost_in_bin(&self, node: &Node, placement: Placement, sums: LinkSums) -> f64 {
        if placement.overhangs {
            // Its tail makes one more page busy.
            self.model.price(node.ties, node.size - node.head) - sums.called
        } else {
            -sums.called - sums.calls - node.recursion
        }
    }

    pub(super) fn undo(&mut self) {
        while let Some(step) = self.log.pop() {
            self.bins[self.placements[step.node].bin as usize] = step.entered;
            self.bins[step.placement.bin as usize] = step.left;
            self.placements[step.node] = step.placement;
        }
    }

    pub(super) fn keep(&mut self) {
        // Rewinds and replays the moves, so that each sees the placements as they were.
        for step in self.log.iter_mut().rev() {
            std::mem::swap(&mut self.placements[step.node], &mut step.placement);
        }
        for Move {
            node,
            placement: to,
            ..
        } in self.log.drain(..)
        {
            let from = std::mem::replace(&mut self.placements[node], to);
            if from.bin == to.bin {
                continue;
            }
            let old = &mut self.members[from.bin as usize];
            let slot = self.slots[node];
            self.slots[old[old.len() - 1] as usize] = slot;
            old.swap_remove(slot as usize);
            self.slots[node] = self.members[to.bin as usize].len() as u32;
            self.members[to.bin as usize].push(node as u32);
            self.inside[node] = 0.0;
            self.steps += self.model.nodes[node].links.len() as u64;
            for link in &self.model.nodes[node].links {
                let other = link.other as usize;
                let tie = f64::from(link.tie);
                if self.placements[other].bin == from.bin {
                    self.inside[other] -= tie;
                } else if self.placements[other].bin == to.bin {
                    self.inside[other] += tie;
                    self.inside[node] += tie;
                }
            }
        }
    }

    /// Makes `leader` the move group and, one time in `rarity`, adds the nodes that its bin holds
    /// mainly for its sake.
    pub(super) fn gather(&mut self, leader: usize, rarity: usize) {
        self.move_group.clear();
        self.move_group.push(leader);
        if self.random.below(rarity) != 0 {
            return;
        }
        let bin = self.placements[leader].bin;
        // A node follows if this share of its ties within the bin go to one that moves.
        let share = 0.15 + 0.45 * self.random.fraction();
        let mut next = 0;
        while next < self.move_group.len() && self.move_group.len() < TUNING.max_move_group {
            let links = &self.model.nodes[self.move_group[next]].links;
            self.steps += links.len() as u64;
            for link in links {
                let other = link.other as usize;
                let depends = self.placements[other].bin == bin
                    && f64::from(link.tie) > share * self.inside[other];
                if depends
                    && self.move_group.len() < TUNING.max_move_group
                    && !self.move_group.contains(&other)
                {
                    self.move_group.push(other);
                }
            }
            next += 1;
        }
    }

    /// Of a few members, the one that loses least for the share of `excess` bytes that it frees.
    pub(super) fn choose_eviction(&mut self, bin: u32, excess: u64) -> Option<usize> {
        let members = &self.members[bin as usize];
        let mut victim = None;
        for _ in 0..members.len().min(TUNING.eviction_sample) {
            let node = members[self.random.below(members.len())] as usize;
            let placement = self.placements[node];
            let worth = self.inside[node] / self.size(node).min(excess) as f64;
            if placement.bin == bin
                && !(placement.overhangs && self.are_pages)
                && victim.is_none_or(|(_, least)| worth < least)
            {
                victim = Some((node, worth));
            }
        }
        self.steps += OVERHEAD;
        victim.map(|(node, _)| node)
    }
}
