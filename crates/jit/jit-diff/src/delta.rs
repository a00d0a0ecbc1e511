//! What changed between the two files of a pair.

use std::borrow::Cow;
use std::ffi::OsString;

use crate::error::Warning;
use crate::listing::{Listing, Method};
use crate::metric::{METRICS, Metric, MetricSet, Metrics, without_noise};
use crate::options::Options;
use crate::renaming::{self, ListedNames};

/// Which sides have a method. With two sides there can be no other case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// Base and diff.
    Both,
    /// It was removed.
    BaseOnly,
    /// It is new.
    DiffOnly,
}

/// One method on both sides. A side that lacks it has zeros.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MethodDelta {
    /// The name, tier suffix included.
    pub name: Box<str>,
    /// Its figures in base.
    pub base: Method,
    /// Its figures in diff.
    pub diff: Method,
    /// Which sides have it.
    pub presence: Presence,
    /// What the listings call it, where that is not `name`.
    pub(crate) listed_names: Option<Box<ListedNames>>,
}

impl MethodDelta {
    /// Diff minus base.
    pub fn delta(&self, metric: Metric) -> f64 {
        without_noise(
            self.diff.metrics[metric] - self.base.metrics[metric],
            self.base.metrics[metric],
        )
    }

    /// The delta as a share of base; infinite for a new method.
    pub fn ratio(&self, metric: Metric) -> f64 {
        self.delta(metric) / self.base.metrics[metric]
    }

    /// Whether it is above 0 on both sides, as a geometric mean needs.
    pub(crate) fn is_measured(&self, metric: Metric) -> bool {
        self.base.metrics[metric] > 0.0 && self.diff.metrics[metric] > 0.0
    }

    pub(crate) fn is_changed(&self) -> bool {
        self.presence != Presence::Both
            || Metric::ALL.iter().any(|&metric| self.delta(metric) != 0.0)
    }
}

/// A pair of files, compared.
#[derive(Debug, Clone, Default)]
pub struct FileDelta {
    pub(crate) base_name: OsString,
    /// Only where it is not the base name.
    pub(crate) diff_name: Option<OsString>,
    base: Metrics,
    diff: Metrics,
    common: usize,
    /// For each metric, the common methods that are above 0 on both sides.
    pub(crate) measured: [u32; METRICS],
    /// The metrics that base and diff state.
    pub(crate) stated: [MetricSet; 2],
    /// The common ones in base order, then base-only, then diff-only.
    methods: Vec<MethodDelta>,
    reconciled: bool,
    pub(crate) changed_lines: Option<usize>,
}

impl FileDelta {
    /// Compares two listings that are already read, to be shown as `name`.
    pub fn new(name: impl Into<OsString>, base: Listing, diff: Listing, options: &Options) -> Self {
        let mut file = Self {
            base_name: name.into(),
            stated: [base.stated, diff.stated],
            reconciled: options.reconcile,
            ..Self::default()
        };
        let renaming::Renamed {
            methods: [base, diff],
            mut listed_names,
        } = renaming::apply([base, diff], options);
        let mut is_paired = vec![false; diff.len()];
        let mut one_sided = Vec::new();
        let mut next = 0;
        for (name, base) in base {
            // Both sides mostly list their methods in the same order, which spares a lookup.
            let partner = match diff.get_index(next) {
                Some((other, _)) if *other == name => Some(next),
                _ => diff.get_index_of(&name),
            };
            let mut method = MethodDelta {
                listed_names: listed_names.remove(&name).map(Box::new),
                name,
                base,
                diff: Method::default(),
                presence: Presence::BaseOnly,
            };
            let Some(partner) = partner else {
                one_sided.push(method);
                continue;
            };
            method.diff = diff[partner];
            method.presence = Presence::Both;
            is_paired[partner] = true;
            next = partner + 1;
            file.add_common(method, options);
        }
        for ((name, diff), is_paired) in diff.into_iter().zip(is_paired) {
            if !is_paired {
                one_sided.push(MethodDelta {
                    listed_names: listed_names.remove(&name).map(Box::new),
                    name,
                    base: Method::default(),
                    diff,
                    presence: Presence::DiffOnly,
                });
            }
        }
        if options.reconcile {
            for method in &one_sided {
                file.base += &method.base.metrics;
                file.diff += &method.diff.metrics;
            }
        }
        file.methods.append(&mut one_sided);
        file.methods.shrink_to_fit();
        file
    }

    fn add_common(&mut self, method: MethodDelta, options: &Options) {
        self.common += 1;
        self.base += &method.base.metrics;
        self.diff += &method.diff.metrics;
        for (count, &metric) in self.measured.iter_mut().zip(Metric::ALL) {
            *count += u32::from(method.is_measured(metric));
        }
        let is_wanted = options
            .keep_method
            .as_ref()
            .is_some_and(|text| method.name.contains(text));
        if method.is_changed() || is_wanted {
            // In a tree with one method a file, one slot is all that most pairs need.
            if self.methods.is_empty() {
                self.methods.reserve_exact(1);
            }
            self.methods.push(method);
        }
    }

    /// The base file's relative path, with `/`.
    pub fn base_name(&self) -> Cow<'_, str> {
        self.base_name.to_string_lossy()
    }

    /// The diff file's relative path, with `/`.
    pub fn diff_name(&self) -> Cow<'_, str> {
        self.diff_name
            .as_ref()
            .unwrap_or(&self.base_name)
            .to_string_lossy()
    }

    /// The totals of base over the methods that count.
    pub fn base(&self) -> &Metrics {
        &self.base
    }

    /// The totals of diff over the methods that count.
    pub fn diff(&self) -> &Metrics {
        &self.diff
    }

    /// How many methods both sides have, changed or not.
    pub fn methods_in_both(&self) -> usize {
        self.common
    }

    /// The methods that count and changed in some metric, and those kept by
    /// [`Options::keep_method`]. One-sided methods count when they are reconciled.
    pub fn methods(&self) -> &[MethodDelta] {
        if self.reconciled {
            &self.methods
        } else {
            self.with(Presence::Both)
        }
    }

    /// The recorded methods of one kind, whether or not they count.
    pub fn with(&self, presence: Presence) -> &[MethodDelta] {
        let before = |rank| {
            self.methods
                .partition_point(|method| (method.presence as u8) < rank)
        };
        &self.methods[before(presence as u8)..before(presence as u8 + 1)]
    }

    /// Lines added plus lines removed, for a pair whose text changed while no metric did.
    pub fn changed_lines(&self) -> Option<usize> {
        self.changed_lines
    }

    /// The common methods that changed in `metric`, largest delta first. Sums follow this
    /// order, which fixes their last digits.
    pub(crate) fn ranked(&self, metric: Metric) -> Vec<&MethodDelta> {
        let mut changed: Vec<_> = self
            .with(Presence::Both)
            .iter()
            .filter(|method| method.delta(metric) != 0.0)
            .collect();
        changed.sort_by(|a, b| b.delta(metric).total_cmp(&a.delta(metric)));
        changed
    }

    /// A warning of the first one-sided method whose name ends in blanks.
    pub(crate) fn padded_name(&self) -> Option<Warning> {
        let one_sided = &self.methods[self.with(Presence::Both).len()..];
        let method = one_sided
            .iter()
            .find(|method| method.name.ends_with([' ', '\t']))?;
        Some(Warning::TrailingBlanks {
            path: self.base_name.clone().into(),
            method: method.name.to_string(),
        })
    }

    /// The reconciled methods of one side.
    pub(crate) fn reconciled(&self, presence: Presence) -> &[MethodDelta] {
        if self.reconciled {
            self.with(presence)
        } else {
            &[]
        }
    }

    /// The sums of the reconciled methods: base-only, then diff-only.
    pub(crate) fn reconciled_sums(&self, metric: Metric) -> [f64; 2] {
        [Presence::BaseOnly, Presence::DiffOnly].map(|side| {
            self.reconciled(side).iter().fold(0.0, |sum, m| {
                sum + m.base.metrics[metric] + m.diff.metrics[metric]
            })
        })
    }

    /// Diff minus base over the methods that count.
    pub fn delta(&self, metric: Metric) -> f64 {
        let common = self
            .ranked(metric)
            .iter()
            .fold(0.0, |sum, method| sum + method.delta(metric));
        let [removed, added] = self.reconciled_sums(metric);
        without_noise(common - removed + added, self.base[metric])
    }

    /// Whether the file's delta is not 0 in some metric.
    pub fn is_changed(&self) -> bool {
        Metric::ALL.iter().any(|&metric| self.delta(metric) != 0.0)
    }
}
