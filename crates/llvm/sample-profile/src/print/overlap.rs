//! A comparison, as `SampleOverlapAggregator::dumpProgramSummary` and `dumpFuncSimilarity` write it.

use std::cmp::Reverse;
use std::io::{self, Write};

use pgokit_symbol::Pattern;

use super::columns::write_columns;
use crate::analysis::overlap::{FunctionOverlap, Overlap, Tally};
use crate::spelling::{fraction, percent};

/// What [`Overlap::write_text`] calls the profiles, and which functions it lists.
#[derive(Clone, Debug)]
pub struct OverlapTextOptions {
    base_name: String,
    test_name: String,
    matching: Option<Pattern>,
    similarity_below: f64,
    count_from: Option<u64>,
}

impl OverlapTextOptions {
    /// Lists no function.
    pub fn new(base_name: impl Into<String>, test_name: impl Into<String>) -> Self {
        Self {
            base_name: base_name.into(),
            test_name: test_name.into(),
            matching: None,
            similarity_below: 0.0,
            count_from: None,
        }
    }

    /// Lists the functions in both profiles whose name or context matches.
    #[must_use]
    pub fn list_matching(mut self, pattern: Pattern) -> Self {
        self.matching = Some(pattern);
        self
    }

    /// Lists the functions in both profiles that are less alike than `similarity`, from 0 to 1.
    #[must_use]
    pub fn list_similarity_below(mut self, similarity: f64) -> Self {
        self.similarity_below = similarity;
        self
    }

    /// Lists the test profile's functions that have a count of at least `count`.
    #[must_use]
    pub fn list_count_from(mut self, count: u64) -> Self {
        self.count_from = Some(count);
        self
    }

    fn lists(&mut self, function: &FunctionOverlap<'_>) -> bool {
        let Some(test) = function.test else {
            return false;
        };
        if self
            .count_from
            .is_some_and(|count| test.record().max_count() >= count)
        {
            return true;
        }
        let Some(base) = function.base else {
            return false;
        };
        let matches =
            |pattern: &mut Pattern| pattern.is_in_stream(&|out| base.context().write_text(out));
        function.similarity < self.similarity_below || self.matching.as_mut().is_some_and(matches)
    }
}

impl Overlap<'_> {
    /// Writes what `llvm-profdata overlap --sample` prints. `out` should be buffered.
    pub fn write_text(&self, mut out: impl Write, options: &OverlapTextOptions) -> io::Result<()> {
        write(self, &mut out, options.clone())
    }
}

fn write(
    overlap: &Overlap<'_>,
    out: &mut dyn Write,
    mut options: OverlapTextOptions,
) -> io::Result<()> {
    let samples = &overlap.samples;
    let base = &options.base_name;
    let test = &options.test_name;
    for (name, sum) in [(base, samples.base), (test, samples.test)] {
        if sum == 0 {
            writeln!(out, "Sum of sample counts for profile {name} is 0.")?;
        }
    }
    if samples.base == 0 || samples.test == 0 {
        return Ok(());
    }
    let similarity = 100.0 * overlap.similarity;
    let shared = 100.0 * samples.overlap();
    let base_only = percent(samples.base_only, samples.base);
    let test_only = percent(samples.test_only, samples.test);
    writeln!(
        out,
        "\
Profile overlap information for base_profile: {base} and test_profile: {test}
Program level:
  Whole program profile similarity: {similarity:.3}%
  Whole program sample overlap: {shared:.3}%
    percentage of samples unique in base profile: {base_only:.3}%
    percentage of samples unique in test profile: {test_only:.3}%
    total samples in base profile: {}
    total samples in test profile: {}",
        samples.base, samples.test
    )?;
    write_tally(out, "Function", "functions", &overlap.functions)?;
    write_tally(out, "Hot-function", "hot functions", &overlap.hot_functions)?;
    write_tally(out, "Hot-block", "hot blocks", &overlap.hot_lines)?;
    let listed = overlap
        .by_function
        .iter()
        .filter(|function| options.lists(function));
    write_details(out, overlap, listed.collect())
}

fn write_tally(out: &mut dyn Write, title: &str, things: &str, tally: &Tally) -> io::Result<()> {
    let Tally {
        base_only,
        test_only,
        ..
    } = tally;
    writeln!(out, "  {title} overlap: {:.3}%", 100.0 * tally.overlap())?;
    writeln!(out, "    overlap {things}: {}", tally.shared)?;
    writeln!(out, "    {things} unique in base profile: {base_only}")?;
    writeln!(out, "    {things} unique in test profile: {test_only}")
}

fn write_details(
    out: &mut dyn Write,
    overlap: &Overlap<'_>,
    mut rows: Vec<&FunctionOverlap<'_>>,
) -> io::Result<()> {
    const COLUMNS: [usize; 9] = [0, 15, 30, 43, 53, 67, 81, 96, 111];
    const HEADINGS: [&str; 8] = [
        "Base weight",
        "Test weight",
        "Similarity",
        "Overlap",
        "Base unique",
        "Test unique",
        "Base samples",
        "Test samples",
    ];
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out, "Function-level details:")?;
    write_columns(out, &COLUMNS, &HEADINGS, None)?;
    rows.sort_by_key(|function| Reverse(function.samples.base));
    for row in rows {
        let samples = &row.samples;
        let [base_share, test_share] = overlap.shares(row);
        let as_percent = |share: f64| format!("{:.2}%", 100.0 * share);
        let cells = [
            as_percent(base_share),
            as_percent(test_share),
            as_percent(row.similarity),
            as_percent(samples.overlap()),
            as_percent(fraction(samples.base_only, samples.base)),
            as_percent(fraction(samples.test_only, samples.test)),
            samples.base.to_string(),
            samples.test.to_string(),
        ];
        write_columns(out, &COLUMNS, &cells, row.test)?;
    }
    Ok(())
}
