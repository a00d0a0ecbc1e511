//! A program as the algorithms see it: only sizes, alignments and weighted calls.

/// The algorithms add sizes and pages without checking, which is safe below this.
pub(super) const MAX_CODE_BYTES: u64 = 1 << 48;

/// Code that moves as one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Piece {
    pub(super) size: u64,
    pub(super) align: u64,
}

impl Piece {
    /// Where it ends if it is the next after `at`.
    pub(super) fn end_after(self, at: u64) -> u64 {
        at.next_multiple_of(self.align) + self.size
    }
}

/// Calls between two pieces, or within one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Arc {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) count: u64,
}

/// The pieces that call or are called come first, the cold ones after; both in input order.
pub(super) struct Program {
    pub(super) pieces: Vec<Piece>,
    pub(super) hot: usize,
    /// One for each pair, with a count above 0.
    pub(super) arcs: Vec<Arc>,
}

impl Program {
    /// The arcs between two different pieces.
    pub(super) fn arcs_between(&self) -> impl Iterator<Item = &Arc> {
        self.arcs.iter().filter(|arc| arc.from != arc.to)
    }

    /// The calls that each hot piece receives.
    pub(super) fn received(&self) -> Vec<u64> {
        let mut received = vec![0; self.hot];
        for arc in &self.arcs {
            received[arc.to] += arc.count;
        }
        received
    }
}

/// `items` by falling `key`; ties keep their order.
pub(super) fn by_falling<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Vec<T> {
    let mut keyed: Vec<_> = items.into_iter().map(|item| (key(&item), item)).collect();
    keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
    keyed.into_iter().map(|(_, item)| item).collect()
}

/// Calls per byte.
pub(super) fn density(calls: u64, size: u64) -> f64 {
    calls as f64 / size.max(1) as f64
}
