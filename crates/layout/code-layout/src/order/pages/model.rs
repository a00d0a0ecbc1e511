//! The hot functions as the search weighs them.

use std::collections::BTreeMap;

use super::lottery::Lottery;
use super::random::Random;
use super::tuning::TUNING;
use crate::order::program::{Piece, Program, by_falling};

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
    neighbours: Lottery,
}

impl Node {
    /// A neighbour; the more closely linked, the likelier.
    pub(super) fn draw_neighbour(&self, random: &mut Random) -> Option<usize> {
        self.neighbours.draw(random)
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

pub(super) struct Model {
    pub(super) nodes: Vec<Node>,
    pub(super) page: u64,
    /// The alignment of nearly all nodes, at which a page's first one is planned to start.
    pub(super) usual_align: u64,
    /// Makes [`Model::price`] comparable with shares of calls.
    scale: f64,
}

/// The share of each arc when counts are raised to `power`.
fn shares(program: &Program, power: f64) -> impl Fn(u64) -> f64 + use<> {
    let total: f64 = program
        .arcs
        .iter()
        .map(|arc| (arc.count as f64).powf(power))
        .sum();
    move |count| (count as f64).powf(power) / total
}

impl Node {
    fn new(piece: Piece, page: u64, usual_align: u64) -> Self {
        let size = piece.size.max(1).next_multiple_of(piece.align)
            + piece.align.saturating_sub(usual_align);
        let head = if size > page {
            TUNING.large_head_bytes
        } else {
            TUNING.head_bytes
        };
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
        let weight = |link: &Link| (link.tie + link.calls + link.called).sqrt();
        self.neighbours = Lottery::new(self.links.iter().map(|link| (link.other, weight(link))));
    }
}

impl Model {
    pub(super) fn new(program: &Program, page: u64) -> Self {
        let pieces = &program.pieces[..program.hot];
        let usual_align = by_falling(pieces, |piece| piece.align as f64)[pieces.len() / 10]
            .align
            .min(page);
        let mut nodes: Vec<Node> = pieces
            .iter()
            .map(|&piece| Node::new(piece, page, usual_align))
            .collect();
        let mut links = vec![BTreeMap::<u32, Link>::new(); program.hot];
        let mut join = |a: usize, b: usize, calls: f64, tie: f64| {
            let link = links[a].entry(b as u32).or_default();
            link.calls += calls as f32;
            link.tie += tie as f32;
            let link = links[b].entry(a as u32).or_default();
            link.called += calls as f32;
            link.tie += tie as f32;
        };
        let call_share = shares(
            program,
            if page <= 16 << 10 {
                TUNING.call_damping_small_pages
            } else {
                TUNING.damping
            },
        );
        let tie_share = shares(program, TUNING.damping);
        for arcs in program.arcs.chunk_by(|a, b| a.from == b.from) {
            let arcs = by_falling(arcs, |arc| arc.count as f64);
            for (i, arc) in arcs.iter().enumerate() {
                let share = call_share(arc.count);
                let tie = tie_share(arc.count);
                let size = nodes[arc.from].size;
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
                    .take(TUNING.siblings)
                {
                    join(
                        arc.to,
                        sibling.to,
                        0.0,
                        tie * TUNING.sibling_tie / TUNING.siblings as f64,
                    );
                }
            }
        }
        for (node, links) in nodes.iter_mut().zip(links) {
            node.set_links(links);
        }
        let alone: f64 = nodes
            .iter()
            .map(|node| (node.ties * node.size as f64).sqrt())
            .sum();
        Self {
            nodes,
            page,
            usual_align,
            scale: if alone > 0.0 {
                TUNING.price_weight / alone
            } else {
                0.0
            },
        }
    }

    /// What it costs that `size` bytes are entered and left with the weight `cut`.
    ///
    /// A page in constant use stays in the TLB, so a page's misses grow more slowly than its
    /// traffic: take the square root. A part of a page, among code as busy as itself, pays its share.
    pub(super) fn price(&self, cut: f64, size: u64) -> f64 {
        // x86-64 converts a signed number in one instruction, and an unsigned one in several.
        self.scale * (cut.max(0.0) * size as i64 as f64).sqrt()
    }
}
