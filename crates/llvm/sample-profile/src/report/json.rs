//! The reports that are written as JSON.

use serde::Serialize;

use super::names::Key;
use crate::analysis::overlap::{Overlap, Tally};
use crate::analysis::thresholds::Thresholds;
use crate::analysis::trim_curve::TrimCurve;
use crate::model::profile::Profile;

/// The fields of the schema `pgokit.sample.profile`, version 1.
#[derive(Serialize)]
pub struct ProfileReport<'a> {
    context_sensitive: bool,
    probe_based: bool,
    total: u64,
    hot_threshold: u64,
    cold_threshold: u64,
    trim_curve: Option<&'a TrimCurve>,
    functions: Vec<FunctionRow<'a>>,
}

#[derive(Serialize)]
struct FunctionRow<'a> {
    name: Key<'a>,
    demangled: Key<'a>,
    total: u64,
    entries: u64,
    max_count: u64,
}

impl<'a> ProfileReport<'a> {
    /// The report on `profile`.
    pub fn new(
        profile: &'a Profile,
        thresholds: Thresholds,
        trim_curve: Option<&'a TrimCurve>,
    ) -> Self {
        let [hot_threshold, cold_threshold] = thresholds.counts(&thresholds.summary(profile));
        let rows = profile.functions().map(|function| FunctionRow {
            name: Key::Exact(function),
            demangled: Key::Readable(function),
            total: function.record().total(),
            entries: function.head_estimate(),
            max_count: function.record().max_count(),
        });
        Self {
            context_sensitive: profile.is_context_sensitive(),
            probe_based: profile.is_probe_based(),
            total: profile.total(),
            hot_threshold,
            cold_threshold,
            trim_curve,
            functions: rows.collect(),
        }
    }
}

/// The fields of the schema `pgokit.sample.overlap`, version 1.
#[derive(Serialize)]
pub struct OverlapReport<'a> {
    by_function: Vec<OverlapRow<'a>>,
    functions: Tally,
    hot_functions: Tally,
    hot_lines: Tally,
    samples: Tally,
    similarity: f64,
}

#[derive(Serialize)]
struct OverlapRow<'a> {
    in_base: bool,
    in_test: bool,
    name: Key<'a>,
    samples: Tally,
    similarity: f64,
}

impl<'a> OverlapReport<'a> {
    /// The report on `overlap`.
    pub fn new(overlap: &Overlap<'a>) -> Self {
        let rows = overlap.heaviest_first().into_iter().map(|row| OverlapRow {
            in_base: row.base.is_some(),
            in_test: row.test.is_some(),
            name: Key::Exact(row.function()),
            samples: row.samples,
            similarity: row.similarity,
        });
        Self {
            by_function: rows.collect(),
            functions: overlap.functions,
            hot_functions: overlap.hot_functions,
            hot_lines: overlap.hot_lines,
            samples: overlap.samples,
            similarity: overlap.similarity,
        }
    }
}
