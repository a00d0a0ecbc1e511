//! The output guard and the list of inputs, with their errors and notes as commands give them.

use std::path::Path;

use anyhow::Result;
use pgokit_fs::{ErrorKind, InputList, OutputGuard, OutputLocks};

use crate::diagnostics::{library_error, note, usage_error};

/// Runs the guard. Every command that writes a file calls this or [`check_merge_outputs`] before
/// any work, and keeps the result until it has written.
pub fn check_outputs(guard: &OutputGuard) -> Result<OutputLocks> {
    guard.check().map_err(file_error)
}

/// Like [`check_outputs`], for a command whose sources are `inputs`.
pub fn check_merge_outputs(guard: &OutputGuard, inputs: &mut InputList) -> Result<OutputLocks> {
    guard.check_with(inputs).map_err(file_error)
}

/// An error of the guard or of a list of inputs. A clash between flags is bad usage.
pub fn file_error(error: pgokit_fs::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::SharedOutput { .. }
        | ErrorKind::OutputIsInput { .. }
        | ErrorKind::OutputIsOtherKind { .. } => usage_error(error),
        _ => library_error(Path::new(""), &error),
    }
}

/// Says what the folders among `inputs` held that was not read.
pub fn note_passed_over(inputs: &InputList) {
    let passed = inputs.passed_over();
    for output in &passed.outputs {
        note(format_args!(
            "{} is an output, so it was not read; to add to it, name it as an input",
            output.display()
        ));
    }
    if passed.duplicates > 0 {
        note(format_args!(
            "passed over {} links to files that are read anyway",
            passed.duplicates
        ));
    }
    if passed.others > 0 {
        note(format_args!(
            "passed over {} files in folders that are hidden or are not profiles",
            passed.others
        ));
    }
}
