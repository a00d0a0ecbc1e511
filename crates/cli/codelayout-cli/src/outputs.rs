//! The outputs that `report` and `order` share.

use std::path::Path;

use anyhow::Result;
use code_layout::Calls;
use pgokit_cli::{
    FileKind, OutputGuard, is_standard_stream, note, usage_error, warn, write_json, write_output,
};

use crate::flags::Shared;
use crate::json;
use crate::summary::Summary;

fn side_outputs(flags: &Shared) -> impl Iterator<Item = &Path> {
    [&flags.callchain, &flags.reports.json, &flags.reports.html]
        .into_iter()
        .filter_map(|path| path.as_deref())
}

pub(crate) fn takes_stdout(flags: &Shared) -> bool {
    side_outputs(flags).any(is_standard_stream)
}

/// Refuses an output that would destroy an input, another output or a file of another kind.
pub(crate) fn check_paths(
    flags: &Shared,
    order: Option<&Path>,
    output: Option<&Path>,
) -> Result<()> {
    let mut inputs = vec![flags.symbols.as_path()];
    inputs.extend(flags.profiles().chain(order));
    if inputs
        .iter()
        .filter(|path| is_standard_stream(path))
        .count()
        > 1
    {
        return Err(usage_error("only one input can be standard input"));
    }
    let mut guard = OutputGuard::new();
    guard.inputs(inputs).output("--output", output, &[]).output(
        "--callchain",
        flags.callchain.as_ref(),
        &[FileKind::CallChains],
    );
    flags.reports.add_to(&mut guard);
    // None is a rolling output, so there are no locks to keep.
    pgokit_cli::check_outputs(&guard).map(drop)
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
        write_json(path, json::schema(summary), 1, &json::document(summary))?;
    }
    if let Some(path) = &flags.reports.html {
        let profiles: Vec<_> = flags.profiles().map(Path::to_string_lossy).collect();
        let subject = format!("{} with {}", flags.symbols.display(), profiles.join(", "));
        write_output(path, |out| {
            Ok(crate::html::page(summary, &subject).write(out)?)
        })?;
    }
    Ok(())
}
