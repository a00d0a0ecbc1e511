//! The orders that need no priority queue.

use super::program::{self, Program, by_falling};
use super::units::leader;

pub(super) fn density(program: &Program) -> Vec<usize> {
    let received = program.received();
    by_falling(0..program.hot, |&piece| {
        program::density(received[piece], program.pieces[piece].size)
    })
}

/// Pieces come several times; the first counts.
pub(super) fn call_frequency(program: &Program) -> Vec<usize> {
    by_falling(&program.arcs, |arc| arc.count as f64)
        .into_iter()
        .flat_map(|arc| [arc.from, arc.to])
        .collect()
}

/// A list of pieces that starts at its leader.
#[derive(Clone, Copy)]
struct Cluster {
    last: usize,
    calls: u64,
    size: u64,
}

impl Cluster {
    fn density(self) -> f64 {
        program::density(self.calls, self.size)
    }
}

/// Agrees with lld's `CallGraphSort::run`, whose constants these are.
pub(super) fn c3(program: &Program) -> Vec<usize> {
    const MAX_CLUSTER_BYTES: u64 = 1 << 20;
    const MAX_DENSITY_LOSS: f64 = 8.0;
    let received = program.received();
    // For each piece, the calls from its heaviest caller, and that caller.
    let mut heaviest = vec![(0, 0); program.hot];
    for arc in program.arcs_between() {
        if arc.count > heaviest[arc.to].0 {
            heaviest[arc.to] = (arc.count, arc.from);
        }
    }
    let mut leaders: Vec<usize> = (0..program.hot).collect();
    let mut next = vec![None; program.hot];
    let alone = |piece: usize| Cluster {
        last: piece,
        calls: received[piece],
        size: program.pieces[piece].size,
    };
    let mut clusters: Vec<Cluster> = (0..program.hot).map(alone).collect();
    for piece in density(program) {
        let (count, caller) = heaviest[piece];
        let host = leader(&mut leaders, caller);
        if count <= received[piece] / 10 || host == piece {
            continue;
        }
        let joined = Cluster {
            last: clusters[piece].last,
            calls: clusters[host].calls + clusters[piece].calls,
            size: clusters[host].size + clusters[piece].size,
        };
        if joined.size <= MAX_CLUSTER_BYTES
            && joined.density() >= clusters[host].density() / MAX_DENSITY_LOSS
        {
            next[clusters[host].last] = Some(piece);
            leaders[piece] = host;
            clusters[host] = joined;
        }
    }
    let firsts = (0..program.hot).filter(|&piece| leaders[piece] == piece);
    by_falling(firsts, |&piece| clusters[piece].density())
        .into_iter()
        .flat_map(|first| std::iter::successors(Some(first), |&piece| next[piece]))
        .collect()
}
