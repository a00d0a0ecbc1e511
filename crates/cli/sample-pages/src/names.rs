//! The first columns of a table of functions or contexts.

use pgokit_report::{Cell, Column};
use sample_profile::Function;

/// A context's function has a column apart from its callers, so that it is never what gets cut.
pub(crate) fn name_columns(has_contexts: bool) -> Vec<Column> {
    let mut columns = vec![Column::text("Function")];
    if has_contexts {
        let meaning = "the callers, outermost first, each with the offset or probe of its call";
        columns.push(Column::text("Context").meaning(meaning));
    }
    columns
}

pub(crate) fn name_cells(function: Function<'_>, has_contexts: bool) -> Vec<Cell> {
    let mut cells = vec![function.record().name().demangled().into()];
    if has_contexts {
        cells.push(callers(function).into());
    }
    cells
}

/// As many of the nearest callers as a row has room for, after the number of the others.
fn callers(function: Function<'_>) -> String {
    const MAX_BYTES: usize = 300;
    let mut frames = Vec::new();
    let mut bytes = 0;
    for (name, location) in function.frames().rev().skip(1) {
        let frame = format!("{}:{location}", name.demangled());
        bytes += frame.len();
        if bytes > MAX_BYTES && !frames.is_empty() {
            break;
        }
        frames.push(frame);
    }
    let skipped = function.frames().len() - 1 - frames.len();
    if skipped > 0 {
        frames.push(format!("({skipped} more)"));
    }
    frames.reverse();
    frames.join(" @ ")
}
