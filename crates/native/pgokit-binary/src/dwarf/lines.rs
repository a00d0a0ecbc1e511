//! A unit's line table.

use std::ops::Range;

use super::steps::Steps;
use super::unit::{Unit, sort_ranges};

/// Where an instruction comes from. The line is 0 if the table does not cover it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Line {
    pub(super) number: u32,
    pub(super) discriminator: u32,
}

pub(super) type Lines = Steps<Line>;

/// The addresses of a sequence, and where its rows are in the list of all rows.
type Sequence = (Range<u64>, Range<usize>);

pub(super) fn read(unit: &Unit<'_>, lowest_address: u64) -> gimli::Result<Lines> {
    let Some(program) = unit.inner.line_program.clone() else {
        return Ok(Lines::new(Vec::new()));
    };
    let mut sequences = Vec::new();
    let mut rows: Vec<(u64, Line)> = Vec::new();
    let mut first = 0;
    let mut program = program.rows();
    while let Some((_, row)) = program.next_row()? {
        let address = row.address();
        if !row.end_sequence() {
            // Of several rows for one address, the last describes the instruction.
            if rows[first..].last().is_some_and(|last| last.0 == address) {
                rows.pop();
            }
            let line = Line {
                number: row.line().map_or(0, |line| line.get() as u32),
                discriminator: row.discriminator() as u32,
            };
            // Many rows differ only in their column.
            if rows[first..].last().is_none_or(|last| last.1 != line) {
                rows.push((address, line));
            }
            continue;
        }
        match rows.get(first) {
            Some(&(start, _)) if (lowest_address..address).contains(&start) => {
                sequences.push((start..address, first..rows.len()));
            }
            _ => rows.truncate(first),
        }
        first = rows.len();
    }
    Ok(join(sequences, &rows))
}

/// Puts the sequences in order. Where two overlap, the one that starts later ends the other.
fn join(mut sequences: Vec<Sequence>, rows: &[(u64, Line)]) -> Lines {
    sort_ranges(&mut sequences);
    let mut steps: Vec<(u64, Line)> = Vec::with_capacity(rows.len() + sequences.len());
    for (addresses, indexes) in sequences {
        while steps.pop_if(|step| step.0 >= addresses.start).is_some() {}
        steps.extend_from_slice(&rows[indexes]);
        while steps.pop_if(|step| step.0 >= addresses.end).is_some() {}
        steps.push((addresses.end, Line::default()));
    }
    Lines::new(steps)
}
