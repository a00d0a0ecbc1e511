//! Indents and tables.

use std::io::{self, Write};

use crate::model::profile::Function;

/// Writes each cell at its offset, but always after a space, and then the name of `function`, or
/// without one the heading of that column.
pub(super) fn write_columns(
    out: &mut dyn Write,
    offsets: &[usize],
    cells: &[impl AsRef<str>],
    function: Option<Function<'_>>,
) -> io::Result<()> {
    let mut row = Vec::new();
    for (cell, &next) in cells.iter().zip(&offsets[1..]) {
        row.extend_from_slice(cell.as_ref().as_bytes());
        row.resize(next.max(row.len() + 1), b' ');
    }
    out.write_all(&row)?;
    match function {
        Some(function) => function.context().write_text(&mut *out)?,
        None => out.write_all(b"Function name")?,
    }
    out.write_all(b"\n")
}

/// Writes `count` spaces. A width in a format string may not pass 65,535.
pub(super) fn pad(out: &mut dyn Write, mut count: usize) -> io::Result<()> {
    const SPACES: [u8; 256] = [b' '; 256];
    while count > 0 {
        let step = count.min(SPACES.len());
        out.write_all(&SPACES[..step])?;
        count -= step;
    }
    Ok(())
}
