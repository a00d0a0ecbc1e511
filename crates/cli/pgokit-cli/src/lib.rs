//! The command-line conventions that pgokit's tools share: diagnostics, exit codes, inputs and
//! outputs, common flags, progress, and LLVM's way of spelling flags.
//!
//! This crate serves pgokit's own binaries and is not a stable interface.

mod advice;
mod diagnostics;
mod flags;
mod guard;
mod input;
pub mod llvm_merge;
pub mod llvm_style;
mod mapped;
mod output;
mod progress;
mod response_files;
mod tool;

pub use advice::{advice, shell_word};
pub use diagnostics::{input_error, library_error, note, usage_error, warn};
pub use flags::{CommonArgs, ReportArgs, Stopwatch, parse_percent};
pub use guard::{check_merge_outputs, check_outputs, file_error, note_passed_over};
pub use input::{is_standard_stream, open_input, read_text};
pub use mapped::{guard_mapped, map_input};
pub use output::{output_was_cut_off, write_json, write_output, write_stdout};
pub use pgokit_fs::{FileKind, OutputGuard};
pub use pgokit_symbol::demangle;
pub use progress::Progress;
pub use response_files::{Quoting, expand_response_files};
pub use tool::Tool;
