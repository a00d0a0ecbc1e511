//! Anneals the functions, from one a bin, into groups that each fit a page.

use super::Budget;
use super::bins::{Bins, MAX_EVICTIONS, Seat};
use super::net::Net;
use crate::order::by_falling;

/// Functions for one page.
#[derive(Debug, Clone, Default)]
pub(super) struct Group {
    pub(super) members: Vec<usize>,
    pub(super) overhang: Option<usize>,
    /// The members' sizes and the overhang's head.
    pub(super) size: u64,
    /// The ties that leave it.
    pub(super) border: f64,
}

impl Group {
    pub(super) fn nodes(&self) -> impl Iterator<Item = usize> {
        self.members.iter().copied().chain(self.overhang)
    }
}

struct Search<'n> {
    bins: Bins<'n>,
    page: u64,
    /// An empty bin. With one bin more than there are nodes, one always exists.
    spare: u32,
}

impl Search<'_> {
    fn is_large(&self, node: usize) -> bool {
        self.bins.net.nodes[node].size > self.page
    }

    /// Moves the party to `bin`. A newcomer that overhangs displaces the bin's overhang.
    fn send_party(&mut self, bin: u32, leader_hangs: bool) -> bool {
        for i in 0..self.bins.party.len() {
            let (node, rival) = (
                self.bins.party[i],
                self.bins.bin(bin).overhang.map(|rival| rival as usize),
            );
            let seat = self.bins.seat(node);
            let hangs = self.is_large(node)
                || if i == 0 {
                    leader_hangs
                } else {
                    seat.hangs && rival.is_none()
                };
            if let Some(rival) = rival.filter(|&rival| hangs && rival != node) {
                if !self.is_large(rival) && self.bins.random.below(2) == 0 {
                    self.bins.shift(rival, Seat::inside(bin));
                } else if self.bins.bin(self.spare).size == 0 {
                    self.bins.shift(
                        rival,
                        Seat {
                            bin: self.spare,
                            hangs: self.is_large(rival),
                        },
                    );
                } else {
                    return false;
                }
            }
            self.bins.shift(node, Seat { bin, hangs });
        }
        true
    }

    /// Evicts from `bin` until it fits a page: to a neighbour's bin, to `home` or to a new one.
    fn make_room(&mut self, bin: u32, home: u32, allowance: f64) -> bool {
        for _ in 0..MAX_EVICTIONS {
            let excess = self.bins.bin(bin).size.saturating_sub(self.page);
            if excess == 0 || self.bins.delta > allowance {
                break;
            }
            let Some(victim) = self.bins.draw_victim(bin, excess) else {
                return false;
            };
            let node = &self.bins.net.nodes[victim];
            if self.bins.bin(bin).overhang.is_none()
                && node.size - node.head >= excess
                && self.bins.random.below(3) == 0
            {
                self.bins.shift(victim, Seat { bin, hangs: true });
                continue;
            }
            self.bins.gather(victim, 3);
            let size: u64 = self
                .bins
                .party
                .iter()
                .map(|&node| self.bins.size(node))
                .sum();
            let mut choices = [self.bins.draw_bin(victim), home, self.spare]
                .into_iter()
                .skip(self.bins.random.below(3));
            let Some(target) = choices
                .find(|&other| other != bin && self.bins.bin(other).size + size <= self.page)
            else {
                return false;
            };
            if !self.send_party(target, false) || self.bins.bin(target).size > self.page {
                return false;
            }
        }
        self.bins.bin(bin).size <= self.page
    }

    /// Makes one random change around `node`, and says whether all bins still fit.
    fn propose(&mut self, node: usize, allowance: f64) -> bool {
        let (seat, percent) = (self.bins.seat(node), self.bins.random.below(100));
        if percent < 4 {
            self.bins.party.clear();
            self.bins.party.push(node);
            return !self.is_large(node)
                && self.send_party(seat.bin, !seat.hangs)
                && self.make_room(seat.bin, seat.bin, allowance);
        }
        let target = if percent < 8 {
            self.spare
        } else {
            self.bins.draw_bin(node)
        };
        if target == seat.bin {
            return false;
        }
        let nearly_fit =
            self.bins.bin(seat.bin).size + self.bins.bin(target).size <= self.page + self.page / 8;
        let hangs = if percent >= 90 && nearly_fit {
            self.bins.party = self.bins.members(seat.bin).collect();
            self.bins.seat(self.bins.party[0]).hangs
        } else {
            self.bins.gather(node, 3);
            self.bins.random.below(if seat.hangs { 2 } else { 8 }) == 0
        };
        self.send_party(target, hangs) && self.make_room(target, seat.bin, allowance)
    }
}

pub(super) fn partition(net: &Net, mut budget: Budget<'_>) -> Vec<Group> {
    let count = net.nodes.len();
    let stake = |node: usize| {
        net.nodes[node].calls()
            + net.price(net.nodes[node].ties, net.nodes[node].size.min(net.page))
    };
    let ranked = by_falling(0..count, |&node| stake(node));
    let stakes: Vec<f64> = ranked.iter().map(|&node| stake(node)).collect();
    let hottest = stakes[(count / 10).min(10)].max(1e-12) * 0.1;
    let coldest = (stakes[count * 3 / 4] * 0.03).max(hottest * 1e-6);

    let seats = (0..)
        .zip(&net.nodes)
        .map(|(bin, node)| Seat {
            bin,
            hangs: node.size > net.page,
        })
        .collect();
    let mut search = Search {
        bins: Bins::new(net, seats, vec![0.0; count + 1], false),
        page: net.page,
        spare: count as u32,
    };
    let mut emptied = Vec::new();
    for stage in budget.stages(hottest, coldest) {
        // A node much lighter than the temperature would only wander, so it waits its turn.
        let awake = if stage.is_late {
            count
        } else {
            stakes
                .partition_point(|&stake| stake > stage.temperature)
                .max(1)
        };
        while search.bins.steps < stage.until {
            let node = ranked[search.bins.random.below(awake)];
            let allowance = search.bins.random.allowance(stage.temperature);
            search.bins.begin();
            if !search.propose(node, allowance) || search.bins.delta >= allowance {
                search.bins.undo();
                continue;
            }
            // No other bin than the spare is entered while empty, so those listed stay empty.
            let listed = emptied.len();
            for (_, left, _) in search.bins.trial() {
                if left != search.spare
                    && search.bins.bin(left).size == 0
                    && !emptied[listed..].contains(&left)
                {
                    emptied.push(left);
                }
            }
            search.bins.keep();
            if search.bins.bin(search.spare).size > 0 {
                search.spare = emptied.pop().expect("there are more bins than nodes");
            }
        }
    }
    let group = |index: u32| {
        let (bin, members) = (search.bins.bin(index), search.bins.members(index));
        let overhang = bin.overhang.map(|node| node as usize);
        Group {
            members: members.filter(|&node| Some(node) != overhang).collect(),
            overhang,
            size: bin.size,
            border: bin.border.max(0.0),
        }
    };
    (0..=count as u32)
        .map(group)
        .filter(|group| group.size > 0)
        .collect()
}
