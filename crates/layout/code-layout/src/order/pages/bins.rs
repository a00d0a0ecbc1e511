//! Functions in bins, with trial moves that can be kept or undone.
//!
//! A bin may end in one overhanging function, of which only the head must fit: calls into it
//! are near, calls out of it far. The cost is the share of far calls plus the price of each bin.

use super::net::Net;
use super::random::Random;

/// The most functions that move together for the sake of one.
pub(super) const MAX_PARTY: usize = 24;
/// The most evictions that one move may cause.
pub(super) const MAX_EVICTIONS: usize = 6;
/// Members compared to find one to evict.
const EVICTION_SAMPLE: usize = 8;
/// The steps that a move costs besides visiting its links.
const OVERHEAD: u64 = 8;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Bin {
    /// The members' sizes and the overhang's head.
    pub(super) size: u64,
    /// The ties that leave it.
    pub(super) border: f64,
    pub(super) overhang: Option<u32>,
    price: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Seat {
    pub(super) bin: u32,
    pub(super) hangs: bool,
}

impl Seat {
    pub(super) fn inside(bin: u32) -> Self {
        Self { bin, hangs: false }
    }
}

/// One step of a trial, with what undoing it needs.
struct Move {
    node: usize,
    seat: Seat,
    left: Bin,
    entered: Bin,
}

pub(super) struct Bins<'n> {
    pub(super) net: &'n Net,
    pub(super) random: Random,
    /// Work done so far, in links visited.
    pub(super) steps: u64,
    /// What the trial has added to the cost.
    pub(super) delta: f64,
    /// The nodes of the next move; the first leads.
    pub(super) party: Vec<usize>,
    /// Whether each bin is a real page, which costs the same however full it is.
    are_pages: bool,
    // These follow a trial move by move.
    seats: Vec<Seat>,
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
    /// Seats each node. There is a bin for each of `borders`, the ties that it has to begin with.
    pub(super) fn new(net: &'n Net, seats: Vec<Seat>, borders: Vec<f64>, are_pages: bool) -> Self {
        let mut state = Self {
            net,
            random: Random::new(),
            steps: 0,
            delta: 0.0,
            party: Vec::new(),
            are_pages,
            seats,
            members: vec![Vec::new(); borders.len()],
            bins: borders
                .into_iter()
                .map(|border| Bin {
                    border,
                    ..Bin::default()
                })
                .collect(),
            log: Vec::new(),
            slots: Vec::new(),
            inside: Vec::new(),
        };
        for (index, node) in net.nodes.iter().enumerate() {
            let (seat, size) = (state.seats[index], state.size(index));
            let within = node
                .links
                .iter()
                .filter(|link| state.seats[link.other as usize].bin == seat.bin);
            state
                .inside
                .push(within.map(|link| f64::from(link.tie)).sum());
            let (bin, members) = (
                &mut state.bins[seat.bin as usize],
                &mut state.members[seat.bin as usize],
            );
            bin.size += size;
            bin.border += node.ties - state.inside[index];
            bin.overhang = bin.overhang.or(seat.hangs.then_some(index as u32));
            state.slots.push(members.len() as u32);
            members.push(index as u32);
        }
        (0..state.bins.len()).for_each(|bin| _ = state.reprice(bin));
        state
    }

    pub(super) fn seat(&self, node: usize) -> Seat {
        self.seats[node]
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
        if self.seats[node].hangs {
            self.net.nodes[node].head
        } else {
            self.net.nodes[node].size
        }
    }

    /// The bin of a random neighbour, or else the node's own.
    pub(super) fn draw_bin(&mut self, node: usize) -> u32 {
        self.seats[self.net.nodes[node]
            .draw_neighbour(&mut self.random)
            .unwrap_or(node)]
        .bin
    }

    /// Each step of the trial: a node, the bin that it left and the one that it is in now.
    pub(super) fn trial(&self) -> impl Iterator<Item = (usize, u32, u32)> {
        self.log
            .iter()
            .map(|step| (step.node, step.seat.bin, self.seats[step.node].bin))
    }

    /// Updates a bin's price and returns the change.
    fn reprice(&mut self, bin: usize) -> f64 {
        let bin = &mut self.bins[bin];
        let price = self.net.price(
            bin.border,
            if self.are_pages {
                self.net.page
            } else {
                bin.size
            },
        );
        price - std::mem::replace(&mut bin.price, price)
    }

    pub(super) fn begin(&mut self) {
        self.log.clear();
        (self.delta, self.steps) = (0.0, self.steps + OVERHEAD);
    }

    /// Moves a node, as part of the trial.
    pub(super) fn shift(&mut self, index: usize, to: Seat) {
        let (node, from) = (&self.net.nodes[index], self.seats[index]);
        self.log.push(Move {
            node: index,
            seat: from,
            left: *self.bin(from.bin),
            entered: *self.bin(to.bin),
        });
        self.steps += node.links.len() as u64 + OVERHEAD;
        // For the old seat and the new: calls made, calls received and ties within the bin.
        let mut sums = [[0.0f64; 3]; 2];
        for link in &node.links {
            let other = self.seats[link.other as usize];
            for (sums, seat) in sums.iter_mut().zip([from, to]) {
                if other.bin == seat.bin {
                    sums[0] += f64::from(link.calls);
                    sums[1] += if other.hangs {
                        0.0
                    } else {
                        f64::from(link.called)
                    };
                    sums[2] += f64::from(link.tie);
                }
            }
        }
        for ([calls, called, ties], (seat, arrives)) in
            sums.into_iter().zip([(from, false), (to, true)])
        {
            let (size, cost) = match seat.hangs {
                // Its tail makes one more page busy.
                true => (
                    node.head,
                    self.net.price(node.ties, node.size - node.head) - called,
                ),
                false => (node.size, -called - calls - node.recursion),
            };
            let (bin, sign) = (
                &mut self.bins[seat.bin as usize],
                if arrives { 1.0 } else { -1.0 },
            );
            bin.size = if arrives {
                bin.size + size
            } else {
                bin.size - size
            };
            bin.border += sign * (node.ties - 2.0 * ties);
            if seat.hangs {
                bin.overhang = arrives.then_some(index as u32);
            }
            self.delta += sign * cost + self.reprice(seat.bin as usize);
        }
        self.seats[index] = to;
    }

    pub(super) fn undo(&mut self) {
        while let Some(step) = self.log.pop() {
            self.bins[self.seats[step.node].bin as usize] = step.entered;
            self.bins[step.seat.bin as usize] = step.left;
            self.seats[step.node] = step.seat;
        }
    }

    pub(super) fn keep(&mut self) {
        // Rewinds and replays the moves, so that each sees the seats as they were.
        for step in self.log.iter_mut().rev() {
            std::mem::swap(&mut self.seats[step.node], &mut step.seat);
        }
        for Move { node, seat: to, .. } in self.log.drain(..) {
            let from = std::mem::replace(&mut self.seats[node], to);
            if from.bin == to.bin {
                continue;
            }
            let (old, slot) = (&mut self.members[from.bin as usize], self.slots[node]);
            self.slots[old[old.len() - 1] as usize] = slot;
            old.swap_remove(slot as usize);
            self.slots[node] = self.members[to.bin as usize].len() as u32;
            self.members[to.bin as usize].push(node as u32);
            self.inside[node] = 0.0;
            self.steps += self.net.nodes[node].links.len() as u64;
            for link in &self.net.nodes[node].links {
                let (other, tie) = (link.other as usize, f64::from(link.tie));
                if self.seats[other].bin == from.bin {
                    self.inside[other] -= tie;
                } else if self.seats[other].bin == to.bin {
                    self.inside[other] += tie;
                    self.inside[node] += tie;
                }
            }
        }
    }

    /// Makes `leader` the party and, one time in `rarity`, adds the nodes that its bin holds
    /// mainly for its sake.
    pub(super) fn gather(&mut self, leader: usize, rarity: usize) {
        self.party.clear();
        self.party.push(leader);
        if self.random.below(rarity) != 0 {
            return;
        }
        let (bin, share) = (self.seats[leader].bin, 0.15 + 0.45 * self.random.fraction());
        let mut next = 0;
        while next < self.party.len() && self.party.len() < MAX_PARTY {
            let links = &self.net.nodes[self.party[next]].links;
            self.steps += links.len() as u64;
            for link in links {
                let other = link.other as usize;
                let depends = self.seats[other].bin == bin
                    && f64::from(link.tie) > share * self.inside[other];
                if depends && self.party.len() < MAX_PARTY && !self.party.contains(&other) {
                    self.party.push(other);
                }
            }
            next += 1;
        }
    }

    /// Of a few members, the one that loses least for the share of `excess` bytes that it frees.
    pub(super) fn draw_victim(&mut self, bin: u32, excess: u64) -> Option<usize> {
        let members = &self.members[bin as usize];
        let mut victim = None;
        for _ in 0..members.len().min(EVICTION_SAMPLE) {
            let node = members[self.random.below(members.len())] as usize;
            let (seat, worth) = (
                self.seats[node],
                self.inside[node] / self.size(node).min(excess) as f64,
            );
            if seat.bin == bin
                && !(seat.hangs && self.are_pages)
                && victim.is_none_or(|(_, least)| worth < least)
            {
                victim = Some((node, worth));
            }
        }
        self.steps += OVERHEAD;
        victim.map(|(node, _)| node)
    }
}
