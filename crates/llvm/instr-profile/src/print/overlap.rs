//! A comparison, as `OverlapStats::dump` writes it.

use std::io::{self, Write};

use crate::analysis::overlap::{Overlap, Scores, Sums};
use crate::model::record::Record;

/// What [`Overlap::write_text`] calls the profiles, and which functions it lists.
#[derive(Clone, Debug)]
pub struct OverlapTextOptions {
    names: [String; 2],
    containing: Option<String>,
    count_from: Option<u64>,
}

impl OverlapTextOptions {
    /// Lists no function.
    pub fn new(base_name: impl Into<String>, test_name: impl Into<String>) -> Self {
        Self {
            names: [base_name.into(), test_name.into()],
            containing: None,
            count_from: None,
        }
    }

    /// Lists the functions whose name contains `text`.
    #[must_use]
    pub fn list_containing(mut self, text: impl Into<String>) -> Self {
        self.containing = Some(text.into());
        self
    }

    /// Lists the functions that have a count of at least `count` in the test profile.
    #[must_use]
    pub fn list_count_from(mut self, count: u64) -> Self {
        self.count_from = Some(count);
        self
    }

    fn lists(&self, record: &Record) -> bool {
        let contains =
            |text: &String| memchr::memmem::find(record.name(), text.as_bytes()).is_some();
        self.containing.as_ref().is_some_and(contains)
            || self
                .count_from
                .is_some_and(|count| record.max_count() >= count)
    }
}

impl Overlap<'_> {
    /// Writes what `llvm-profdata overlap` prints. `out` should be buffered.
    pub fn write_text(&self, mut out: impl Write, options: &OverlapTextOptions) -> io::Result<()> {
        let out: &mut dyn Write = &mut out;
        for function in self
            .by_function
            .iter()
            .filter(|function| options.lists(function.test))
        {
            let record = function.test;
            out.write_all(&[b"Function level:\n  Function: ", record.name()].concat())?;
            writeln!(out, " (Hash={})", record.hash)?;
            writeln!(out, "  # of edge counters overlap: {}", record.counts.len())?;
            write_scores(out, &function.scores, None, None)?;
        }
        let [base, test] = &options.names;
        writeln!(
            out,
            "Profile overlap information for base_profile: {base} and test_profile: {test}"
        )?;
        writeln!(
            out,
            "Program level:\n  # of functions overlap: {}",
            self.matched
        )?;
        if self.mismatched > 0 {
            writeln!(out, "  # of functions mismatch: {}", self.mismatched)?;
        }
        if self.unique > 0 {
            writeln!(
                out,
                "  # of functions only in test_profile: {}",
                self.unique
            )?;
        }
        let mismatched = (self.mismatched > 0).then_some(&self.mismatched_share);
        let unique = (self.unique > 0).then_some(&self.unique_share);
        write_scores(out, &self.scores, mismatched, unique)
    }
}

fn write_scores(
    out: &mut dyn Write,
    scores: &Scores,
    mismatched: Option<&Sums>,
    unique: Option<&Sums>,
) -> io::Result<()> {
    for (index, name) in ["Edge", "IndirectCall", "MemOP", "VTable"]
        .into_iter()
        .enumerate()
    {
        let figure = |sums: &Sums| {
            if index == 0 {
                sums.counters
            } else {
                sums.values[index - 1]
            }
        };
        let percent = |sums: &Sums| format!("{:.3}%", 100.0 * figure(sums));
        if index > 0 && figure(&scores.base) < 1.0 && figure(&scores.test) < 1.0 {
            continue;
        }
        writeln!(
            out,
            "  {name} profile overlap: {}",
            percent(&scores.overlap)
        )?;
        if let Some(shares) = mismatched {
            writeln!(
                out,
                "  Mismatched count percentage ({name}): {}",
                percent(shares)
            )?;
        }
        if let Some(shares) = unique {
            writeln!(
                out,
                "  Percentage of {name} profile only in test_profile: {}",
                percent(shares)
            )?;
        }
        writeln!(
            out,
            "  {name} profile base count sum: {:.0}",
            figure(&scores.base)
        )?;
        writeln!(
            out,
            "  {name} profile test count sum: {:.0}",
            figure(&scores.test)
        )?;
    }
    Ok(())
}
