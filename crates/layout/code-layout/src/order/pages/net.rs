//! The hot functions as the search weighs them.

use std::collections::BTreeMap;

use super::random::Random;
use crate::order::{Piece, Program, by_falling};

/// A callee is tied to this many others of its caller, the next more often called.
const SIBLINGS: usize = 5;
/// Those ties together, as a share of the tie to the caller.
const SIBLING_TIE: f64 = 0.7;
/// The power to which counts are raised where they stand for closeness in time.
pub(super) const DAMPING: f64 = 0.7;
/// The prices of all nodes, each alone, where all calls being far costs 1.
const PRICE_WEIGHT: f64 = 0.15;
/// The bytes that an overhang keeps on its first page. A function's start runs most.
const HEAD: u64 = 128;
/// The same for a function larger than a page.
const LARGE_HEAD: u64 = 768;

/// What joins a node to one other.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Link {
    pub(super) other: u32,
    /// The share of all calls that the node makes to the other.
    pub(super) calls: f32,
    /// The share that it receives from the other.
    pub(super) called: f32,
    /// How closely the two run together: calls either way, and callers in common.
    pub(super) tie: f32,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Node {
    /// Rounded up to its alignment.
    pub(super) size: u64,
    /// The room that it gets on the page of its entry when it overhangs.
    pub(super) head: u64,
    /// The share of all calls that it makes to itself.
    pub(super) recursion: f64,
    /// The sum of its ties.
    pub(super) ties: f64,
    pub(super) links: Box<[Link]>,
    /// Running sums of the links' weights, to draw one.
    odds: Box<[f32]>,
}

impl Node {
    /// A neighbour; the more closely linked, the likelier.
    pub(super) fn draw_neighbour(&self, random: &mut Random) -> Option<usize> {
        let drawn = self.odds.last()? * random.fraction() as f32;
        let index = self
            .odds
            .partition_point(|&sum| sum < drawn)
            .min(self.odds.len() - 1);
        Some(self.links[index].other as usize)
    }

    /// The share of all calls that it takes part in.
    pub(super) fn calls(&self) -> f64 {
        self.links
            .iter()
            .map(|link| f64::from(link.calls + link.called))
            .sum::<f64>()
            + self.recursion
    }
}

pub(super) struct Net {
    pub(super) nodes: Vec<Node>,
    pub(super) page: u64,
    /// The alignment of nearly all nodes, at which a page's first one is planned to start.
    pub(super) grain: u64,
    /// Makes [`Net::price`] comparable with shares of calls.
    scale: f64,
}

/// The share of each arc when counts are raised to `power`. A power below 1 trusts the profile
/// less, since the next run will differ.
fn shares(program: &Program, power: f64) -> impl Fn(u64) -> f64 + use<> {
    let total: f64 = program
        .arcs
        .iter()
        .map(|arc| (arc.count as f64).powf(power))
        .sum();
    move |count| (count as f64).powf(power) / total
}

impl Node {
    fn new(piece: Piece, page: u64, grain: u64) -> Self {
        let size =
            piece.size.max(1).next_multiple_of(piece.align) + piece.align.saturating_sub(grain);
        let head = if size > page { LARGE_HEAD } else { HEAD };
        let head = head.min(page / 4).max(piece.align).min(size).min(page);
        Self {
            size,
            head,
            ..Self::default()
        }
    }

    fn set_links(&mut self, links: BTreeMap<u32, Link>) {
        self.links = links
            .into_iter()
            .map(|(other, link)| Link { other, ..link })
            .collect();
        self.ties = self.links.iter().map(|link| f64::from(link.tie)).sum();
        let running = self.links.iter().scan(0.0, |sum, link| {
            *sum += (link.tie + link.calls + link.called).sqrt();
            Some(*sum)
        });
        self.odds = running.collect();
    }
}

impl Net {
    pub(super) fn new(program: &Program, page: u64) -> Self {
        let pieces = &program.pieces[..program.hot];
        let grain = by_falling(pieces, |piece| piece.align as f64)[pieces.len() / 10]
            .align
            .min(page);
        let mut nodes: Vec<Node> = pieces
            .iter()
            .map(|&piece| Node::new(piece, page, grain))
            .collect();
        let mut links = vec![BTreeMap::<u32, Link>::new(); program.hot];
        let mut join = |a: usize, b: usize, calls: f64, tie: f64| {
            let link = links[a].entry(b as u32).or_default();
            (link.calls, link.tie) = (link.calls + calls as f32, link.tie + tie as f32);
            let link = links[b].entry(a as u32).or_default();
            (link.called, link.tie) = (link.called + calls as f32, link.tie + tie as f32);
        };
        // A large page takes in the heavy calls anyway, so there the light ones decide.
        let call_share = shares(program, if page <= 16 << 10 { 0.85 } else { DAMPING });
        let tie_share = shares(program, DAMPING);
        for arcs in program.arcs.chunk_by(|a, b| a.from == b.from) {
            let arcs = by_falling(arcs, |arc| arc.count as f64);
            for (i, arc) in arcs.iter().enumerate() {
                let (share, tie, size) = (
                    call_share(arc.count),
                    tie_share(arc.count),
                    nodes[arc.from].size,
                );
                if arc.from == arc.to {
                    nodes[arc.from].recursion = share;
                    continue;
                }
                // A caller larger than a page makes only far calls, and only some from its first page.
                join(
                    arc.from,
                    arc.to,
                    if size <= page { share } else { 0.0 },
                    tie * (page as f64 / size as f64).min(1.0),
                );
                for sibling in arcs[..i]
                    .iter()
                    .rev()
                    .filter(|other| other.to != arc.from)
                    .take(SIBLINGS)
                {
                    join(arc.to, sibling.to, 0.0, tie * SIBLING_TIE / SIBLINGS as f64);
                }
            }
        }
        nodes
            .iter_mut()
            .zip(links)
            .for_each(|(node, links)| node.set_links(links));
        let alone: f64 = nodes
            .iter()
            .map(|node| (node.ties * node.size as f64).sqrt())
            .sum();
        Self {
            nodes,
            page,
            grain,
            scale: if alone > 0.0 {
                PRICE_WEIGHT / alone
            } else {
                0.0
            },
        }
    }

    /// What it costs that `size` bytes are entered and left with the weight `border`.
    ///
    /// A page in constant use stays in the TLB, so a page's misses grow more slowly than its
    /// traffic: take the square root. A part of a page, among code as busy as itself, pays its share.
    pub(super) fn price(&self, border: f64, size: u64) -> f64 {
        self.scale * (border.max(0.0) * size as i64 as f64).sqrt()
    }
}
