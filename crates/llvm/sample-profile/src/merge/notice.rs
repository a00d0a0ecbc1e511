//! What a merge has to say besides its result.

use std::fmt;
use std::path::PathBuf;

use crate::error::Error;
use crate::model::context::Context;
use crate::spelling::{percent, shortened};

/// What was lost in adding a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// A count stopped at `u64::MAX`.
    Overflow,
    /// The function, or an inlinee of it, has another checksum than in an earlier input, and
    /// was left out.
    ChecksumMismatch,
}

/// Trouble with one function, which does not stop a merge.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Warning {
    /// The function.
    pub function: Context,
    /// What happened to it.
    pub kind: WarningKind,
}

impl fmt::Display for Warning {
    /// In llvm-profdata's words. A context of more than 4 KiB is cut short.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = shortened(|out| self.function.write_text(out));
        let cause = match self.kind {
            WarningKind::Overflow => "Counter overflow",
            WarningKind::ChecksumMismatch => "Function hash mismatch",
        };
        write!(f, "{function}: {cause}")
    }
}

/// The samples that were dropped because their functions changed between builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MismatchLoss {
    /// The samples of the dropped records.
    pub dropped: u64,
    /// The samples of all inputs.
    pub total: u64,
}

/// Something that happened in a merge.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice {
    /// Trouble with a function of one input.
    #[non_exhaustive]
    Function {
        /// The input's name.
        input: Option<PathBuf>,
        /// The trouble.
        warning: Warning,
    },
    /// An input could not be read, and nothing of it was added.
    Skipped(Error),
    /// How many inputs were skipped in all.
    #[non_exhaustive]
    SkippedInAll {
        /// How many were skipped.
        skipped: u64,
        /// How many there were.
        inputs: u64,
    },
    /// The inputs come from several builds.
    Mismatched(MismatchLoss),
    /// Trimming or converting met records of one function with different checksums, and dropped
    /// this many samples.
    MismatchedInReshaping(u64),
    /// Trimming was asked for, but the profile is flat.
    NothingToTrim,
    /// Cold contexts were cut or dropped.
    #[non_exhaustive]
    Trimmed {
        /// How many contexts there were.
        before: usize,
        /// How many are left.
        after: usize,
        /// Contexts with a total below this were cold.
        threshold: u64,
    },
    /// Functions were chosen by name.
    #[non_exhaustive]
    Filtered {
        /// How many functions there were.
        before: usize,
        /// How many are left.
        after: usize,
    },
    /// The coldest functions were dropped to fit a size.
    #[non_exhaustive]
    Fitted {
        /// How many functions there were.
        before: usize,
        /// How many are left.
        after: usize,
        /// The size.
        bytes: u64,
    },
}

impl Notice {
    /// Whether it tells of something that the caller did not ask for.
    pub fn is_warning(&self) -> bool {
        !matches!(
            self,
            Self::Trimmed { .. } | Self::Filtered { .. } | Self::Fitted { .. }
        )
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function {
                input: Some(input),
                warning,
            } => {
                write!(f, "{}: {warning}", input.display())
            }
            Self::Function { warning, .. } => warning.fmt(f),
            Self::Skipped(error) => error.fmt(f),
            Self::SkippedInAll { skipped, inputs } => {
                write!(f, "skipped {skipped} of {inputs} inputs")
            }
            Self::Mismatched(MismatchLoss { dropped, total }) => write!(
                f,
                "the inputs come from different builds: dropped {dropped} of {total} samples ({:.1}%), whose functions have another checksum than the version that was kept",
                percent(*dropped, *total)
            ),
            Self::MismatchedInReshaping(dropped) => write!(
                f,
                "dropped {dropped} samples in adding up contexts of one function that have different checksums"
            ),
            Self::NothingToTrim => {
                f.write_str("the profile has no contexts, so there is nothing to trim")
            }
            Self::Trimmed {
                before,
                after,
                threshold,
            } => write!(
                f,
                "trimmed {before} contexts to {after}; those with fewer than {threshold} samples were cold"
            ),
            Self::Filtered { before, after } => {
                write!(f, "filtered out {} of {before} functions", before - after)
            }
            Self::Fitted {
                before,
                after,
                bytes,
            } => {
                write!(
                    f,
                    "kept {after} of {before} functions to fit in {bytes} bytes"
                )
            }
        }
    }
}
