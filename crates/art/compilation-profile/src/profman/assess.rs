//! Whether a merge brought enough to compile the app again.

use crate::Profile;

/// How much must be new.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Thresholds {
    /// At least 100 hot methods or 50 classes, and at least these percentages of what there was.
    Percent {
        /// For hot methods.
        methods: u8,
        /// For classes.
        classes: u8,
    },
    /// One hot method or one class.
    Anything,
}

/// What to do after a merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Keep the result and compile.
    Compile,
    /// Too little is new.
    TooLittle,
    /// The result has no hot method and no class.
    Empty,
}

/// The size of a reference profile before a merge.
#[derive(Clone, Copy, Debug)]
pub struct Baseline {
    methods: usize,
    classes: usize,
}

impl Baseline {
    /// Counts `profile`.
    pub fn of(profile: &Profile) -> Self {
        Self {
            methods: profile.count_hot_methods(),
            classes: profile.count_classes(),
        }
    }

    /// Judges the profile that this one has grown into.
    pub fn judge(self, merged: &Profile, thresholds: Thresholds) -> Verdict {
        let now = Self::of(merged);
        let share = |count: usize, percent: u8| count * usize::from(percent) / 100;
        let (methods, classes) = match thresholds {
            Thresholds::Percent { methods, classes } => (
                share(self.methods, methods).max(100),
                share(self.classes, classes).max(50),
            ),
            Thresholds::Anything => (1, 1),
        };
        if now.methods + now.classes == 0 {
            Verdict::Empty
        } else if now.methods >= self.methods + methods || now.classes >= self.classes + classes {
            Verdict::Compile
        } else {
            Verdict::TooLittle
        }
    }
}
