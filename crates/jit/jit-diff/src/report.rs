//! Everything that one run of a comparison shows, decides and deletes.

use std::collections::HashSet;

use crate::asm_diff::AsmDiff;
use crate::comparison::Comparison;
use crate::error::{ErrorKind, Result};
use crate::gate::{Threshold, Verdict};
use crate::metric::Metric;
use crate::retain::Deletion;
use crate::summary::{MethodRef, Summary};

/// Which pairs of files to keep when the others are deleted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Retention {
    /// Those in a "Top file" list of any metric.
    TopFiles,
    /// Those, and the pairs of the list of smallest diffs.
    TopFilesAndSmallest,
    /// Every pair that the report names.
    Reported,
}

/// What a [`Report`] holds. The default is the code size, with 20 rows in each list.
#[derive(Debug, Clone)]
pub struct ReportOptions {
    metrics: Vec<Metric>,
    count: usize,
    smallest: usize,
    asm_diffs: bool,
    method: Option<String>,
    thresholds: Vec<Threshold>,
}

impl Default for ReportOptions {
    fn default() -> Self {
        Self {
            metrics: vec![Metric::CodeSize],
            count: 20,
            smallest: 0,
            asm_diffs: false,
            method: None,
            thresholds: Vec::new(),
        }
    }
}

impl ReportOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sums up each of `metrics`.
    #[must_use]
    pub fn metrics(self, metrics: &[Metric]) -> Self {
        Self {
            metrics: metrics.to_vec(),
            ..self
        }
    }

    /// Sets the most rows in each top list.
    #[must_use]
    pub fn count(self, count: usize) -> Self {
        Self { count, ..self }
    }

    /// Counts this many of the changed methods with the least code among the listed ones.
    #[must_use]
    pub fn smallest(self, smallest: usize) -> Self {
        Self { smallest, ..self }
    }

    /// Diffs the assembly of every listed method.
    #[must_use]
    pub fn asm_diffs(self, asm_diffs: bool) -> Self {
        Self { asm_diffs, ..self }
    }

    /// Diffs the assembly of the methods that [`Comparison::find_methods`] finds for `name`.
    #[must_use]
    pub fn method(self, name: impl Into<String>) -> Self {
        Self {
            method: Some(name.into()),
            ..self
        }
    }

    /// Gives a verdict on each of `thresholds`.
    #[must_use]
    pub fn thresholds(self, thresholds: &[Threshold]) -> Self {
        Self {
            thresholds: thresholds.to_vec(),
            ..self
        }
    }
}

/// The result that text, Markdown and web pages are all made from.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report<'c> {
    /// What it is about.
    pub comparison: &'c Comparison,
    /// One for each metric.
    pub summaries: Vec<Summary<'c>>,
    /// The assembly diffs that were asked for, each method once.
    pub asm_diffs: Vec<(MethodRef<'c>, AsmDiff)>,
    /// One for each threshold and each metric that it applies to.
    pub verdicts: Vec<Verdict>,
    smallest: usize,
}

impl Comparison {
    /// Sums up, ranks, diffs and judges as `options` say.
    pub fn report(&self, options: &ReportOptions) -> Result<Report<'_>> {
        let mut summaries = Vec::new();
        for &metric in &options.metrics {
            summaries.push(self.summary(metric, options.count));
        }
        let mut methods = Vec::new();
        if let Some(name) = &options.method {
            methods = self.find_methods(name);
            if methods.is_empty() {
                return Err(ErrorKind::NoSuchMethod(name.clone()).into());
            }
        }
        if options.asm_diffs {
            for summary in &summaries {
                methods.extend(summary.listed_methods());
                methods.extend(summary.smallest(options.smallest));
            }
        }
        let mut seen = HashSet::new();
        methods.retain(|row| seen.insert(std::ptr::from_ref(row.method)));
        let diffs = self.asm_diffs(&methods)?;

        let mut verdicts = Vec::new();
        for threshold in &options.thresholds {
            for &metric in threshold.metrics(&options.metrics) {
                verdicts.push(self.check(metric, *threshold));
            }
        }
        Ok(Report {
            comparison: self,
            summaries,
            asm_diffs: methods.into_iter().zip(diffs).collect(),
            verdicts,
            smallest: options.smallest,
        })
    }
}

impl Report<'_> {
    /// Plans to delete the pairs that `retention` does not keep; see [`Comparison::plan_deletion`].
    pub fn plan_deletion(&self, retention: Retention) -> Result<Deletion> {
        let mut keep = Vec::new();
        let mut metrics = Vec::new();
        for summary in &self.summaries {
            metrics.push(summary.metric);
            keep.extend(summary.listed_top_files());
            if retention != Retention::TopFiles {
                keep.extend(summary.smallest(self.smallest).iter().map(|row| row.file));
            }
            if retention == Retention::Reported {
                keep.extend(summary.listed_files());
            }
        }
        if retention == Retention::Reported {
            keep.extend(self.asm_diffs.iter().map(|(row, _)| row.file));
        }
        self.comparison.plan_deletion(keep, &metrics)
    }
}
