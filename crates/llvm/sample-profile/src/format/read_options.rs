//! Choices for reading.

use std::path::PathBuf;

use pgokit_fs::FailureMode;
use pgokit_parallel::Progress;

use super::limits::Limits;
use crate::error::Error;
use crate::model::name::Name;

/// A pass that assigns flow-sensitive discriminators, as LLVM's `FSDiscriminatorPass`. Each adds
/// bits to those of the pass before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DiscriminatorPass {
    /// The low 8 bits.
    Base,
    /// The low 14 bits.
    Pass1,
    /// The low 20 bits.
    Pass2,
    /// The low 26 bits.
    Pass3,
    /// All 32 bits.
    #[default]
    Last,
}

impl DiscriminatorPass {
    pub(crate) fn mask(self) -> u32 {
        let bits = match self {
            Self::Base => 8,
            Self::Pass1 => 14,
            Self::Pass2 => 20,
            Self::Pass3 => 26,
            Self::Last => 32,
        };
        u32::MAX >> (u32::BITS - bits)
    }
}

/// How a [`Merger`](crate::Merger) reads its inputs.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub(crate) limits: Limits,
    pub(crate) flow_sensitive: bool,
    pub(crate) allow_moved_lines: bool,
    pub(crate) discriminator_pass: DiscriminatorPass,
    /// Old and new names.
    pub(crate) renames: Vec<[Box<[u8]>; 2]>,
    pub(crate) failure_mode: FailureMode,
    pub(crate) output: Option<PathBuf>,
    pub(crate) progress: Progress,
}

impl ReadOptions {
    /// Reads profiles as they are, within the default [`Limits`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the limits.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Adds line-based inputs even if their hottest functions show that the sources were edited in
    /// between, as LLVM does.
    #[must_use]
    pub fn allow_moved_lines(mut self, allow_moved_lines: bool) -> Self {
        self.allow_moved_lines = allow_moved_lines;
        self
    }

    /// Takes discriminators as flow-sensitive in the formats that cannot say so themselves.
    #[must_use]
    pub fn flow_sensitive(mut self, flow_sensitive: bool) -> Self {
        self.flow_sensitive = flow_sensitive;
        self
    }

    /// Keeps only the bits that flow-sensitive discriminators have by this pass, adding up what
    /// collides.
    #[must_use]
    pub fn discriminator_pass(mut self, pass: DiscriminatorPass) -> Self {
        self.discriminator_pass = pass;
        self
    }

    /// Renames a function wherever it appears. Names are replaced once, not in chains; of two
    /// renamings of one name the later holds.
    #[must_use]
    pub fn rename(mut self, old: Name<'_>, new: Name<'_>) -> Self {
        self.renames.push([old.0.into(), new.0.into()]);
        self
    }

    /// Applies [`rename`](Self::rename) to each line `OLD NEW` of a remapping file.
    pub fn remapping_file(mut self, text: &[u8]) -> Result<Self, Error> {
        for rename in pgokit_symbol::parse_renames(text)? {
            self = self.rename(Name::new(rename.old), Name::new(rename.new));
        }
        Ok(self)
    }

    /// Says when unreadable inputs make [`Merger::add_all`](crate::Merger::add_all) fail.
    #[must_use]
    pub fn failure_mode(mut self, mode: FailureMode) -> Self {
        self.failure_mode = mode;
        self
    }

    /// Names the file that the result will replace. If that is among the inputs and cannot be read,
    /// it is never skipped, since its counts would be lost.
    #[must_use]
    pub fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.output = Some(path.into());
        self
    }

    /// Reports how many bytes have been read.
    #[must_use]
    pub fn progress(mut self, progress: Progress) -> Self {
        self.progress = progress;
        self
    }
}
