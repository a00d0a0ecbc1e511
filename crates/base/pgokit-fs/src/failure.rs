//! What a merge does with inputs that it cannot read.

use std::path::Path;

use crate::target::is_same_file;

/// When unreadable inputs make a merge fail, as llvm-profdata's `--failure-mode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FailureMode {
    /// If any input is unreadable.
    #[default]
    Any,
    /// If all are. Otherwise they are skipped and reported.
    All,
    /// Never.
    Warn,
}

impl FailureMode {
    /// Whether a merge may go on without `input`. It never may if it is going to replace that file
    /// as its `output`, since what the file holds would be lost.
    pub fn may_skip(self, input: &Path, output: Option<&Path>) -> bool {
        let is_replaced = output.is_some_and(|output| is_same_file(input, output));
        let holds_data = || input.metadata().is_ok_and(|file| file.len() > 0);
        self != Self::Any && !(is_replaced && holds_data())
    }
}
