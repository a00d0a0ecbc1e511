//! The orders that need no priority queue.

use super::units::leader;
use super::{Program, by_falling};

pub(super) fn density(program: &Program) -> Vec<usize> {
    let received = program.received();
    by_falling(0..program.hot, |&piece| {
        super::density(received[piece], program.pieces[piece].size)
    })
}

/// Pieces come several times; the first counts.
pub(super) fn call_frequency(program: &Program) -> Vec<usize> {
    by_falling(&program.arcs, |arc| arc.count as f64)
        .into_iter()
        .flat_map(|arc| [arc.from, arc.to])
        .collect()
}

pub(super) fn c3(program: &Program) -> Vec<usize> {
    const MAX_CLUSTER_BYTES: u64 = 1 << 20;
    const MAX_DILUTION: f64 = 8.0;
    let received = program.received();
    let mut heaviest = vec![(0, 0); program.hot];
    for arc in program.arcs.iter().filter(|arc| arc.from != arc.to) {
        if arc.count > heaviest[arc.to].0 {
            heaviest[arc.to] = (arc.count, arc.from);
        }
    }
    // A cluster is a linked list that starts at its leader.
    let mut leaders: Vec<usize> = (0..program.hot).collect();
    let (mut last, mut next) = (leaders.clone(), vec![None; program.hot]);
    let mut totals: Vec<(u64, u64)> = received
        .iter()
        .zip(&program.pieces)
        .map(|(&calls, piece)| (calls, piece.size))
        .collect();
    let dense = |(calls, size)| super::density(calls, size);
    for piece in density(program) {
        let (count, caller) = heaviest[piece];
        let host = leader(&mut leaders, caller);
        if count <= received[piece] / 10 || host == piece {
            continue;
        }
        let joined = (
            totals[host].0 + totals[piece].0,
            totals[host].1 + totals[piece].1,
        );
        if joined.1 <= MAX_CLUSTER_BYTES && dense(joined) >= dense(totals[host]) / MAX_DILUTION {
            next[last[host]] = Some(piece);
            (last[host], leaders[piece], totals[host]) = (last[piece], host, joined);
        }
    }
    let clusters = by_falling(
        (0..program.hot).filter(|&piece| leaders[piece] == piece),
        |&piece| dense(totals[piece]),
    );
    clusters
        .into_iter()
        .flat_map(|first| std::iter::successors(Some(first), |&piece| next[piece]))
        .collect()
}
