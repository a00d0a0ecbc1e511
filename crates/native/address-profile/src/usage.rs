//! What became of a recording's samples.

use std::fmt;
use std::time::Duration;

/// What the counts of a profile were worked out from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// Records of the last branches before each sample.
    #[default]
    Branches,
    /// Samples that hold only an address and perhaps a call stack.
    Timer,
    /// Counts that were already made: an unsymbolized or a finished profile.
    Counts,
}

/// What became of a recording's samples.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The kind of samples that were used.
    pub source: Source,
    /// All samples.
    pub samples: u64,
    /// Those that went into the profile.
    pub used: u64,
    /// Those that touch none of the binary's code.
    pub outside: u64,
    /// Those of processes other than the chosen one.
    pub other_process: u64,
    /// Those whose call stack was taken while a frame was being set up or taken down.
    pub in_prologue: u64,
    /// Those that lack the branch records or the call stack that the others have, or the reverse.
    pub other_kind: u64,
    /// Software traces that went with timer samples; they are not among the samples.
    pub traces: u64,
    /// The running time that a sample stands for, if the recording says.
    pub interval: Option<Duration>,
    /// Records that the kernel had no room for; they are not among the samples.
    pub lost: u64,
    /// Pairs of branches between which the code cannot have run straight on.
    pub impossible_ranges: u64,
    /// Whether the recording says where the binary was loaded.
    pub was_mapped: bool,
}

impl Usage {
    /// That of counts which were read, and not made from samples.
    pub fn of_counts() -> Self {
        Self {
            source: Source::Counts,
            was_mapped: true,
            ..Self::default()
        }
    }

    /// Adds what another binary used of the same recording.
    pub fn include(&mut self, other: &Self) {
        let taken = other
            .samples
            .saturating_sub(other.other_process)
            .saturating_sub(other.outside);
        self.outside = self.outside.saturating_sub(taken);
        self.used = self.used.saturating_add(other.used).min(self.samples);
        self.in_prologue = self.in_prologue.saturating_add(other.in_prologue);
        self.other_kind = self.other_kind.saturating_add(other.other_kind);
        self.traces = self.traces.saturating_add(other.traces);
        self.impossible_ranges = self
            .impossible_ranges
            .saturating_add(other.impossible_ranges);
        self.was_mapped &= other.was_mapped;
    }
}

impl fmt::Display for Usage {
    /// How many samples were used, and on further lines why the others were not.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.source {
            Source::Branches => "with branch records",
            Source::Timer => "from the timer",
            Source::Counts => return f.write_str("used the counts as they were given"),
        };
        write!(f, "used {} of {} samples, {kind}", self.used, self.samples)?;
        if self.traces > 0 {
            write!(f, ", and {} traces", self.traces)?;
        }
        for (count, cause) in [
            (self.outside, "outside the binary"),
            (self.other_process, "of other processes"),
            (
                self.in_prologue,
                "in a prologue or epilogue, where the call stack is incomplete",
            ),
            (
                self.other_kind,
                "unlike the rest (no branch records or call stack)",
            ),
        ] {
            if count > 0 {
                write!(f, "\n  dropped {count} {cause}")?;
            }
        }
        if let count @ 1.. = self.impossible_ranges {
            write!(
                f,
                "\n  skipped {count} ranges that cannot have run straight through"
            )?;
        }
        Ok(())
    }
}
