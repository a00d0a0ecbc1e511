//! Cache-directed sort: joins the two chains that gain most for their size, where short calls
//! and fewer misses in a model cache are the gain. It follows LLVM's `CDSortImpl`, whose defaults
//! the constants are:
//!
//! ```text
//! gain   = (Σ count · distance^-1/4 + MISS_WEIGHT · misses saved) / size of the smaller chain
//! misses = calls · (1 - density · CACHE_ENTRY_BYTES / all calls)^CACHE_ENTRIES
//! ```

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::program::{Program, by_falling, density};

const CACHE_ENTRIES: i32 = 16;
const CACHE_ENTRY_BYTES: f64 = 2048.0;
const MISS_WEIGHT: f64 = 0.25;
const MAX_CHAIN: usize = 128;

#[derive(Default)]
struct Chain {
    pieces: Vec<usize>,
    size: u64,
    calls: u64,
    /// The arcs to and from each other chain.
    arcs: BTreeMap<usize, Vec<usize>>,
}

/// A first and a second chain, and their joint length, which shows when the offer is out of date.
type Offer = (usize, usize, usize);

struct Sorter<'p> {
    program: &'p Program,
    chains: Vec<Chain>,
    /// The chain of each piece, and its offset there.
    places: Vec<(usize, u64)>,
    total: f64,
    /// The bits of a positive gain, which order as it does, and the join that has it.
    queue: BinaryHeap<(u64, Reverse<Offer>)>,
}

impl Sorter<'_> {
    fn misses(&self, calls: u64, size: u64) -> f64 {
        let share = density(calls, size) * CACHE_ENTRY_BYTES / self.total;
        calls as f64 * (1.0 - share).max(0.0).powi(CACHE_ENTRIES)
    }

    fn gain(&self, first: usize, second: usize) -> f64 {
        let a = &self.chains[first];
        let b = &self.chains[second];
        let address = |piece: usize| {
            let (chain, offset) = self.places[piece];
            if chain == second {
                a.size + offset
            } else {
                offset
            }
        };
        let closeness = a.arcs[&second].iter().map(|&arc| {
            let arc = self.program.arcs[arc];
            let distance = (address(arc.from) + self.program.pieces[arc.from].size / 2)
                .abs_diff(address(arc.to));
            arc.count as f64 / (distance as f64).max(0.1).sqrt().sqrt()
        });
        let saved = self.misses(a.calls, a.size) + self.misses(b.calls, b.size)
            - self.misses(a.calls + b.calls, a.size + b.size);
        (closeness.sum::<f64>() + MISS_WEIGHT * saved) / a.size.min(b.size).max(1) as f64
    }

    /// Queues the better way to join `chain` with each of its neighbours from `lowest` on.
    fn offer(&mut self, chain: usize, lowest: usize) {
        for (&other, _) in self.chains[chain].arcs.range(lowest..) {
            let length = self.chains[chain].pieces.len() + self.chains[other].pieces.len();
            if length <= MAX_CHAIN {
                let forward = self.gain(chain, other);
                let backward = self.gain(other, chain);
                let (gain, first, second) = if forward >= backward {
                    (forward, chain, other)
                } else {
                    (backward, other, chain)
                };
                if gain > 0.0 {
                    self.queue
                        .push((gain.to_bits(), Reverse((first, second, length))));
                }
            }
        }
    }

    fn join(&mut self, first: usize, second: usize) {
        let guest = std::mem::take(&mut self.chains[second]);
        for &piece in &guest.pieces {
            self.places[piece] = (first, self.places[piece].1 + self.chains[first].size);
        }
        for (other, arcs) in guest.arcs {
            self.chains[other].arcs.remove(&second);
            if other != first {
                self.chains[other]
                    .arcs
                    .entry(first)
                    .or_default()
                    .extend(&arcs);
                self.chains[first]
                    .arcs
                    .entry(other)
                    .or_default()
                    .extend(arcs);
            }
        }
        let host = &mut self.chains[first];
        host.pieces.extend(guest.pieces);
        host.size += guest.size;
        host.calls += guest.calls;
    }
}

fn is_current(chains: &[Chain], (first, second, length): Offer) -> bool {
    let a = chains[first].pieces.len();
    let b = chains[second].pieces.len();
    a > 0 && b > 0 && a + b == length
}

pub(super) fn order(program: &Program) -> Vec<usize> {
    let received = program.received();
    let chain = |piece: usize| Chain {
        pieces: vec![piece],
        size: program.pieces[piece].size,
        calls: received[piece],
        ..Chain::default()
    };
    let mut sorter = Sorter {
        program,
        chains: (0..program.hot).map(chain).collect(),
        places: (0..program.hot).map(|piece| (piece, 0)).collect(),
        total: received.iter().sum::<u64>() as f64,
        queue: BinaryHeap::new(),
    };
    for (index, arc) in program
        .arcs
        .iter()
        .enumerate()
        .filter(|(_, arc)| arc.from != arc.to)
    {
        sorter.chains[arc.from]
            .arcs
            .entry(arc.to)
            .or_default()
            .push(index);
        sorter.chains[arc.to]
            .arcs
            .entry(arc.from)
            .or_default()
            .push(index);
    }
    for chain in 0..program.hot {
        sorter.offer(chain, chain);
    }
    while let Some((_, Reverse((first, second, length)))) = sorter.queue.pop() {
        if is_current(&sorter.chains, (first, second, length)) {
            sorter.join(first, second);
            sorter.offer(first, 0);
        }
        // Offers that are out of date would otherwise pile up.
        if sorter.queue.len() > 4 * program.arcs.len() {
            sorter
                .queue
                .retain(|&(_, Reverse(offer))| is_current(&sorter.chains, offer));
        }
    }
    by_falling(sorter.chains, |chain| density(chain.calls, chain.size))
        .into_iter()
        .flat_map(|chain| chain.pieces)
        .collect()
}
