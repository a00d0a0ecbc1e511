//! Lines up classes of functions, so that each run finds its own close together.
//!
//! Memory comes in windows: a page, what one fault maps, what one read brings from the disk. Wherever
//! their boundaries fall, a gap of `g` bytes between two classes of a run is expected to add
//! `min(g, w) / w` windows of size `w` to those that the run touches. So the search minimises
//!
//! ```text
//! cost = Σ runs weight · Σ gaps Σ window sizes min(g, w) / w
//! ```
//!
//! It inserts the classes one by one where each adds least, and then does so again for each.

use crate::order::program::by_falling;
use crate::page::{FAULT_AROUND, PageSize, READ_AHEAD};

/// Devices may ask for megabytes of read-ahead.
const LONG_READ_AHEAD: f64 = (2 << 20) as f64;
/// Bounds the searched classes, squared, times the runs. That is a few tenths of a second.
const MAX_WORK: usize = 1 << 23;

/// The numbers of some runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RunSet(Vec<u64>);

impl RunSet {
    pub(super) fn insert(&mut self, run: usize) {
        self.0.resize(self.0.len().max(run / 64 + 1), 0);
        self.0[run / 64] |= 1 << (run % 64);
    }

    fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    fn contains(&self, run: usize) -> bool {
        self.word(run / 64) & (1 << (run % 64)) != 0
    }

    fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// How many runs are in only one of the two.
    fn distance(&self, other: &Self) -> u32 {
        (0..self.0.len().max(other.0.len()))
            .map(|index| (self.word(index) ^ other.word(index)).count_ones())
            .sum()
    }
}

/// The functions that the same runs call.
pub(super) struct Class {
    pub(super) runs: RunSet,
    pub(super) size: u64,
    pub(super) pieces: Vec<usize>,
}

struct Search<'a> {
    classes: &'a [Class],
    weights: &'a [f64],
    /// One over each window's size.
    per_window: [f64; 4],
    /// Indexes of the classes that have a place.
    line: Vec<usize>,
}

impl Search<'_> {
    fn gap_cost(&self, bytes: f64) -> f64 {
        self.per_window
            .iter()
            .map(|per| (bytes * per).min(1.0))
            .sum()
    }

    /// For each place in the line, seen from the end at which `classes` starts, the bytes back to
    /// the last class of `run`.
    fn gaps<'l>(&self, run: usize, classes: impl Iterator<Item = &'l usize>) -> Vec<f64> {
        let mut gap = f64::INFINITY;
        let mut gaps = vec![gap];
        for &index in classes {
            let class = &self.classes[index];
            if class.runs.contains(run) {
                gap = 0.0;
            } else {
                gap += class.size as f64;
            }
            gaps.push(gap);
        }
        gaps
    }

    fn insert(&mut self, index: usize) {
        let class = &self.classes[index];
        let mut added = vec![0.0; self.line.len() + 1];
        for (run, weight) in self.weights.iter().enumerate() {
            let before = self.gaps(run, self.line.iter());
            let after = self.gaps(run, self.line.iter().rev());
            let is_called = class.runs.contains(run);
            let sides = before.iter().zip(after.iter().rev());
            for (added, (&before, &after)) in added.iter_mut().zip(sides) {
                let cost = if is_called {
                    self.gap_cost(before) + self.gap_cost(after)
                } else {
                    self.gap_cost(before + after + class.size as f64)
                };
                *added += weight * (cost - self.gap_cost(before + after));
            }
        }
        // Of equal places the last is taken, so that a rarer class comes later.
        let places = (0..added.len()).rev();
        let best = places.min_by(|&a, &b| added[a].total_cmp(&added[b]));
        self.line.insert(best.unwrap_or(0), index);
    }
}

/// `classes` in the order in which to place them. `weights` has one for each run.
pub(super) fn arrange(classes: Vec<Class>, weights: &[f64], page: PageSize) -> Vec<Class> {
    let classes = by_falling(classes, |class| {
        class.size as f64 * f64::from(class.runs.len())
    });
    let searched = classes.len().min((MAX_WORK / weights.len().max(1)).isqrt());
    let [page, fault_around, read_ahead] =
        [page, FAULT_AROUND, READ_AHEAD].map(|window| window.bytes() as f64);
    let mut search = Search {
        classes: &classes,
        weights,
        per_window: [page, fault_around, read_ahead, LONG_READ_AHEAD]
            .map(|bytes| 1.0 / bytes.max(page)),
        line: Vec::new(),
    };
    for _pass in 0..2 {
        for index in 0..searched {
            search.line.retain(|&other| other != index);
            search.insert(index);
        }
    }
    let mut places = vec![0; classes.len()];
    for (place, &index) in search.line.iter().enumerate() {
        places[index] = place;
    }
    // Each of the lesser classes follows the searched one that is most like it.
    for index in searched..classes.len() {
        let distance = |&other: &usize| classes[index].runs.distance(&classes[other].runs);
        places[index] = (0..searched)
            .min_by_key(distance)
            .map_or(0, |like| places[like]);
    }
    let mut placed: Vec<(usize, Class)> = places.into_iter().zip(classes).collect();
    placed.sort_by_key(|&(place, _)| place);
    placed.into_iter().map(|(_, class)| class).collect()
}
