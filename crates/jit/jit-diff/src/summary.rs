//! The totals and top lists of one metric.

use std::cmp::Ordering;

use crate::collate;
use crate::comparison::Comparison;
use crate::delta::{FileDelta, MethodDelta, Presence};
use crate::metric::{Metric, without_noise};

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
pub struct ChangeCounts {
    /// Those with a negative delta.
    pub improved: usize,
    /// Those with a positive delta.
    pub regressed: usize,
    /// Those on both sides with no delta.
    pub unchanged: usize,
}

impl ChangeCounts {
    fn add(&mut self, delta: f64) {
        if delta > 0.0 {
            self.regressed += 1;
        } else if delta < 0.0 {
            self.improved += 1;
        } else {
            self.unchanged += 1;
        }
    }
}

/// A geometric mean of diff / base.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Geomean {
    /// The mean.
    pub ratio: f64,
    /// How many methods it is over.
    pub methods: usize,
}

impl Geomean {
    fn new(sum_of_logs: f64, methods: usize) -> Option<Self> {
        let ratio = (sum_of_logs / methods as f64).exp();
        (methods > 0).then_some(Self { ratio, methods })
    }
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
    /// The geometric mean over the common methods, changed or not, that are above 0 on both sides.
    pub geomean: Option<Geomean>,
    /// The same over those of them that changed.
    pub geomean_of_changed: Option<Geomean>,
    /// Methods that only base has.
    pub removed: Unique,
    /// Methods that only diff has.
    pub added: Unique,
    /// The pairs of files.
    pub files: ChangeCounts,
    /// The methods.
    pub methods: ChangeCounts,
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

/// Splits `items` by the sign of their `delta`, and ranks each part by the size of `key`.
fn top<T: Copy>(
    items: &[T],
    count: usize,
    delta: impl Fn(T) -> f64,
    key: impl Fn(T) -> f64,
    break_tie: impl Fn(&T, &T) -> Ordering,
) -> Top<T> {
    let mut regressions = Vec::new();
    let mut improvements = Vec::new();
    for &item in items {
        let list = if delta(item) > 0.0 {
            &mut regressions
        } else {
            &mut improvements
        };
        list.push((key(item).abs(), item));
    }
    let largest = |keyed: Vec<(f64, T)>| {
        let ranked = first(keyed, count, |a, b| {
            b.0.total_cmp(&a.0).then_with(|| break_tie(&a.1, &b.1))
        });
        ranked.into_iter().map(|(_, item)| item).collect()
    };
    Top {
        regressions: largest(regressions),
        improvements: largest(improvements),
    }
}

/// The sums over all pairs, for one metric. They are added in the order that jitutils'
/// `Summarize` uses, which fixes their last digits.
#[derive(Default)]
struct Totals<'c> {
    base: f64,
    diff: f64,
    delta: f64,
    relative_delta: f64,
    /// Of diff / base.
    sum_of_logs: f64,
    measured: usize,
    measured_and_changed: usize,
    removed: Unique,
    added: Unique,
    files: ChangeCounts,
    methods: ChangeCounts,
    /// Each with its delta.
    changed_files: Vec<(&'c FileDelta, f64)>,
    changed_methods: Vec<MethodRef<'c>>,
}

impl<'c> Totals<'c> {
    fn add(&mut self, file: &'c FileDelta, metric: Metric) {
        let delta = file.delta(metric);
        self.base += file.base()[metric];
        self.diff += file.diff()[metric];
        self.delta += delta;
        self.files.add(delta);
        if delta != 0.0 {
            self.changed_files.push((file, delta));
        }

        let changed_in_both = file.ranked(metric);
        self.methods.unchanged += file.methods_in_both() - changed_in_both.len();
        self.measured += file.measured[metric as usize] as usize;
        let mut relative_delta = 0.0;
        for method in changed_in_both {
            if method.ratio(metric).is_finite() {
                relative_delta += method.ratio(metric);
            }
            if method.is_measured(metric) {
                self.sum_of_logs +=
                    (method.diff.metrics[metric] / method.base.metrics[metric]).ln();
                self.measured_and_changed += 1;
            }
        }
        self.relative_delta += relative_delta;

        let [removed, added] = file.reconciled_sums(metric);
        self.removed.methods += file.reconciled(Presence::BaseOnly).len();
        self.removed.total += removed;
        self.added.methods += file.reconciled(Presence::DiffOnly).len();
        self.added.total += added;

        for method in file.methods() {
            if method.delta(metric) != 0.0 {
                self.methods.add(method.delta(metric));
                self.changed_methods.push(MethodRef { file, method });
            }
        }
    }
}

impl Comparison {
    /// Sums up `metric`, with at most `count` rows in each list.
    pub fn summary(&self, metric: Metric, count: usize) -> Summary<'_> {
        let mut totals = Totals::default();
        for file in self.files() {
            totals.add(file, metric);
        }
        let top_files = top(
            &totals.changed_files,
            count,
            |row| row.1,
            |row| row.1,
            |a, b| by_path(a.0, b.0),
        );
        let without_deltas = |rows: Vec<(_, f64)>| rows.into_iter().map(|(file, _)| file).collect();
        let delta = |row: MethodRef<'_>| row.method.delta(metric);
        let ratio = |row: MethodRef<'_>| row.method.ratio(metric);
        let text_only: Vec<_> = self
            .files()
            .iter()
            .filter(|file| file.changed_lines.is_some())
            .collect();
        Summary {
            metric,
            base: totals.base,
            diff: totals.diff,
            delta: without_noise(totals.delta, totals.base),
            relative_delta: totals.relative_delta,
            geomean: Geomean::new(totals.sum_of_logs, totals.measured),
            geomean_of_changed: Geomean::new(totals.sum_of_logs, totals.measured_and_changed),
            removed: totals.removed,
            added: totals.added,
            files: totals.files,
            methods: totals.methods,
            top_files: Top {
                regressions: without_deltas(top_files.regressions),
                improvements: without_deltas(top_files.improvements),
            },
            top_methods: top(&totals.changed_methods, count, delta, delta, by_name),
            top_ratios: top(&totals.changed_methods, count, delta, ratio, by_name),
            text_only_count: text_only.len(),
            text_only: first(text_only, count, |a, b| {
                b.changed_lines
                    .cmp(&a.changed_lines)
                    .then_with(|| by_path(a, b))
            }),
            changed: totals.changed_methods,
        }
    }

    /// The recorded methods called `name` or, if there is none, those whose name contains it.
    /// Set [`Options::keep_method`](crate::Options::keep_method) to find unchanged ones too.
    pub fn find_methods(&self, name: &str) -> Vec<MethodRef<'_>> {
        let mut found = Vec::new();
        for file in self.files() {
            for presence in [Presence::Both, Presence::BaseOnly, Presence::DiffOnly] {
                for method in file.with(presence) {
                    if method.name.contains(name) {
                        found.push(MethodRef { file, method });
                    }
                }
            }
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

    /// The `count` diffs that are quickest to read: changed
    /// methods that both sides have, least code first, then smallest delta.
    pub fn smallest(&self, count: usize) -> Vec<MethodRef<'c>> {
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
        first(common, count, |a, b| {
            code(a)
                .total_cmp(&code(b))
                .then(change(a).total_cmp(&change(b)))
                .then_with(|| by_name(a, b))
        })
    }

    /// The methods of the four top lists, in report order; one may come several times.
    pub fn listed_methods(&self) -> impl Iterator<Item = MethodRef<'c>> {
        self.top_methods
            .iter()
            .chain(self.top_ratios.iter())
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
