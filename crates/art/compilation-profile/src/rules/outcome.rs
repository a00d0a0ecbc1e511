//! What became of a rule.

use std::fmt;

use dex_index::java_type;

/// What became of one rule. It displays as a few words, such as `merged into com.app.Cart`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome<'a> {
    /// It matched this many classes or methods.
    Matched(u64),
    /// R8 merged its class into the one with this original descriptor.
    Merged(&'a str),
    /// R8 inlined its code into the method with this original name.
    Inlined(&'a str),
    /// R8 removed its code as unused, or it names something that D8 makes and R8 names otherwise.
    Removed,
    /// Nothing is known of what it names.
    Stale,
}

impl Outcome<'_> {
    /// One word for its kind: `matched`, `merged`, `inlined`, `removed` or `stale`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Matched(_) => "matched",
            Self::Merged(_) => "merged",
            Self::Inlined(_) => "inlined",
            Self::Removed => "removed",
            Self::Stale => "stale",
        }
    }

    /// How many classes or methods it matched by name.
    pub fn matches(self) -> u64 {
        match self {
            Self::Matched(count) => count,
            _ => 0,
        }
    }
}

impl fmt::Display for Outcome<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Merged(class) => write!(f, "merged into {}", java_type(class)),
            Self::Inlined(method) => write!(f, "inlined into {method}"),
            _ => f.write_str(self.as_str()),
        }
    }
}

/// How many rules had each [`Outcome`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutcomeCounts {
    /// [`Outcome::Matched`].
    pub matched: usize,
    /// [`Outcome::Merged`].
    pub merged: usize,
    /// [`Outcome::Inlined`].
    pub inlined: usize,
    /// [`Outcome::Removed`].
    pub removed: usize,
    /// [`Outcome::Stale`].
    pub stale: usize,
}

impl OutcomeCounts {
    /// Counts `outcomes`.
    pub fn of(outcomes: &[Outcome<'_>]) -> Self {
        let mut counts = Self::default();
        for outcome in outcomes {
            match outcome {
                Outcome::Matched(_) => counts.matched += 1,
                Outcome::Merged(_) => counts.merged += 1,
                Outcome::Inlined(_) => counts.inlined += 1,
                Outcome::Removed => counts.removed += 1,
                Outcome::Stale => counts.stale += 1,
            }
        }
        counts
    }

    /// All rules.
    pub fn total(&self) -> usize {
        self.matched + self.merged + self.inlined + self.removed + self.stale
    }
}
