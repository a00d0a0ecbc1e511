//! LLVM's tables of functions.

use std::io::{self, Write};

use sample_profile::Function;

/// Writes each cell at its offset, but always after a space, and then the name of `function`, or
/// without one the heading of that column.
pub(crate) fn write_columns(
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
