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
/// One in this many swaps is skipped, so that nodes that want the same do not swap for ever.
const SKIP_ONE_IN: u64 = 10;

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
    let (left, right) = nodes.split_at_mut(nodes.len().div_ceil(2));
    let mut members = vec![[0; 2]; groups];
    for (side, nodes) in [&*left, &*right].into_iter().enumerate() {
        for &group in nodes.iter().flat_map(|node| &node.groups) {
            members[group as usize][side] += 1;
        }
    }
    let mut random = left[0].key;
    for _ in 0..MAX_ROUNDS {
        if !swap_best_pairs(left, right, &mut members, &mut random) {
            break;
        }
    }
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

/// One round of swaps. `members` has, for each group, its members on each side. Tells whether any
/// pair wanted to swap.
fn swap_best_pairs(
    left: &mut [Node],
    right: &mut [Node],
    members: &mut [[u32; 2]],
    random: &mut u64,
) -> bool {
    // What a group gains when one member leaves the left, and when one leaves the right.
    let group_gain = |&[l, r]: &[u32; 2]| {
        [[l.saturating_sub(1), r + 1], [l + 1, r.saturating_sub(1)]]
            .map(|moved| cost([l, r]) - cost(moved))
    };
    let group_gains: Vec<[f64; 2]> = members.iter().map(group_gain).collect();
    let best_first = |nodes: &[Node], side: usize| {
        let gain = |node: &Node| {
            node.groups
                .iter()
                .map(|&group| group_gains[group as usize][side])
                .sum()
        };
        let mut gains: Vec<(f64, usize)> = nodes.iter().map(gain).zip(0..).collect();
        gains.sort_by(|a, b| b.0.total_cmp(&a.0));
        gains
    };
    let mut has_candidates = false;
    for ((left_gain, l), (right_gain, r)) in
        best_first(left, 0).into_iter().zip(best_first(right, 1))
    {
        // Equal and opposite gains may differ in their last bits.
        if left_gain + right_gain <= 1e-9 {
            break;
        }
        has_candidates = true;
        // Knuth's linear congruential generator, from MMIX.
        *random = random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        if (*random >> 33).is_multiple_of(SKIP_ONE_IN) {
            continue;
        }
        for (node, from, to) in [(&left[l], 0, 1), (&right[r], 1, 0)] {
            for &group in &node.groups {
                members[group as usize][from] -= 1;
                members[group as usize][to] += 1;
            }
        }
        std::mem::swap(&mut left[l], &mut right[r]);
    }
    has_candidates
}
