//! What a merge has to say besides its result.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::error::Error;

/// What was lost in adding a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum WarningKind {
    /// An earlier record of that name and hash has another number of counters, or only one of the
    /// two has pseudo counts. Nothing of the new record was added.
    CounterMismatch,
    /// The bitmaps differ in size, so only the counters were added.
    BitmapMismatch,
    /// The numbers of value sites of some kind differ, so those sites were not added.
    SiteMismatch,
    /// A count stopped at its largest value.
    Overflow,
}

/// Trouble with one function, which does not stop a merge.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// The function's name.
    pub function: Arc<[u8]>,
    /// What happened to it.
    pub kind: WarningKind,
}

impl fmt::Display for Warning {
    /// In llvm-profdata's words.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_SHOWN: usize = 4096;
        let cause = match self.kind {
            WarningKind::CounterMismatch => {
                "function basic block count change detected (counter mismatch)"
            }
            WarningKind::BitmapMismatch => {
                "function bitmap size change detected (bitmap size mismatch)"
            }
            WarningKind::SiteMismatch => {
                "function value site count change detected (counter mismatch)"
            }
            WarningKind::Overflow => "counter overflow",
        };
        let name = &self.function[..self.function.len().min(MAX_SHOWN)];
        write!(f, "{}: {cause}", String::from_utf8_lossy(name))
    }
}

/// Something that happened in a merge.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice {
    /// Trouble with a function.
    #[non_exhaustive]
    Function {
        /// The name of the input that has it.
        input: Option<PathBuf>,
        /// The trouble.
        warning: Warning,
    },
    /// An input could not be read, and nothing of it was added.
    Unreadable(Error),
    /// How many inputs could not be read, in a merge that goes on without them.
    #[non_exhaustive]
    Skipped {
        /// How many could not be read.
        failed: u64,
        /// How many there were.
        inputs: u64,
    },
    /// How many inputs had no bytes, as when a program dies before it writes its profile.
    Empty(u64),
    /// Functions were chosen by name.
    #[non_exhaustive]
    Filtered {
        /// How many names there were.
        before: usize,
        /// How many are left.
        after: usize,
    },
}

impl Notice {
    /// Whether it tells of counts that were lost against the caller's wish.
    pub fn is_warning(&self) -> bool {
        !matches!(self, Self::Empty(_) | Self::Filtered { .. })
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function { input, warning } => {
                if let Some(input) = input {
                    write!(f, "{}: ", input.display())?;
                }
                warning.fmt(f)
            }
            Self::Unreadable(error) => error.fmt(f),
            Self::Skipped { failed, inputs } => write!(f, "skipped {failed} of {inputs} inputs"),
            Self::Empty(count) => write!(f, "passed over {count} empty files"),
            Self::Filtered { before, after } => {
                let dropped = before - after;
                write!(
                    f,
                    "{dropped} of {before} functions in the original profile are filtered."
                )
            }
        }
    }
}
