//! Joins the two chains with the heaviest edge between them, best-connected ends together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use super::{Program, by_falling};

pub(super) fn order(program: &Program) -> Vec<usize> {
    let mut between = vec![BTreeMap::<usize, u64>::new(); program.hot];
    for arc in program.arcs.iter().filter(|arc| arc.from != arc.to) {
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
        let end = |chain: usize, back: bool| {
            chains[chain][if back { chains[chain].len() - 1 } else { 0 }]
        };
        let joints = [(false, false), (false, true), (true, true), (true, false)].into_iter();
        let best = joints.max_by_key(|&(host_back, guest_back)| {
            original[end(host, host_back)].get(&end(guest, guest_back))
        });
        let (host_back, guest_back) = best.unwrap_or_default();
        let mut moved = std::mem::take(&mut chains[guest]);
        while let Some(piece) = if guest_back {
            moved.pop_back()
        } else {
            moved.pop_front()
        } {
            if host_back {
                chains[host].push_back(piece)
            } else {
                chains[host].push_front(piece)
            }
        }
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
