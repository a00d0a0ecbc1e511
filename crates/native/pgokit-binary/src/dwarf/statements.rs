//! Where statements begin, in code that GCC compiled.
//!
//! GCC carries a marker for each statement through optimisation, and writes it as a row of the line
//! table with `is_stmt` set. A statement's instructions may be hoisted, merged or deleted, but its
//! marker stays where the statement would have run, and is copied when that place is.

use std::collections::BTreeMap;
use std::ops::Range;

use super::index::{Dwarf, Subprogram};
use super::inlines::Origin;
use super::unit::{Unit, covering, sort_ranges};
use crate::{Error, Site};

/// One copy of the beginning of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statement {
    /// The address of the next instruction.
    pub address: u64,
    /// Its place in the source.
    pub site: Site,
    /// Tells apart the statements of one line. Those of a macro all have the same.
    pub column: u32,
}

/// A row of the line table that begins a statement.
#[derive(Clone, Copy)]
struct Marker {
    address: u64,
    file: u64,
    line: u32,
    column: u32,
    discriminator: u32,
}

/// The markers of some code, by unit, then by address, and then in the order in which they run.
#[derive(Default)]
pub(crate) struct Markers(BTreeMap<usize, Vec<Marker>>);

impl Dwarf<'_> {
    /// Reads the markers in these ranges of subprograms, on all threads.
    pub(crate) fn markers(
        &mut self,
        code: impl Iterator<Item = (Subprogram, Range<u64>)>,
    ) -> Result<Markers, Error> {
        let mut by_unit = BTreeMap::<usize, Vec<(Range<u64>, ())>>::new();
        for (of, range) in code {
            by_unit.entry(of.unit).or_default().push((range, ()));
        }
        let mut inputs = Vec::new();
        for (index, mut ranges) in by_unit {
            sort_ranges(&mut ranges);
            inputs.push((
                index,
                self.parse(index).map_err(self.damaged(index))?,
                ranges,
            ));
        }
        let lowest_address = self.lowest_address;
        let decoded = pgokit_parallel::map(inputs, |(index, unit, ranges)| {
            (index, read(&unit, &ranges, lowest_address))
        });
        let mut markers = Markers::default();
        for (index, found) in decoded {
            markers.0.insert(index, found.map_err(self.damaged(index))?);
        }
        Ok(markers)
    }
}

fn read(
    unit: &Unit<'_>,
    code: &[(Range<u64>, ())],
    lowest_address: u64,
) -> gimli::Result<Vec<Marker>> {
    let mut markers = Vec::new();
    let Some(program) = unit.inner.line_program.clone() else {
        return Ok(markers);
    };
    let mut sequence_start = None;
    let mut last_address = None;
    let mut all_rows = 0_u64;
    let mut rows_sharing_an_address = 0_u64;
    let mut rows = program.rows();
    while let Some((_, row)) = rows.next_row()? {
        all_rows += 1;
        rows_sharing_an_address += u64::from(
            last_address.replace(row.address()) == Some(row.address()) && !row.end_sequence(),
        );
        let is_discarded = *sequence_start.get_or_insert(row.address()) < lowest_address;
        if row.end_sequence() {
            sequence_start = None;
        } else if row.is_stmt() && !is_discarded && covering(code, row.address()).is_some() {
            markers.push(Marker {
                address: row.address(),
                file: row.file_index(),
                line: row.line().map_or(0, |line| line.get() as u32),
                column: match row.column() {
                    gimli::ColumnType::LeftEdge => 0,
                    gimli::ColumnType::Column(column) => column.get() as u32,
                },
                discriminator: row.discriminator() as u32,
            });
        }
    }
    // With `-g1` or `-O0` there are no markers, and ordinary rows have `is_stmt`. A marker is mostly
    // followed by the row of its first instruction, so with markers over a quarter of the rows share an
    // address, and without them about a tenth or less.
    if rows_sharing_an_address < all_rows / 5 {
        markers.clear();
    }
    markers.sort_by_key(|marker| marker.address);
    Ok(markers)
}

/// One of the ranges of a scope. It is empty where the scope has only markers.
pub(crate) struct Extent {
    pub(super) range: Range<u64>,
    pub(super) origin: Origin,
    /// The index of the file that declares the scope's function, if that is known.
    pub(super) file: Option<u64>,
}

impl Markers {
    /// The statements that begin in `code`. `extents` are those of the subprogram and its inlinees.
    ///
    /// The debug info does not say which scope a marker is in, since several can meet at one address.
    /// Of those it is the one whose function is declared most closely above the marker's line.
    pub(crate) fn place(
        &self,
        of: Subprogram,
        code: Range<u64>,
        extents: &[Extent],
    ) -> Vec<Statement> {
        let markers = self.0.get(&of.unit).map_or(&[][..], Vec::as_slice);
        let before = |address| markers.partition_point(|marker| marker.address < address);
        let mut waiting = extents.iter().peekable();
        let mut open: Vec<&Extent> = Vec::new();
        let mut statements = Vec::new();
        for marker in &markers[before(code.start)..before(code.end)] {
            let address = marker.address;
            while let Some(extent) = waiting.next_if(|extent| extent.range.start <= address) {
                open.push(extent);
            }
            open.retain(|extent| address <= extent.range.end);
            let holders = open.iter().filter(|extent| {
                extent.origin.line <= marker.line
                    && extent.file.is_none_or(|file| file == marker.file)
            });
            // Where one copy of a function ends and the next begins, the marker is the second's.
            let closest = holders.max_by_key(|extent| {
                let has_ended = extent.range.end == address && !extent.range.is_empty();
                (extent.origin.line, !has_ended)
            });
            statements.extend(closest.map(|extent| Statement {
                address,
                site: extent.origin.site(marker.line, marker.discriminator),
                column: marker.column,
            }));
        }
        statements
    }
}
