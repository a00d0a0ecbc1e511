//! Pads to a page boundary with code that can lie anywhere.

use std::collections::BTreeMap;

use crate::order::program::Piece;

/// Sizes tried for each piece of padding.
const TRIES: usize = 24;

/// Pieces by size and alignment; the last of each list goes first.
#[derive(Default, Clone)]
struct SizeClasses(BTreeMap<(u64, u64), Vec<usize>>);

impl SizeClasses {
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

/// A kind of piece that fits a gap.
struct Fit {
    pool: usize,
    /// Its size and alignment.
    kind: (u64, u64),
    /// Where it would end.
    end: u64,
}

/// Code that hardly ran, then code that never did. The first adds no hot page.
#[derive(Clone)]
pub(super) struct Padding {
    pools: [SizeClasses; 2],
}

impl Padding {
    pub(super) fn new(
        pieces: &[Piece],
        rarely_run: impl Iterator<Item = usize>,
        cold: impl Iterator<Item = usize>,
    ) -> Self {
        let mut pools = <[SizeClasses; 2]>::default();
        let mut add = |pool: usize, index: usize| {
            let Piece { size, align } = pieces[index];
            if size > 0 {
                pools[pool].0.entry((size, align)).or_default().push(index);
            }
        };
        for index in rarely_run {
            add(0, index);
        }
        for index in cold {
            add(1, index);
        }
        Self { pools }
    }

    fn fitting(&self, at: u64, end: u64) -> impl Iterator<Item = Fit> {
        self.pools
            .iter()
            .enumerate()
            .flat_map(move |(pool, classes)| {
                classes
                    .fitting(at, end)
                    .map(move |(kind, end)| Fit { pool, kind, end })
            })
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
            // Never leave a gap too small for any piece if that can be helped.
            let can_go_on =
                |after: u64| arrives(after) || self.fitting(after, end).next().is_some();
            let overshooting = || {
                self.fitting(at, latest)
                    .filter(|fit| arrives(fit.end))
                    .min_by_key(|fit| fit.end)
            };
            let choice = self
                .fitting(at, end)
                .find(|fit| can_go_on(fit.end))
                .or_else(overshooting)
                .or_else(|| self.fitting(at, end).next());
            let Some(Fit {
                pool,
                kind,
                end: after,
            }) = choice
            else {
                break;
            };
            let pool = &mut self.pools[pool].0;
            sequence.extend(pool.get_mut(&kind).and_then(Vec::pop));
            if pool[&kind].is_empty() {
                pool.remove(&kind);
            }
            at = after;
        }
        at
    }
}
