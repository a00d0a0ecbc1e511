//! The command-line conventions that pgokit's tools share: diagnostics, exit codes, inputs and
//! outputs, common flags, progress, and LLVM's way of spelling flags.
//!
//! This crate serves pgokit's own binaries and is not a stable interface.

mod demangle;
mod diagnostics;
mod flags;
mod input;
mod kind;
pub mod llvm_style;
mod mapped;
mod output;
mod progress;

pub use demangle::demangle;
pub use diagnostics::{Tool, input_error, note, usage_error, warn};
pub use flags::{CommonArgs, ReportArgs, Stopwatch};
pub use input::{is_standard_stream, open_input, read_text};
pub use kind::{InputKind, shell_word};
pub use mapped::guard_mapped;
pub use output::{write_json, write_output, write_stdout};
pub use progress::Progress;
