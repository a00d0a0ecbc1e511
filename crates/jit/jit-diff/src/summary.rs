//! The totals and top lists of one metric.

use std::cmp::Ordering;

use crate::metric::without_noise;
use crate::{Comparison, FileDelta, MethodDelta, Metric, Presence, collate};

/// A method together with its pair of files.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct MethodRef<'c> {
    /// The pair.
    pub file: &'c FileDelta,
    /// The method.
    pub method: &'c MethodDelta,
}

/// How many files or methods moved each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Those with a negative delta.
    pub improved: usize,
    /// Those with a positive delta.
    pub regressed: usize,
    /// Those on both sides with no delta.
    pub unchanged: usize,
}

/// The largest changes each way, largest first.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Top<T> {
    /// Positive deltas.
    pub regressions: Vec<T>,
    /// Negative deltas.
    pub improvements: Vec<T>,
}

impl<T> Top<T> {
    fn iter(&self) -> impl Iterator<Item = &T> {
        self.regressions.iter().chain(&self.improvements)
    }
}

/// The reconciled methods of one side.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Unique {
    /// How many there are.
    pub methods: usize,
    /// The sum of their values.
    pub total: f64,
}

/// What a report says about one metric.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Summary<'c> {
    /// The metric.
    pub metric: Metric,
    /// The total of base.
    pub base: f64,
    /// The total of diff.
    pub diff: f64,
    /// The sum of the files' deltas.
    pub delta: f64,
    /// The sum of delta / base over the common methods whose base is not 0.
    pub relative_delta: f64,
    /// The geometric mean of diff / base, and over how many methods: the common ones,
    /// changed or not, that are above 0 on both sides.
    pub geomean: Option<(f64, usize)>,
    /// The same over those of them that changed.
    pub geomean_of_changed: Option<(f64, usize)>,
    /// Methods that only base has.
    pub removed: Unique,
    /// Methods that only diff has.
    pub added: Unique,
    /// The pairs of files.
    pub files: Tally,
    /// The methods.
    pub methods: Tally,
    /// Pairs by delta.
    pub top_files: Top<&'c FileDelta>,
    /// Methods by delta.
    pub top_methods: Top<MethodRef<'c>>,
    /// Methods by delta / base.
    pub top_ratios: Top<MethodRef<'c>>,
    /// How many pairs changed in text but in no metric.
    pub text_only_count: usize,
    /// Those pairs, most changed lines first.
    pub text_only: Vec<&'c FileDelta>,
    /// The changed methods with the least code, once [`Summary::list_smallest`] has run.
    pub smallest: Vec<MethodRef<'c>>,
    changed: Vec<MethodRef<'c>>,
}

/// The first `count` of `items` in `order`, without sorting the others.
pub(crate) fn first<T>(
    mut items: Vec<T>,
    count: usize,
    order: impl Fn(&T, &T) -> Ordering,
) -> Vec<T> {
    if count < items.len() {
        items.select_nth_unstable_by(count, &order);
        items.truncate(count);
    }
    items.sort_unstable_by(order);
    items
}

fn by_path(a: &FileDelta, b: &FileDelta) -> Ordering {
    a.base_name
        .as_encoded_bytes()
        .cmp(b.base_name.as_encoded_bytes())
}

fn by_name(a: &MethodRef<'_>, b: &MethodRef<'_>) -> Ordering {
    collate::compare(&a.method.name, &b.method.name).then_with(|| by_path(a.file, b.file))
}

/// Splits `(item, delta, key)` by the sign of the delta and ranks by the size of the key.
fn top<T>(
    items: impl Iterator<Item = (T, f64, f64)>,
    count: usize,
    tie: impl Fn(&T, &T) -> Ordering,
) -> Top<T> {
    let (up, down) = items.partition(|item| item.1 > 0.0);
    let [regressions, improvements] = [up, down].map(|items: Vec<(T, f64, f64)>| {
        let ranked = first(items, count, |a, b| {
            b.2.abs()
                .total_cmp(&a.2.abs())
                .then_with(|| tie(&a.0, &b.0))
        });
        ranked.into_iter().map(|item| item.0).collect()
    });
    Top {
        regressions,
        improvements,
    }
}

fn tally(deltas: impl Iterator<Item = f64>, unchanged: usize) -> Tally {
    deltas.fold(
        Tally {
            unchanged,
            ..Tally::default()
        },
        |mut tally, delta| {
            *(if delta > 0.0 {
                &mut tally.regressed
            } else {
                &mut tally.improved
            }) += 1;
            tally
        },
    )
}

impl Comparison {
    /// Sums up `metric`, with at most `count` rows in each list.
    pub fn summary(&self, metric: Metric, count: usize) -> Summary<'_> {
        let [mut base, mut diff, mut total, mut relative, mut logs] = [0.0; 5];
        let [mut unchanged, mut measured, mut measured_changed] = [0; 3];
        let mut unique = [Unique::default(); 2];
        let (mut files, mut changed) = (Vec::new(), Vec::new());
        for file in self.files() {
            let (delta, ranked) = (file.delta(metric), file.ranked(metric));
            base += file.base()[metric];
            diff += file.diff()[metric];
            total += delta;
            relative += ranked
                .iter()
                .map(|m| m.ratio(metric))
                .filter(|ratio| ratio.is_finite())
                .fold(0.0, |sum, ratio| sum + ratio);
            unchanged += file.methods_in_both() - ranked.len();
            measured += file.measured[metric as usize] as usize;
            for method in ranked
                .iter()
                .filter(|m| m.base.metrics[metric] > 0.0 && m.diff.metrics[metric] > 0.0)
            {
                logs += (method.diff.metrics[metric] / method.base.metrics[metric]).ln();
                measured_changed += 1;
            }
            let sums = file.reconciled_sums(metric);
            for (side, presence) in [Presence::BaseOnly, Presence::DiffOnly]
                .into_iter()
                .enumerate()
            {
                unique[side].methods += file.reconciled(presence).len();
                unique[side].total += sums[side];
            }
            if delta != 0.0 {
                files.push((file, delta, delta));
            }
            changed.extend(
                file.methods()
                    .iter()
                    .filter(|m| m.delta(metric) != 0.0)
                    .map(|method| MethodRef { file, method }),
            );
        }
        let top_methods = |key: fn(&MethodDelta, Metric) -> f64| {
            top(
                changed
                    .iter()
                    .map(|&m| (m, m.method.delta(metric), key(m.method, metric))),
                count,
                by_name,
            )
        };
        let text_only: Vec<_> = self
            .files()
            .iter()
            .filter(|file| file.changed_lines.is_some())
            .collect();
        let mean = |methods: usize| (methods > 0).then(|| ((logs / methods as f64).exp(), methods));
        Summary {
            metric,
            base,
            diff,
            delta: without_noise(total, base),
            relative_delta: relative,
            geomean: mean(measured),
            geomean_of_changed: mean(measured_changed),
            removed: unique[0],
            added: unique[1],
            files: tally(
                files.iter().map(|file| file.1),
                self.files().len() - files.len(),
            ),
            methods: tally(changed.iter().map(|m| m.method.delta(metric)), unchanged),
            top_files: top(files.into_iter(), count, |a, b| by_path(a, b)),
            top_methods: top_methods(MethodDelta::delta),
            top_ratios: top_methods(MethodDelta::ratio),
            text_only_count: text_only.len(),
            text_only: first(text_only, count, |a, b| {
                b.changed_lines
                    .cmp(&a.changed_lines)
                    .then_with(|| by_path(a, b))
            }),
            smallest: Vec::new(),
            changed,
        }
    }

    /// The recorded methods called `name` or, if there is none, those whose name contains it.
    /// Set [`Options::keep_method`](crate::Options::keep_method) to find unchanged ones too.
    pub fn find_methods(&self, name: &str) -> Vec<MethodRef<'_>> {
        let mut found = Vec::new();
        for file in self.files() {
            let all = [Presence::Both, Presence::BaseOnly, Presence::DiffOnly]
                .into_iter()
                .flat_map(|side| file.with(side));
            found.extend(
                all.filter(|method| method.name.contains(name))
                    .map(|method| MethodRef { file, method }),
            );
        }
        if found.iter().any(|m| *m.method.name == *name) {
            found.retain(|m| *m.method.name == *name);
        }
        found
    }
}

impl<'c> Summary<'c> {
    /// Every method whose delta in this metric is not 0, file by file.
    pub fn changed_methods(&self) -> &[MethodRef<'c>] {
        &self.changed
    }

    /// Fills [`Summary::smallest`] with the `count` diffs that are quickest to read: changed
    /// methods that both sides have, least code first, then smallest delta.
    pub fn list_smallest(&mut self, count: usize) {
        let code = |m: &MethodRef<'_>| {
            m.method.base.metrics[Metric::CodeSize].max(m.method.diff.metrics[Metric::CodeSize])
        };
        let change = |m: &MethodRef<'_>| m.method.delta(self.metric).abs();
        let common = self
            .changed
            .iter()
            .filter(|m| m.method.presence == Presence::Both)
            .copied()
            .collect();
        self.smallest = first(common, count, |a, b| {
            code(a)
                .total_cmp(&code(b))
                .then(change(a).total_cmp(&change(b)))
                .then_with(|| by_name(a, b))
        });
    }

    /// The methods of all lists, in report order; one may come several times.
    pub fn listed_methods(&self) -> impl Iterator<Item = MethodRef<'c>> {
        self.top_methods
            .iter()
            .chain(self.top_ratios.iter())
            .chain(&self.smallest)
            .copied()
    }

    /// The pairs of the two "Top file" lists.
    pub fn listed_top_files(&self) -> impl Iterator<Item = &'c FileDelta> {
        self.top_files.iter().copied()
    }

    /// The pairs that any list names; one may come several times.
    pub fn listed_files(&self) -> impl Iterator<Item = &'c FileDelta> {
        self.listed_top_files()
            .chain(self.listed_methods().map(|m| m.file))
            .chain(self.text_only.iter().copied())
    }
}
