//! Pads to a page boundary with code that can lie anywhere.

use std::collections::BTreeMap;

use crate::order::Piece;

/// Sizes tried for each piece of padding.
const TRIES: usize = 24;

/// Pieces by size and alignment; the last of each list goes first.
#[derive(Default, Clone)]
struct Shelf(BTreeMap<(u64, u64), Vec<usize>>);

impl Shelf {
    /// The kinds that fit between `at` and `end`, largest first, each with where it would end.
    fn fitting(&self, at: u64, end: u64) -> impl Iterator<Item = ((u64, u64), u64)> {
        let kinds = self
            .0
            .range(..=(end.saturating_sub(at), u64::MAX))
            .rev()
            .take(TRIES);
        kinds
            .map(move |(&(size, align), _)| ((size, align), Piece { size, align }.end_after(at)))
            .filter(move |&(_, after)| after <= end)
    }
}

/// Code that hardly ran, then code that never did. The first adds no hot page.
#[derive(Clone)]
pub(super) struct Filler {
    shelves: [Shelf; 2],
}

impl Filler {
    pub(super) fn new(
        pieces: &[Piece],
        lukewarm: impl Iterator<Item = usize>,
        cold: impl Iterator<Item = usize>,
    ) -> Self {
        let mut shelves = <[Shelf; 2]>::default();
        for (shelf, index) in lukewarm
            .map(|index| (0, index))
            .chain(cold.map(|index| (1, index)))
        {
            let piece = pieces[index];
            if piece.size > 0 {
                shelves[shelf]
                    .0
                    .entry((piece.size, piece.align))
                    .or_default()
                    .push(index);
            }
        }
        Self { shelves }
    }

    /// Appends pieces that take `at` to `end`, and returns where they end. It is close enough
    /// once a piece of alignment `align` would start at `end`. If no piece fits, the last may
    /// run on as far as `latest`; failing that too, the result is short of `end`.
    pub(super) fn pad(
        &mut self,
        mut at: u64,
        end: u64,
        latest: u64,
        align: u64,
        sequence: &mut Vec<usize>,
    ) -> u64 {
        let arrives = |at: u64| at.next_multiple_of(align) >= end;
        while !arrives(at) {
            let fitting = |end| {
                self.shelves
                    .iter()
                    .enumerate()
                    .flat_map(move |(index, shelf)| {
                        shelf
                            .fitting(at, end)
                            .map(move |(kind, after)| (index, kind, after))
                    })
            };
            // Never leave a gap too small for any piece if that can be helped.
            let goes_on = |after: u64| {
                arrives(after)
                    || self
                        .shelves
                        .iter()
                        .any(|shelf| shelf.fitting(after, end).next().is_some())
            };
            let overshooting = || {
                fitting(latest)
                    .filter(|option| arrives(option.2))
                    .min_by_key(|option| option.2)
            };
            let choice = fitting(end)
                .find(|option| goes_on(option.2))
                .or_else(overshooting)
                .or_else(|| fitting(end).next());
            let Some((shelf, kind, after)) = choice else {
                break;
            };
            let shelf = &mut self.shelves[shelf].0;
            sequence.extend(shelf.get_mut(&kind).and_then(Vec::pop));
            if shelf[&kind].is_empty() {
                shelf.remove(&kind);
            }
            at = after;
        }
        at
    }
}
