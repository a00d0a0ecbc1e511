//! The figures of one profile, which its text, its JSON and its page all show.

use serde::{Serialize, Serializer};

use super::names::Key;
use crate::analysis::thresholds::Thresholds;
use crate::analysis::trim_curve::TrimCurve;
use crate::model::profile::{Function, Profile};

/// The fields of the schema `pgokit.sample.profile`, version 1.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ProfileReport<'a> {
    /// Whether the functions are calling contexts.
    pub context_sensitive: bool,
    /// Whether locations are pseudo-probes.
    pub probe_based: bool,
    /// The sum of the functions' totals.
    pub total: u64,
    /// How many lines have a count, as the summary has it.
    pub lines: u64,
    /// Counts from this one up are hot.
    pub hot_threshold: u64,
    /// Counts below this one are cold.
    pub cold_threshold: u64,
    /// What trimming cold contexts would save and lose.
    pub trim_curve: Option<&'a TrimCurve>,
    /// Hottest first. [`FunctionRow::new`] gives the figures of each.
    #[serde(serialize_with = "serialize_functions")]
    pub functions: Vec<Function<'a>>,
}

/// The figures of one function or context.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct FunctionRow {
    /// Its samples, with those of its inlinees.
    pub total: u64,
    /// The calls to it that were seen; see [`Function::head`].
    pub head: u64,
    /// How often it was entered; see [`Function::head_estimate`].
    pub entries: u64,
    /// The count of its hottest line.
    pub max_count: u64,
}

impl FunctionRow {
    /// The figures of `function`.
    pub fn new(function: Function<'_>) -> Self {
        Self {
            total: function.record().total(),
            head: function.head(),
            entries: function.head_estimate(),
            max_count: function.record().max_count(),
        }
    }
}

impl<'a> ProfileReport<'a> {
    /// The report on `profile`.
    pub fn new(
        profile: &'a Profile,
        thresholds: Thresholds,
        trim_curve: Option<&'a TrimCurve>,
    ) -> Self {
        let summary = thresholds.summary(profile);
        let [hot_threshold, cold_threshold] = thresholds.counts(&summary);
        Self {
            context_sensitive: profile.is_context_sensitive(),
            probe_based: profile.is_probe_based(),
            total: profile.total(),
            lines: summary.lines,
            hot_threshold,
            cold_threshold,
            trim_curve,
            functions: profile.functions().collect(),
        }
    }
}

fn serialize_functions<S: Serializer>(
    functions: &[Function<'_>],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Named<'a> {
        name: Key<'a>,
        demangled: Key<'a>,
        #[serde(flatten)]
        row: FunctionRow,
    }
    serializer.collect_seq(functions.iter().map(|&function| Named {
        name: Key::Exact(function),
        demangled: Key::Readable(function),
        row: FunctionRow::new(function),
    }))
}
