//! A comparison of two profiles, as its JSON and its page show it.

use foldhash::HashMap;
use serde::{Serialize, Serializer};

use super::names::Key;
use crate::analysis::overlap::{FunctionOverlap, Overlap, Tally};
use crate::model::name::Name;
use crate::spelling::fraction;

/// The fields of the schema `pgokit.sample.overlap`, version 1. Most are those of [`Overlap`].
#[derive(Debug, Serialize)]
pub struct OverlapReport<'a> {
    #[serde(serialize_with = "serialize_functions")]
    by_function: Vec<&'a FunctionOverlap<'a>>,
    functions: Tally,
    hot_functions: Tally,
    hot_lines: Tally,
    samples: Tally,
    similarity: f64,
    totals_by_function: Vec<FunctionTotals<'a>>,
}

/// The counts of one source function's own lines, over all its contexts and inlined copies.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct FunctionTotals<'a> {
    /// The function.
    #[serde(serialize_with = "serialize_name")]
    pub name: Name<'a>,
    /// The sum in the base profile.
    pub base: u64,
    /// The sum in the test profile.
    pub test: u64,
}

impl<'a> OverlapReport<'a> {
    /// The report on `overlap`.
    pub fn new(overlap: &'a Overlap<'a>) -> Self {
        Self {
            by_function: overlap.heaviest_first(),
            functions: overlap.functions,
            hot_functions: overlap.hot_functions,
            hot_lines: overlap.hot_lines,
            samples: overlap.samples,
            similarity: overlap.similarity,
            totals_by_function: totals_by_function(overlap),
        }
    }

    /// The functions or contexts of either profile, heaviest first.
    pub fn by_function(&self) -> &[&'a FunctionOverlap<'a>] {
        &self.by_function
    }

    /// Each source function, by how far its share of the samples moved, falling.
    pub fn totals_by_function(&self) -> &[FunctionTotals<'a>] {
        &self.totals_by_function
    }
}

fn totals_by_function<'a>(overlap: &Overlap<'a>) -> Vec<FunctionTotals<'a>> {
    let mut totals: Vec<FunctionTotals<'a>> = Vec::new();
    // One side may have MD5 names, so rows go by GUID. Each name is hashed only once.
    let mut row_of_guid = HashMap::default();
    let mut row_of_name = HashMap::default();
    for pair in &overlap.by_function {
        for (is_base, function) in [(true, pair.base), (false, pair.test)] {
            let Some(function) = function else { continue };
            for record in function.record().walk() {
                let name = record.name();
                let row = *row_of_name
                    .entry(name)
                    .or_insert_with(|| *row_of_guid.entry(name.guid()).or_insert(totals.len()));
                if row == totals.len() {
                    totals.push(FunctionTotals {
                        name,
                        base: 0,
                        test: 0,
                    });
                }
                let row = &mut totals[row];
                if row.name.as_bytes().is_none() {
                    row.name = name;
                }
                let sum = if is_base {
                    &mut row.base
                } else {
                    &mut row.test
                };
                for line in record.lines() {
                    *sum = sum.saturating_add(line.count());
                }
            }
        }
    }
    let all = overlap.samples;
    let shift = |row: &FunctionTotals<'_>| {
        (fraction(row.test, all.test) - fraction(row.base, all.base)).abs()
    };
    totals.sort_by(|a, b| {
        let by_weight = b.test.cmp(&a.test);
        shift(b).total_cmp(&shift(a)).then(by_weight)
    });
    totals
}

fn serialize_name<S: Serializer>(name: &Name<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(name)
}

fn serialize_functions<S: Serializer>(
    functions: &[&FunctionOverlap<'_>],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Row<'a> {
        in_base: bool,
        in_test: bool,
        name: Key<'a>,
        samples: Tally,
        similarity: f64,
    }
    serializer.collect_seq(functions.iter().map(|row| Row {
        in_base: row.base.is_some(),
        in_test: row.test.is_some(),
        name: Key::Exact(row.function()),
        samples: row.samples,
        similarity: row.similarity,
    }))
}
