//! A unit's line table.

use std::ops::Range;

use super::unit::{Unit, covering, sort_ranges};

struct Row {
    address: u64,
    line: u32,
    discriminator: u32,
}

#[derive(Default)]
pub(super) struct Lines {
    /// The addresses and the rows of each sequence, by address.
    sequences: Vec<(Range<u64>, Range<usize>)>,
    rows: Vec<Row>,
}

impl Lines {
    pub(crate) fn read(unit: &Unit<'_>, lowest_address: u64) -> gimli::Result<Self> {
        let mut lines = Self::default();
        let Some(program) = unit.inner.line_program.clone() else {
            return Ok(lines);
        };
        let mut rows = program.rows();
        let mut first = 0;
        while let Some((_, row)) = rows.next_row()? {
            let address = row.address();
            if !row.end_sequence() {
                // Of several rows for one address, the last describes the instruction.
                if lines.rows[first..]
                    .last()
                    .is_some_and(|last| last.address == address)
                {
                    lines.rows.pop();
                }
                let line = row.line().map_or(0, |line| line.get() as u32);
                lines.rows.push(Row {
                    address,
                    line,
                    discriminator: row.discriminator() as u32,
                });
                continue;
            }
            match lines.rows.get(first).map(|row| row.address) {
                Some(start) if (lowest_address..address).contains(&start) => {
                    lines
                        .sequences
                        .push((start..address, first..lines.rows.len()));
                }
                _ => lines.rows.truncate(first),
            }
            first = lines.rows.len();
        }
        lines.rows.shrink_to_fit();
        sort_ranges(&mut lines.sequences);
        Ok(lines)
    }

    /// The line and discriminator at `address`; line 0 if the table does not cover it.
    pub(crate) fn find(&self, address: u64) -> (u32, u32) {
        let row = covering(&self.sequences, address).and_then(|(_, rows)| {
            let rows = &self.rows[rows.clone()];
            rows[..rows.partition_point(|row| row.address <= address)].last()
        });
        row.map_or((0, 0), |row| (row.line, row.discriminator))
    }
}
