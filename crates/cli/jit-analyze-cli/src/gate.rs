//! `--fail-above`: a verdict for CI.

use std::str::FromStr;

use jit_diff::{Comparison, Metric, render};

/// How much a total may grow.
#[derive(Debug, Clone)]
pub(crate) struct Threshold {
    /// Without one, it holds for every reported metric.
    metric: Option<Metric>,
    amount: f64,
    is_percent: bool,
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (metric, limit) = text
            .split_once('=')
            .map_or((None, text), |(metric, limit)| (Some(metric), limit));
        let metric = metric
            .map(|name| name.trim().parse::<Metric>())
            .transpose()
            .map_err(|error| error.to_string())?;
        let percent = limit.trim().strip_suffix('%');
        let amount = percent
            .unwrap_or(limit)
            .trim()
            .parse()
            .ok()
            .filter(|amount: &f64| amount.is_finite());
        let amount = amount.ok_or("expected a number such as 100 or 0.5%")?;
        Ok(Self {
            metric,
            amount,
            is_percent: percent.is_some(),
        })
    }
}

/// Says how each threshold fared, and whether all held.
pub(crate) fn passes(
    thresholds: &[Threshold],
    reported: &[Metric],
    comparison: &Comparison,
) -> bool {
    let mut passed = true;
    for threshold in thresholds {
        let metrics = threshold
            .metric
            .as_ref()
            .map_or(reported, std::slice::from_ref);
        for &metric in metrics {
            let summary = comparison.summary(metric, 0);
            if summary.base == 0.0 && summary.diff == 0.0 {
                pgokit_cli::warn(format_args!(
                    "no paired listing has a {metric}, so its threshold checks nothing"
                ));
                continue;
            }
            let allowed = if threshold.is_percent {
                threshold.amount * summary.base / 100.0
            } else {
                threshold.amount
            };
            // Decimal figures are not exact in binary; a delta at the threshold must still pass.
            let within = summary.delta <= allowed + 1e-6;
            let change = format!(
                "{} ({})",
                render::value(metric, summary.delta),
                render::percent(summary.delta / summary.base)
            );
            let limit = format!(
                "{}{}",
                threshold.amount,
                if threshold.is_percent { "%" } else { "" }
            );
            if within {
                pgokit_cli::note(format_args!(
                    "{metric} changed by {change}, within the threshold of {limit}"
                ));
            } else {
                pgokit_cli::warn(format_args!(
                    "{metric} changed by {change}, past the threshold of {limit}"
                ));
            }
            passed &= within;
        }
    }
    passed
}
