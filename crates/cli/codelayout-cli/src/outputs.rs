//! The outputs that `report` and `order` share.

use std::path::{Path, PathBuf};

use anyhow::Result;
use code_layout::Calls;
use pgokit_cli::{is_standard_stream, note, usage_error, warn, write_json, write_output};

use crate::flags::Shared;
use crate::summary::Summary;

fn side_outputs(flags: &Shared) -> impl Iterator<Item = &Path> {
    [&flags.callchain, &flags.reports.json, &flags.reports.html]
        .into_iter()
        .filter_map(|path| path.as_deref())
}

pub(crate) fn takes_stdout(flags: &Shared) -> bool {
    side_outputs(flags).any(is_standard_stream)
}

/// Refuses an output that would replace an input or another output.
pub(crate) fn check_paths(
    flags: &Shared,
    order: Option<&Path>,
    output: Option<&Path>,
) -> Result<()> {
    let inputs: Vec<&Path> = [&*flags.symbols, &flags.calls]
        .into_iter()
        .chain(order)
        .collect();
    if inputs
        .iter()
        .filter(|path| is_standard_stream(path))
        .count()
        > 1
    {
        return Err(usage_error("only one input can be standard input"));
    }
    let real = |path: &Path| {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .unwrap_or_else(|_| path.to_owned())
    };
    let mut taken: Vec<PathBuf> = inputs
        .into_iter()
        .filter(|path| !is_standard_stream(path))
        .map(real)
        .collect();
    for path in side_outputs(flags)
        .chain(output)
        .filter(|path| path.is_file() || !path.exists())
    {
        if taken.contains(&real(path)) {
            return Err(usage_error(format!(
                "{} is already an input or another output",
                path.display()
            )));
        }
        taken.push(real(path));
    }
    Ok(())
}

/// Writes `--callchain`, `--json` and `--html`.
pub(crate) fn write(flags: &Shared, calls: &Calls, summary: &Summary<'_>) -> Result<()> {
    if let Some(path) = &flags.callchain {
        write_output(path, |out| {
            let notes = calls.write_callchain(out)?;
            if notes.divisor > 1 {
                note(format_args!(
                    "call-chain counts are divided by {} to fit crossgen2's 32-bit sums",
                    notes.divisor
                ));
            }
            if notes.foreign_names > 0 {
                warn(format_args!(
                    "{} call-chain names are not of the form Type!Method, so crossgen2 will pass over them",
                    notes.foreign_names
                ));
            }
            Ok(())
        })?;
    }
    if let Some(path) = &flags.reports.json {
        write_json(path, summary.schema(), 1, &summary.document())?;
    }
    if let Some(path) = &flags.reports.html {
        let subject = format!("{} with {}", flags.symbols.display(), flags.calls.display());
        write_output(path, |out| {
            Ok(crate::html::page(summary, &subject).write(out)?)
        })?;
    }
    Ok(())
}
