//! Joins the two chains with the heaviest edge between them, best-connected ends together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use super::program::{Program, by_falling};

pub(super) fn order(program: &Program) -> Vec<usize> {
    let mut between = vec![BTreeMap::<usize, u64>::new(); program.hot];
    for arc in program.arcs_between() {
        *between[arc.from].entry(arc.to).or_default() += arc.count;
        *between[arc.to].entry(arc.from).or_default() += arc.count;
    }
    let original = between.clone();
    let edges = between.iter().enumerate().flat_map(|(a, edges)| {
        edges
            .range(a..)
            .map(move |(&b, &weight)| (weight, Reverse((a, b))))
    });
    let mut queue: BinaryHeap<_> = edges.collect();
    let mut chains: Vec<VecDeque<usize>> = (0..program.hot).map(|piece| [piece].into()).collect();
    while let Some((weight, Reverse((a, b)))) = queue.pop() {
        if between[a].get(&b) != Some(&weight) {
            continue;
        }
        // Moving the smaller into the larger keeps the work near-linear.
        let bulk = |chain: usize| chains[chain].len() + between[chain].len();
        let (host, guest) = if bulk(a) >= bulk(b) { (a, b) } else { (b, a) };
        let moved = std::mem::take(&mut chains[guest]);
        join(&mut chains[host], moved, &original);
        for (other, weight) in std::mem::take(&mut between[guest]) {
            between[other].remove(&guest);
            if other != host {
                let sum = between[host].get(&other).map_or(weight, |old| old + weight);
                between[host].insert(other, sum);
                between[other].insert(host, sum);
                queue.push((sum, Reverse((host, other))));
            }
        }
    }
    let received = program.received();
    by_falling(chains, |chain| {
        chain.iter().map(|&piece| received[piece] as f64).sum()
    })
    .into_iter()
    .flatten()
    .collect()
}

#[derive(Clone, Copy)]
enum End {
    Front,
    Back,
}

/// Attaches `guest` to `host` at the two ends that have the heaviest of `edges` between them.
fn join(host: &mut VecDeque<usize>, guest: VecDeque<usize>, edges: &[BTreeMap<usize, u64>]) {
    use End::{Back, Front};
    let piece_at = |chain: &VecDeque<usize>, end| match end {
        Front => chain[0],
        Back => chain[chain.len() - 1],
    };
    // Of equally good joints the last is taken, which flips neither chain.
    let joints = [(Front, Front), (Front, Back), (Back, Back), (Back, Front)];
    let weight = |&(host_end, guest_end): &(End, End)| {
        edges[piece_at(host, host_end)].get(&piece_at(&guest, guest_end))
    };
    let (host_end, guest_end) = joints
        .into_iter()
        .max_by_key(weight)
        .unwrap_or((Back, Front));
    let mut pieces = Vec::from(guest);
    if matches!(guest_end, Back) {
        pieces.reverse();
    }
    for piece in pieces {
        match host_end {
            Front => host.push_front(piece),
            Back => host.push_back(piece),
        }
    }
}
