//! The choices in a text or Markdown report.

use crate::Summary;

/// How the line that counts methods ends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MethodCount {
    /// With the number of unchanged methods.
    #[default]
    Full,
    /// Without it: the inputs hold only methods that differ.
    ChangedOnly,
    /// There is no such line: the inputs hold only some of the methods that differ.
    Omitted,
}

/// What a text or Markdown report shows besides its [`Summary`].
#[derive(Debug, Clone, Default)]
pub struct Style {
    pub(crate) note: Option<String>,
    pub(crate) filter: Option<String>,
    pub(crate) totals: Option<(f64, f64)>,
    pub(crate) totals_only: bool,
    pub(crate) method_count: MethodCount,
    pub(crate) geomean: bool,
    pub(crate) smallest: usize,
}

/// The totals at the head of a report.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// The base's.
    pub base: f64,
    /// The diff's.
    pub diff: f64,
    /// How much larger the diff's is.
    pub delta: f64,
    /// Whether they come from [`Style::totals`], and not from the listings.
    pub is_overridden: bool,
}

impl Style {
    /// The report as the .NET tool prints it by default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts `note` above the report.
    #[must_use]
    pub fn note(self, note: impl Into<String>) -> Self {
        Self {
            note: Some(note.into()),
            ..self
        }
    }

    /// Mentions the file filter in the heading.
    #[must_use]
    pub fn filter(self, filter: impl Into<String>) -> Self {
        Self {
            filter: Some(filter.into()),
            ..self
        }
    }

    /// Shows these totals in place of the measured ones.
    #[must_use]
    pub fn totals(self, base: f64, diff: f64) -> Self {
        Self {
            totals: Some((base, diff)),
            ..self
        }
    }

    /// The totals that a report of `summary` shows.
    pub fn totals_of(&self, summary: &Summary<'_>) -> Totals {
        match self.totals {
            Some((base, diff)) => Totals {
                base,
                diff,
                delta: diff - base,
                is_overridden: true,
            },
            None => Totals {
                base: summary.base,
                diff: summary.diff,
                delta: summary.delta,
                is_overridden: false,
            },
        }
    }

    /// Leaves out the top lists and the counts of files and methods.
    #[must_use]
    pub fn totals_only(self, totals_only: bool) -> Self {
        Self {
            totals_only,
            ..self
        }
    }

    /// Sets how the line that counts methods ends.
    #[must_use]
    pub fn method_count(self, method_count: MethodCount) -> Self {
        Self {
            method_count,
            ..self
        }
    }

    /// Shows the geometric means.
    #[must_use]
    pub fn geomean(self, geomean: bool) -> Self {
        Self { geomean, ..self }
    }

    /// Lists this many of the changed methods with the least code.
    #[must_use]
    pub fn smallest(self, smallest: usize) -> Self {
        Self { smallest, ..self }
    }
}

pub(super) const RULE: &str =
    "--------------------------------------------------------------------------------";
