//! The order for start-up.
//!
//! 1. Functions that the same runs call form a *class*. A run reads all of a class or none of it,
//!    so it wastes part of a page only where its classes end.
//! 2. [`arrange`] lines the classes up so that each run has few such ends, and short gaps.
//! 3. Within a class, functions go by the time of their first call. At any point of start-up, a run
//!    has then read only the front of each of its classes.
//! 4. With a call profile, the functions that get most calls count as one more run, and cdsort
//!    rearranges each short stretch of a class.
//!
//! Nothing depends on where a page boundary falls, so the order holds when sizes change.
//!
//! Functions that no trace has stay in input order, where those of one source file lie together.
//! Gathering the likeliest of them, by static calls or by distance from traced ones, saved other runs
//! no pages, and at most an eighth of their read-ahead.

mod arrange;

use std::collections::BTreeMap;

use self::arrange::{Class, RunSet};
use super::cdsort;
use super::options::OrderOptions;
use super::program::{Arc, Program, by_falling};
use super::units::Units;
use crate::error::{Error, ErrorKind};
use crate::graph::CallGraph;
use crate::linker::Order;
use crate::page::FAULT_AROUND;
use crate::startup::Startup;

/// The steady state is the functions that get this share of all calls.
const STEADY_SHARE: f64 = 0.999;
/// A stretch that cdsort may rearrange is one part in so many of the class before it, which bounds
/// what it adds to the pages read at any point. It is at least a fault-around window.
const STRETCH_DIVISOR: u64 = 4;

/// A run, as indexes of pieces.
struct Sequence {
    weight: f64,
    pieces: Vec<usize>,
}

impl Startup<'_> {
    /// An order in which each run reads the fewest pages at each point of start-up and, after that,
    /// few of `calls` are far. It names only the functions that it moves. Of the options, it
    /// takes the page size and the kind of file.
    pub fn order(
        &self,
        calls: Option<&CallGraph<'_>>,
        options: &OrderOptions,
    ) -> Result<Order, Error> {
        let no_calls = CallGraph::new(self.symbols(), &crate::Calls::default());
        let graph = calls.unwrap_or(&no_calls);
        if !std::ptr::eq(graph.symbols(), self.symbols()) {
            return Err(ErrorKind::ForeignLayout.into());
        }
        let units = graph.units(options)?;
        let (program, unit_of_piece) = graph.program(&units);
        let mut runs = self.sequences(&units, &unit_of_piece);
        let times = first_call_times(&program, &runs);
        if program.hot > 0 {
            let total: f64 = runs.iter().map(|run| run.weight).sum();
            runs.push(Sequence {
                weight: total / runs.len().max(1) as f64,
                pieces: steady_state(&program),
            });
        }
        let mut classes = classes(&program, &runs);
        for class in &mut classes {
            class.pieces.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        }
        let weights: Vec<f64> = runs.iter().map(|run| run.weight).collect();
        let classes = arrange::arrange(classes, &weights, options.page_size);
        let pieces = shorten_calls(&program, classes, &times);
        Ok(units.partial_order(pieces.into_iter().map(|piece| unit_of_piece[piece])))
    }

    fn sequences(&self, units: &Units<'_>, unit_of_piece: &[u32]) -> Vec<Sequence> {
        let mut piece_of_unit = vec![0; unit_of_piece.len()];
        for (piece, &unit) in unit_of_piece.iter().enumerate() {
            piece_of_unit[unit as usize] = piece;
        }
        let mut last_run_of = vec![usize::MAX; unit_of_piece.len()];
        let mut sequences = Vec::new();
        for (number, run) in self.runs().iter().enumerate() {
            let mut pieces = Vec::new();
            for unit in run.functions().iter().filter_map(|&id| units.of_symbol(id)) {
                if std::mem::replace(&mut last_run_of[unit as usize], number) != number {
                    pieces.push(piece_of_unit[unit as usize]);
                }
            }
            sequences.push(Sequence {
                weight: run.weight as f64,
                pieces,
            });
        }
        sequences
    }
}

/// For each piece, the bytes of code that run before it, as a mean over the runs that call it. It
/// is infinite if none does.
fn first_call_times(program: &Program, runs: &[Sequence]) -> Vec<f64> {
    let mut sums = vec![(0.0, 0u32); program.pieces.len()];
    for run in runs {
        let mut bytes = 0.0;
        for &piece in &run.pieces {
            sums[piece].0 += bytes;
            sums[piece].1 += 1;
            bytes += program.pieces[piece].size.max(1) as f64;
        }
    }
    let mean = |(sum, count)| match count {
        0 => f64::INFINITY,
        _ => sum / f64::from(count),
    };
    sums.into_iter().map(mean).collect()
}

/// The ends of the heaviest arcs.
fn steady_state(program: &Program) -> Vec<usize> {
    let total: u64 = program.arcs.iter().map(|arc| arc.count).sum();
    let mut wanted = STEADY_SHARE * total as f64;
    let mut pieces = Vec::new();
    for arc in by_falling(&program.arcs, |arc| arc.count as f64) {
        if wanted <= 0.0 {
            break;
        }
        wanted -= arc.count as f64;
        pieces.extend([arc.from, arc.to]);
    }
    pieces
}

/// The pieces that any run calls or that the call profile has, grouped by the runs that call them.
fn classes(program: &Program, runs: &[Sequence]) -> Vec<Class> {
    let mut sets = BTreeMap::new();
    for piece in 0..program.hot {
        sets.insert(piece, RunSet::default());
    }
    for (number, run) in runs.iter().enumerate() {
        for &piece in &run.pieces {
            sets.entry(piece).or_default().insert(number);
        }
    }
    let mut members = BTreeMap::<RunSet, Vec<usize>>::new();
    for (piece, set) in sets {
        members.entry(set).or_default().push(piece);
    }
    let classes = members.into_iter().map(|(runs, pieces)| Class {
        size: pieces
            .iter()
            .fold(0, |end, &piece| program.pieces[piece].end_after(end)),
        runs,
        pieces,
    });
    classes.collect()
}

/// Lists the classes' pieces, with each stretch of a class in cdsort's order.
fn shorten_calls(program: &Program, classes: Vec<Class>, times: &[f64]) -> Vec<usize> {
    let mut stretch_of = vec![0; program.pieces.len()];
    let mut stretch = 0;
    let mut sequence = Vec::new();
    for class in classes {
        let mut at = 0;
        let mut stretch_end = 0;
        for piece in class.pieces {
            // Start-up does not wait for a class that no trace has, so that is one stretch.
            if at >= stretch_end {
                stretch += 1;
                stretch_end = match times[piece].is_finite() {
                    true => at + FAULT_AROUND.bytes().max(at / STRETCH_DIVISOR),
                    false => u64::MAX,
                };
            }
            at = program.pieces[piece].end_after(at);
            stretch_of[piece] = stretch;
            sequence.push(piece);
        }
    }
    // A call from another stretch cannot join two chains, but still makes its callee hot.
    let arcs = program.arcs.iter().map(|&arc| Arc {
        from: match stretch_of[arc.from] == stretch_of[arc.to] {
            true => arc.from,
            false => arc.to,
        },
        ..arc
    });
    let within_stretches = Program {
        pieces: program.pieces[..program.hot].to_vec(),
        hot: program.hot,
        arcs: arcs.collect(),
    };
    let mut ranks = vec![usize::MAX; program.pieces.len()];
    for (rank, piece) in cdsort::order(&within_stretches).into_iter().enumerate() {
        ranks[piece] = rank;
    }
    sequence.sort_by_key(|&piece| (stretch_of[piece], ranks[piece]));
    sequence
}
