//! Every changed method as tab-separated values.

use std::io::{self, Write};

use super::number::general;
use crate::{Comparison, Metric, Presence};

/// `text` as one cell that a spreadsheet takes for neither a formula nor a quoted field.
fn cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@', '"']) {
        "'"
    } else {
        ""
    };
    format!(
        "{guard}{}",
        text.replace('\t', "\\t")
            .replace('\n', "\\n")
            .replace('\r', "\\r")
    )
}

/// Writes a header and a row for each method that changed in `metric` or was reconciled.
pub fn tsv(mut out: impl Write, comparison: &Comparison, metric: Metric) -> io::Result<()> {
    write!(out, "File\tMethod")?;
    for column in Metric::ALL {
        write!(
            out,
            "\tBase {column}\tDiff {column}\tDelta {column}\tPercentage {column}"
        )?;
    }
    writeln!(out)?;
    for file in comparison.files() {
        let reconciled = file
            .reconciled(Presence::BaseOnly)
            .iter()
            .chain(file.reconciled(Presence::DiffOnly));
        for method in file.ranked(metric).into_iter().chain(reconciled) {
            write!(out, "{}\t{}\t", cell(&file.base_name()), cell(&method.name))?;
            for &column in Metric::ALL {
                let base = method.base.metrics[column];
                let ratio = if base == 0.0 {
                    0.0
                } else {
                    method.ratio(column)
                };
                for figure in [
                    base,
                    method.diff.metrics[column],
                    method.delta(column),
                    ratio,
                ] {
                    write!(out, "{}\t", general(figure))?;
                }
            }
            writeln!(out)?;
        }
    }
    Ok(())
}
