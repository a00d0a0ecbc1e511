//! Balanced partitioning, the method of LLVM's `BalancedPartitioning`.
//!
//! The nodes are cut into two halves, pairs of nodes swap sides while that gathers the groups, and
//! each half is then ordered in the same way. A group with `l` members on the left and `r` on the
//! right costs
//!
//! ```text
//! −(l × log₂(l + 1) + r × log₂(r + 1))
//! ```
//!
//! which is lowest when all are on one side.

use foldhash::HashMap;

/// These three are LLVM's defaults.
const MAX_DEPTH: u32 = 18;
const MAX_ROUNDS: usize = 40;
/// One in this many moves is skipped. So nodes that want the same do not swap for ever, and the halves
/// can drift to sizes that suit the groups.
const SKIP_ONE_IN: u64 = 10;

const LEFT: usize = 0;
const RIGHT: usize = 1;

/// A thing to place.
pub(super) struct Node {
    pub(super) key: u64,
    /// Its place in the first order, which decides ties.
    pub(super) rank: usize,
    /// The groups that it is a member of.
    pub(super) groups: Vec<u32>,
}

/// The keys of `nodes`, with the members of each group close together.
pub(super) fn partition(mut nodes: Vec<Node>) -> Vec<u64> {
    bisect(&mut nodes, 0);
    nodes.into_iter().map(|node| node.key).collect()
}

fn bisect(nodes: &mut [Node], depth: u32) {
    nodes.sort_unstable_by_key(|node| node.rank);
    let groups = renumber_groups(nodes);
    if groups == 0 || depth == MAX_DEPTH {
        return;
    }
    let mut cut = Cut::in_the_middle(nodes, groups);
    for _ in 0..MAX_ROUNDS {
        if !cut.swap_best_pairs(nodes) {
            break;
        }
    }
    let mut left_len = 0;
    for (index, &side) in cut.sides.iter().enumerate() {
        if side == LEFT {
            nodes.swap(left_len, index);
            left_len += 1;
        }
    }
    let (left, right) = nodes.split_at_mut(left_len);
    pgokit_parallel::join(|| bisect(left, depth + 1), || bisect(right, depth + 1));
}

/// Drops the groups that have one of `nodes` or all, since no order changes their cost, and numbers
/// the rest from 0. Gives how many those are.
fn renumber_groups(nodes: &mut [Node]) -> usize {
    let telling_sizes = 2..nodes.len();
    let mut sizes: HashMap<u32, usize> = HashMap::default();
    for &group in nodes.iter().flat_map(|node| &node.groups) {
        *sizes.entry(group).or_default() += 1;
    }
    let mut numbers: HashMap<u32, u32> = HashMap::default();
    for node in nodes {
        node.groups
            .retain(|group| telling_sizes.contains(&sizes[group]));
        for group in &mut node.groups {
            let next = numbers.len() as u32;
            *group = *numbers.entry(*group).or_insert(next);
        }
    }
    numbers.len()
}

fn cost([left, right]: [u32; 2]) -> f64 {
    let term = |members: u32| f64::from(members) * f64::from(members + 1).log2();
    -(term(left) + term(right))
}

/// Some nodes, shared out between two sides.
struct Cut {
    /// The side of each node.
    sides: Vec<usize>,
    /// For each group, how many members it has on each side.
    members: Vec<[u32; 2]>,
    random: u64,
}

impl Cut {
    fn in_the_middle(nodes: &[Node], groups: usize) -> Self {
        let mut sides = vec![LEFT; nodes.len().div_ceil(2)];
        sides.resize(nodes.len(), RIGHT);
        let mut members = vec![[0; 2]; groups];
        for (node, &side) in nodes.iter().zip(&sides) {
            for &group in &node.groups {
                members[group as usize][side] += 1;
            }
        }
        let random = nodes[0].key;
        Self {
            sides,
            members,
            random,
        }
    }

    /// One round of swaps. Tells whether any pair wanted to swap.
    fn swap_best_pairs(&mut self, nodes: &[Node]) -> bool {
        // What a group gains when one member leaves the left, and when one leaves the right.
        let group_gain = |&[l, r]: &[u32; 2]| {
            [[l.saturating_sub(1), r + 1], [l + 1, r.saturating_sub(1)]]
                .map(|moved| cost([l, r]) - cost(moved))
        };
        let group_gains: Vec<[f64; 2]> = self.members.iter().map(group_gain).collect();
        let mut gains: [Vec<(f64, usize)>; 2] = Default::default();
        for (index, (node, &side)) in nodes.iter().zip(&self.sides).enumerate() {
            let of_groups = node
                .groups
                .iter()
                .map(|&group| group_gains[group as usize][side]);
            gains[side].push((of_groups.sum(), index));
        }
        for side in &mut gains {
            side.sort_by(|a, b| b.0.total_cmp(&a.0));
        }
        let mut has_candidates = false;
        for (&(left_gain, left), &(right_gain, right)) in gains[LEFT].iter().zip(&gains[RIGHT]) {
            // Equal and opposite gains may differ in their last bits.
            if left_gain + right_gain <= 1e-9 {
                break;
            }
            has_candidates = true;
            self.move_or_skip(&nodes[left], left, RIGHT);
            self.move_or_skip(&nodes[right], right, LEFT);
        }
        has_candidates
    }

    fn move_or_skip(&mut self, node: &Node, index: usize, to: usize) {
        // Knuth's linear congruential generator, from MMIX.
        self.random = self
            .random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        if (self.random >> 33).is_multiple_of(SKIP_ONE_IN) {
            return;
        }
        let from = std::mem::replace(&mut self.sides[index], to);
        for &group in &node.groups {
            self.members[group as usize][from] -= 1;
            self.members[group as usize][to] += 1;
        }
    }
}
