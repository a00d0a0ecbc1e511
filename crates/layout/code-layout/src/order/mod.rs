//! From a call graph to an order file.

mod cdsort;
mod classic;
mod obstacles;
mod options;
mod pages;
mod pettis_hansen;
mod program;
mod startup;
mod units;

use std::collections::BTreeMap;

pub use self::obstacles::Obstacle;
pub use self::options::{Algorithm, OrderOptions};
use self::program::{Arc, MAX_CODE_BYTES, Piece, Program};
use self::units::Units;
use crate::error::Error;
use crate::graph::CallGraph;
use crate::linker::Order;
use crate::report::Report;

impl CallGraph<'_> {
    /// An order for the fewest far calls. For lld it lists every function once. Cold functions keep their input order,
    /// but for those that pad a page. The same input gives the same order.
    ///
    /// If [`Algorithm::PageAware`] finds nothing better than the input's order, it gives that.
    pub fn order(&self, options: &OrderOptions) -> Result<Order, Error> {
        let units = self.units(options)?;
        let (program, unit_of_piece) = self.program(&units);
        let start = options.start_offset(self.symbols());
        let pieces = match options.algorithm {
            _ if program.hot == 0 => Vec::new(),
            Algorithm::PageAware => pages::order(&program, start, options),
            Algorithm::Density => classic::density(&program),
            Algorithm::CallFrequency => classic::call_frequency(&program),
            Algorithm::PettisHansen => pettis_hansen::order(&program),
            Algorithm::C3 => classic::c3(&program),
            Algorithm::Cdsort => cdsort::order(&program),
        };
        let found = || units.order(pieces.iter().map(|&piece| unit_of_piece[piece]));
        if options.algorithm != Algorithm::PageAware {
            return Ok(found());
        }
        // The search takes a section for one function, so it can misjudge sections that hold many.
        let cost = |order: &Order| -> Result<(u64, u64), Error> {
            let report = Report::new(self, order.place(self.symbols(), start)?, options.page_size)?;
            Ok((report.far().calls, report.hot_pages()))
        };
        // An order holds every name, so only one is kept at a time.
        let cost_unchanged = cost(&units.order([]))?;
        let order = found();
        Ok(if cost(&order)? < cost_unchanged {
            order
        } else {
            units.order([])
        })
    }

    fn units(&self, options: &OrderOptions) -> Result<Units<'_>, Error> {
        let units = Units::new(self.symbols(), options.kind);
        let mut bytes = 0u64;
        for unit in &units.list {
            bytes = bytes.saturating_add(unit.size).saturating_add(unit.align);
        }
        if bytes > MAX_CODE_BYTES {
            return Err(Error::malformed(
                "the sizes and alignments add up past the limit of 2^48 bytes",
            ));
        }
        Ok(units)
    }

    /// The algorithms' view, and the unit behind each of its pieces.
    fn program(&self, units: &Units<'_>) -> (Program, Vec<u32>) {
        let mut is_hot = vec![false; units.list.len()];
        let mut counts = BTreeMap::<(u32, u32), u64>::new();
        for edge in self.edges().iter().filter(|edge| edge.count > 0) {
            let caller = units.of_symbol(edge.caller);
            let callee = units.of_symbol(edge.callee);
            for unit in caller.into_iter().chain(callee) {
                is_hot[unit as usize] = true;
            }
            if let Some(pair) = caller.zip(callee) {
                *counts.entry(pair).or_default() += edge.count;
            }
        }
        let mut unit_of_piece: Vec<u32> = (0..units.list.len() as u32).collect();
        unit_of_piece.sort_by_key(|&unit| !is_hot[unit as usize]);
        let hot = unit_of_piece.partition_point(|&unit| is_hot[unit as usize]);
        let piece_of = |unit: u32| unit_of_piece[..hot].partition_point(|&other| other < unit);
        let mut arcs = Vec::with_capacity(counts.len());
        for ((caller, callee), count) in counts {
            arcs.push(Arc {
                from: piece_of(caller),
                to: piece_of(callee),
                count,
            });
        }
        let mut pieces = Vec::with_capacity(unit_of_piece.len());
        for &unit in &unit_of_piece {
            let unit = &units.list[unit as usize];
            pieces.push(Piece {
                size: unit.size,
                align: unit.align,
            });
        }
        (Program { pieces, hot, arcs }, unit_of_piece)
    }
}
