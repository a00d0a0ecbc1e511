//! The ordering algorithms. Each sees only sizes, alignments and weighted calls.

mod cdsort;
mod classic;
mod pages;
mod pettis_hansen;
mod units;

use std::collections::BTreeMap;

use self::units::Units;
use crate::{CallGraph, Error, Order, OrderKind, PageSize};

/// The algorithms add sizes and pages without checking, which is safe below this.
const MAX_CODE_BYTES: u64 = 1 << 48;

/// A way to order functions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Fills each page with functions that call each other, and pads to its boundary.
    #[default]
    PageAware,
    /// By calls received per byte.
    Density,
    /// crossgen2's: the ends of each pair, heaviest pair first.
    CallFrequency,
    /// Joins chains along the heaviest edge (Pettis and Hansen, 1990).
    PettisHansen,
    /// Appends each function to its heaviest caller (Ottoni and Maher, 2017); lld's hfsort.
    C3,
    /// Joins chains by call distance and a cache model; the default of lld.
    Cdsort,
}

/// How to order.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct OrderOptions {
    /// The algorithm.
    pub algorithm: Algorithm,
    /// The page that calls should stay in.
    pub page_size: PageSize,
    /// Where the first function will lie.
    pub base: u64,
    /// Multiplies the steps that [`Algorithm::PageAware`] takes.
    pub effort: f64,
    /// What the linker's order file names.
    pub kind: OrderKind,
}

impl OrderOptions {
    /// The page-aware algorithm at effort 1, from address 0, for an order of symbols.
    pub fn new(page_size: PageSize) -> Self {
        Self {
            algorithm: Algorithm::default(),
            page_size,
            base: 0,
            effort: 1.0,
            kind: OrderKind::default(),
        }
    }
}

/// Code that moves as one.
#[derive(Debug, Clone, Copy)]
struct Piece {
    size: u64,
    align: u64,
}

impl Piece {
    /// Where it ends if it is the next after `at`.
    fn end_after(self, at: u64) -> u64 {
        at.next_multiple_of(self.align) + self.size
    }
}

/// Calls between two pieces, or within one.
#[derive(Debug, Clone, Copy)]
struct Arc {
    from: usize,
    to: usize,
    count: u64,
}

/// The pieces that call or are called come first, the cold ones after; both in input order.
struct Program {
    pieces: Vec<Piece>,
    hot: usize,
    /// One for each pair, with a count above 0.
    arcs: Vec<Arc>,
}

impl Program {
    /// The calls that each hot piece receives.
    fn received(&self) -> Vec<u64> {
        let mut received = vec![0; self.hot];
        self.arcs
            .iter()
            .for_each(|arc| received[arc.to] += arc.count);
        received
    }
}

impl CallGraph<'_> {
    /// An order file that lists every function once. Cold functions keep their input order,
    /// but for those that pad a page. The same input gives the same order.
    pub fn order(&self, options: &OrderOptions) -> Result<Order, Error> {
        self.order_with_progress(options, &mut |_| {})
    }

    /// The same, telling `progress` the share of the work that is done, from 0 to 1.
    pub fn order_with_progress(
        &self,
        options: &OrderOptions,
        progress: &mut dyn FnMut(f64),
    ) -> Result<Order, Error> {
        if options.kind == OrderKind::Sections && !self.symbols().has_section_names() {
            return Err(Error::malformed(
                "an order of sections needs their names, which only a link map has",
            ));
        }
        let units = Units::new(self.symbols(), options.kind);
        if units.list.iter().fold(0u64, |sum, unit| {
            sum.saturating_add(unit.size).saturating_add(unit.align)
        }) > MAX_CODE_BYTES
        {
            return Err(Error::malformed(
                "the sizes and alignments add up past the limit of 2^48 bytes",
            ));
        }
        let (program, ids) = self.program(&units);
        let mut sequence = match options.algorithm {
            _ if program.hot == 0 => Vec::new(),
            Algorithm::PageAware => pages::order(&program, options, progress),
            Algorithm::Density => classic::density(&program),
            Algorithm::CallFrequency => classic::call_frequency(&program),
            Algorithm::PettisHansen => pettis_hansen::order(&program),
            Algorithm::C3 => classic::c3(&program),
            Algorithm::Cdsort => cdsort::order(&program),
        };
        let mut listed = vec![false; ids.len()];
        sequence.extend(0..ids.len());
        sequence.retain(|&piece| !std::mem::replace(&mut listed[piece], true));
        Ok(units.order(
            &sequence
                .into_iter()
                .map(|piece| ids[piece])
                .collect::<Vec<_>>(),
        ))
    }

    /// The algorithms' view, and the unit behind each of its pieces.
    fn program(&self, units: &Units<'_>) -> (Program, Vec<u32>) {
        let unit = |symbol: usize| units.of_section[self.symbols().list()[symbol].section as usize];
        let mut is_hot = vec![false; units.list.len()];
        let mut counts = BTreeMap::<_, u64>::new();
        for edge in self.edges().iter().filter(|edge| edge.count > 0) {
            let ends = [unit(edge.caller), unit(edge.callee)];
            ends.iter()
                .flatten()
                .for_each(|&end| is_hot[end as usize] = true);
            if let [Some(from), Some(to)] = ends {
                *counts.entry((from, to)).or_default() += edge.count;
            }
        }
        let mut ids: Vec<u32> = (0..units.list.len() as u32).collect();
        ids.sort_by_key(|&id| !is_hot[id as usize]);
        let hot = ids.partition_point(|&id| is_hot[id as usize]);
        let piece = |id: u32| ids[..hot].partition_point(|&other| other < id);
        let arcs = counts
            .into_iter()
            .map(|((from, to), count)| Arc {
                from: piece(from),
                to: piece(to),
                count,
            })
            .collect();
        let pieces = ids
            .iter()
            .map(|&id| &units.list[id as usize])
            .map(|unit| Piece {
                size: unit.size,
                align: unit.align,
            })
            .collect();
        (Program { pieces, hot, arcs }, ids)
    }
}

/// `items` by falling `key`; ties keep their order.
fn by_falling<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Vec<T> {
    let mut keyed: Vec<_> = items.into_iter().map(|item| (key(&item), item)).collect();
    keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
    keyed.into_iter().map(|(_, item)| item).collect()
}

/// Calls per byte.
fn density(calls: u64, size: u64) -> f64 {
    calls as f64 / size.max(1) as f64
}
