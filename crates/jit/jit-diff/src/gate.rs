//! Thresholds on the growth of a total, for CI.

use std::fmt;
use std::str::FromStr;

use crate::comparison::Comparison;
use crate::error::{Gap, Warning};
use crate::metric::{Metric, UnknownMetric};
use crate::render::{percent, value};

/// How much a total may grow. It parses from `[METRIC=]N[%]`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Threshold {
    metric: Option<Metric>,
    amount: f64,
    is_percent: bool,
}

impl Threshold {
    /// Allows growth by `amount`, in the metric's unit.
    pub fn absolute(amount: f64) -> Self {
        Self {
            metric: None,
            amount,
            is_percent: false,
        }
    }

    /// Allows growth by this percentage of base.
    pub fn percent(amount: f64) -> Self {
        Self {
            metric: None,
            amount,
            is_percent: true,
        }
    }

    /// Holds `metric` to it. Otherwise a [`Report`](crate::Report) holds each of its metrics to it.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self {
            metric: Some(metric),
            ..self
        }
    }

    /// The metrics that it applies to, in a report of `reported`.
    pub(crate) fn metrics<'a>(&'a self, reported: &'a [Metric]) -> &'a [Metric] {
        self.metric.as_ref().map_or(reported, std::slice::from_ref)
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.amount,
            if self.is_percent { "%" } else { "" }
        )
    }
}

/// Why a text is no [`Threshold`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidThreshold {
    /// The part before `=` is no metric.
    #[error(transparent)]
    Metric(#[from] UnknownMetric),
    /// The rest is no finite number.
    #[error("expected a number such as 100 or 0.5%")]
    Amount,
}

impl FromStr for Threshold {
    type Err = InvalidThreshold;

    fn from_str(text: &str) -> Result<Self, InvalidThreshold> {
        let (metric, limit) = match text.split_once('=') {
            Some((metric, limit)) => (Some(metric.trim().parse()?), limit.trim()),
            None => (None, text.trim()),
        };
        let percentage = limit.strip_suffix('%');
        match percentage.unwrap_or(limit).trim().parse::<f64>() {
            Ok(amount) if amount.is_finite() => Ok(Self {
                metric,
                amount,
                is_percent: percentage.is_some(),
            }),
            _ => Err(InvalidThreshold::Amount),
        }
    }
}

/// How one metric fared against a [`Threshold`]. It prints as a sentence.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The metric.
    pub metric: Metric,
    /// Its threshold.
    pub threshold: Threshold,
    /// The total of base.
    pub base: f64,
    /// Diff minus base.
    pub delta: f64,
    /// Why the totals cannot be trusted, if they cannot.
    pub gap: Option<Gap>,
}

impl Verdict {
    /// Whether the change was measured in full and is within the threshold.
    pub fn passed(&self) -> bool {
        /// Decimal figures are not exact in binary, and a delta at the threshold must pass.
        const ROUNDING: f64 = 1e-6;
        let allowed = if self.threshold.is_percent {
            self.threshold.amount * self.base / 100.0
        } else {
            self.threshold.amount
        };
        self.gap.is_none() && self.delta <= allowed + ROUNDING
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(gap) = &self.gap {
            return write!(
                f,
                "the change in {} could not be measured: {gap}",
                self.metric
            );
        }
        write!(
            f,
            "{} changed by {} ({}), {} the threshold of {}",
            self.metric,
            value(self.metric, self.delta),
            percent(self.delta / self.base),
            if self.passed() { "within" } else { "past" },
            self.threshold,
        )
    }
}

impl Comparison {
    /// Holds the total of `metric` to `threshold`.
    pub fn check(&self, metric: Metric, threshold: Threshold) -> Verdict {
        let summary = self.summary(metric, 0);
        Verdict {
            metric,
            threshold,
            base: summary.base,
            delta: summary.delta,
            gap: self.gap(metric),
        }
    }

    /// The first reason why the total of `metric` does not cover all the selected files.
    pub fn gap(&self, metric: Metric) -> Option<Gap> {
        for (root, names) in self.roots.iter().zip(&self.one_sided) {
            if let Some(name) = names.first() {
                return Some(Gap::OneSided(root.join(name)));
            }
        }
        let skipped = self
            .warnings()
            .iter()
            .find(|warning| matches!(warning, Warning::Skipped { .. }));
        match skipped {
            Some(warning) => Some(Gap::Damaged(warning.clone())),
            None => self.gap_in_pairs(metric),
        }
    }

    /// Like [`gap`](Self::gap), for the files that have a partner.
    pub(crate) fn gap_in_pairs(&self, metric: Metric) -> Option<Gap> {
        if let Some(warning) = self.warnings().iter().find(|warning| is_damage(warning)) {
            return Some(Gap::Damaged(warning.clone()));
        }
        if self.files().is_empty() {
            return Some(Gap::NoFiles);
        }
        let mut has_methods = false;
        let mut has_metric = false;
        for file in self.files() {
            let [base, diff] = file.stated;
            if base.contains(metric) != diff.contains(metric) {
                let file = file.base_name().into_owned();
                return Some(Gap::MetricOneSided { file, metric });
            }
            has_methods |= file.methods_in_both() > 0 || !file.methods().is_empty();
            has_metric |= base.contains(metric);
        }
        if !has_methods {
            return Some(Gap::NoMethods);
        }
        (!has_metric).then_some(Gap::MetricAbsent(metric))
    }
}

fn is_damage(warning: &Warning) -> bool {
    matches!(
        warning,
        Warning::Unfinished { .. }
            | Warning::Interleaved { .. }
            | Warning::NoListing { .. }
            | Warning::EmptySide { .. }
    )
}
