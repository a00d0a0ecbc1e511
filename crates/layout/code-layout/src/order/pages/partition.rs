//! Anneals the functions, from one a bin, into groups that each fit a page.

use std::ops::Range;

use super::bins::{Bins, Placement};
use super::model::Model;
use super::schedule::Schedule;
use super::tuning::TUNING;
use crate::order::program::by_falling;

// The kinds of move, by ranges of a number below 100. The rest move a node to a neighbour's bin.
const TOGGLE_OVERHANG: Range<usize> = 0..4;
const MOVE_TO_NEW_BIN: Range<usize> = 4..8;
const MERGE_BINS: Range<usize> = 90..100;

/// Functions for one page.
#[derive(Debug, Clone, Default)]
pub(super) struct Group {
    pub(super) members: Vec<usize>,
    pub(super) overhang: Option<usize>,
    /// The members' sizes and the overhang's head.
    pub(super) size: u64,
    /// The ties that leave it.
    pub(super) cut: f64,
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
        self.bins.model.nodes[node].size > self.page
    }

    /// Moves the move group to `bin`. A newcomer that overhangs displaces the bin's overhang.
    fn move_group_to(&mut self, bin: u32, leader_overhangs: bool) -> bool {
        for i in 0..self.bins.move_group.len() {
            let node = self.bins.move_group[i];
            let incumbent = self.bins.bin(bin).overhang.map(|node| node as usize);
            let placement = self.bins.placement(node);
            let overhangs = self.is_large(node)
                || if i == 0 {
                    leader_overhangs
                } else {
                    placement.overhangs && incumbent.is_none()
                };
            if overhangs
                && let Some(incumbent) = incumbent
                && incumbent != node
            {
                if !self.is_large(incumbent) && self.bins.random.below(2) == 0 {
                    self.bins.shift(incumbent, Placement::inside(bin));
                } else if self.bins.bin(self.spare).size == 0 {
                    self.bins.shift(
                        incumbent,
                        Placement {
                            bin: self.spare,
                            overhangs: self.is_large(incumbent),
                        },
                    );
                } else {
                    return false;
                }
            }
            self.bins.shift(node, Placement { bin, overhangs });
        }
        true
    }

    /// Evicts from `bin` until it fits a page: to a neighbour's bin, to `home` or to a new one.
    fn make_room(&mut self, bin: u32, home: u32, allowance: f64) -> bool {
        for _ in 0..TUNING.max_evictions {
            let excess = self.bins.bin(bin).size.saturating_sub(self.page);
            if excess == 0 || self.bins.delta > allowance {
                break;
            }
            let Some(victim) = self.bins.choose_eviction(bin, excess) else {
                return false;
            };
            let node = &self.bins.model.nodes[victim];
            if self.bins.bin(bin).overhang.is_none()
                && node.size - node.head >= excess
                && self.bins.random.below(3) == 0
            {
                self.bins.shift(
                    victim,
                    Placement {
                        bin,
                        overhangs: true,
                    },
                );
                continue;
            }
            self.bins.gather(victim, 3);
            let size: u64 = self
                .bins
                .move_group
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
            if !self.move_group_to(target, false) || self.bins.bin(target).size > self.page {
                return false;
            }
        }
        self.bins.bin(bin).size <= self.page
    }

    /// Makes one random change around `node`, and says whether all bins still fit.
    fn propose(&mut self, node: usize, allowance: f64) -> bool {
        let placement = self.bins.placement(node);
        let kind = self.bins.random.below(100);
        if TOGGLE_OVERHANG.contains(&kind) {
            self.bins.move_group.clear();
            self.bins.move_group.push(node);
            return !self.is_large(node)
                && self.move_group_to(placement.bin, !placement.overhangs)
                && self.make_room(placement.bin, placement.bin, allowance);
        }
        let target = if MOVE_TO_NEW_BIN.contains(&kind) {
            self.spare
        } else {
            self.bins.draw_bin(node)
        };
        if target == placement.bin {
            return false;
        }
        let nearly_fit = self.bins.bin(placement.bin).size + self.bins.bin(target).size
            <= self.page + self.page / 8;
        let overhangs = if MERGE_BINS.contains(&kind) && nearly_fit {
            self.bins.move_group = self.bins.members(placement.bin).collect();
            self.bins.placement(self.bins.move_group[0]).overhangs
        } else {
            self.bins.gather(node, 3);
            self.bins
                .random
                .below(if placement.overhangs { 2 } else { 8 })
                == 0
        };
        self.move_group_to(target, overhangs) && self.make_room(target, placement.bin, allowance)
    }
}

pub(super) fn partition(model: &Model, schedule: Schedule<'_>) -> Vec<Group> {
    let count = model.nodes.len();
    let weight = |node: usize| {
        model.nodes[node].calls()
            + model.price(
                model.nodes[node].ties,
                model.nodes[node].size.min(model.page),
            )
    };
    let ranked = by_falling(0..count, |&node| weight(node));
    let weights: Vec<f64> = ranked.iter().map(|&node| weight(node)).collect();
    // The temperature falls from a fraction of a heavy node's weight to one of a light node's.
    let hottest = weights[(count / 10).min(10)].max(1e-12) * 0.1;
    let coldest = (weights[count * 3 / 4] * 0.03).max(hottest * 1e-6);

    let placements = (0..)
        .zip(&model.nodes)
        .map(|(bin, node)| Placement {
            bin,
            overhangs: node.size > model.page,
        })
        .collect();
    let mut search = Search {
        bins: Bins::new(model, placements, vec![0.0; count + 1], false),
        page: model.page,
        spare: count as u32,
    };
    let mut emptied = Vec::new();
    for stage in schedule.stages(hottest, coldest) {
        // A node much lighter than the temperature would only wander, so it waits its turn.
        let active = if stage.is_late {
            count
        } else {
            weights
                .partition_point(|&weight| weight > stage.temperature)
                .max(1)
        };
        while search.bins.steps < stage.until {
            let node = ranked[search.bins.random.below(active)];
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
        let bin = search.bins.bin(index);
        let members = search.bins.members(index);
        let overhang = bin.overhang.map(|node| node as usize);
        Group {
            members: members.filter(|&node| Some(node) != overhang).collect(),
            overhang,
            size: bin.size,
            cut: bin.cut.max(0.0),
        }
    };
    (0..=count as u32)
        .map(group)
        .filter(|group| group.size > 0)
        .collect()
}
