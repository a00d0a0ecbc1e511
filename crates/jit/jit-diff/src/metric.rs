//! The figures that the JIT prints for a method.

use std::fmt;
use std::ops::{AddAssign, Index, IndexMut};
use std::str::FromStr;

/// A figure that the JIT prints for each method. Lower is better for all of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// Bytes of code.
    CodeSize,
    /// Bytes of the prolog.
    PrologSize,
    /// The JIT's estimate of the cost of a call.
    PerfScore,
    /// Number of instructions.
    InstrCount,
    /// Bytes allocated for the code.
    AllocSize,
    /// Bytes allocated but not used.
    ExtraAllocBytes,
    /// Live ranges in the debug information.
    DebugClauseCount,
    /// Variables in the debug information.
    DebugVarCount,
    /// Register spills.
    SpillCount,
    /// Register spills, weighted by block.
    SpillWeight,
    /// Moves that the register allocator put on edges.
    ResolutionCount,
    /// Those moves, weighted by block.
    ResolutionWeight,
}

pub(crate) const METRICS: usize = 12;

impl Metric {
    /// Every metric, in the order of the TSV columns.
    pub const ALL: &'static [Metric] = &[
        Self::CodeSize,
        Self::PrologSize,
        Self::PerfScore,
        Self::InstrCount,
        Self::AllocSize,
        Self::ExtraAllocBytes,
        Self::DebugClauseCount,
        Self::DebugVarCount,
        Self::SpillCount,
        Self::SpillWeight,
        Self::ResolutionCount,
        Self::ResolutionWeight,
    ];

    fn words(self) -> [&'static str; 3] {
        match self {
            Self::CodeSize => ["CodeSize", "Code Size", "byte"],
            Self::PrologSize => ["PrologSize", "Prolog Size", "byte"],
            Self::PerfScore => ["PerfScore", "Perf Score", "PerfScoreUnit"],
            Self::InstrCount => ["InstrCount", "Instruction Count", "Instruction"],
            Self::AllocSize => ["AllocSize", "Allocation Size", "byte"],
            Self::ExtraAllocBytes => ["ExtraAllocBytes", "Extra Allocation Size", "byte"],
            Self::DebugClauseCount => ["DebugClauseCount", "Debug Clause Count", "Clause"],
            Self::DebugVarCount => ["DebugVarCount", "Debug Variable Count", "Variable"],
            Self::SpillCount => ["SpillCount", "Spill Count", "Count"],
            Self::SpillWeight => ["SpillWeight", "Spill Weighted", "Count"],
            Self::ResolutionCount => ["ResolutionCount", "Resolution Count", "Count"],
            Self::ResolutionWeight => ["ResolutionWeight", "Resolution Weighted", "Count"],
        }
    }

    /// The name in flags, TSV and JSON, such as `CodeSize`.
    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    /// The name in headings, such as `Code Size`.
    pub fn title(self) -> &'static str {
        self.words()[1]
    }

    /// The unit, in the singular.
    pub fn unit(self) -> &'static str {
        self.words()[2]
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A name that is no [`Metric`]. Its message lists the valid ones.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown metric '{0}'; the metrics are {all}", all = Metric::ALL.iter().map(|m| m.name()).collect::<Vec<_>>().join(", "))]
pub struct UnknownMetric(String);

impl FromStr for Metric {
    type Err = UnknownMetric;

    fn from_str(name: &str) -> Result<Self, UnknownMetric> {
        let found = Self::ALL.iter().find(|metric| metric.name() == name);
        found.copied().ok_or_else(|| UnknownMetric(name.to_owned()))
    }
}

/// A value for each metric; index it with a [`Metric`].
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Metrics([f64; METRICS]);

impl Metrics {
    #[cfg(feature = "json")]
    pub(crate) fn from_fn(mut value: impl FnMut(Metric) -> f64) -> Self {
        Self(std::array::from_fn(|i| value(Metric::ALL[i])))
    }
}

impl Index<Metric> for Metrics {
    type Output = f64;

    fn index(&self, metric: Metric) -> &f64 {
        &self.0[metric as usize]
    }
}

impl IndexMut<Metric> for Metrics {
    fn index_mut(&mut self, metric: Metric) -> &mut f64 {
        &mut self.0[metric as usize]
    }
}

impl AddAssign<&Metrics> for Metrics {
    fn add_assign(&mut self, other: &Metrics) {
        for (sum, value) in self.0.iter_mut().zip(other.0) {
            *sum += value;
        }
    }
}

/// The metrics that some text states, as opposed to those that are 0 because it is silent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct MetricSet(u16);

impl MetricSet {
    pub(crate) fn contains(self, metric: Metric) -> bool {
        // The JIT does not print this one; it is the allocation size less the code size.
        let printed = match metric {
            Metric::ExtraAllocBytes => Metric::AllocSize,
            other => other,
        };
        self.0 & (1 << printed as u16) != 0
    }

    pub(crate) fn insert(&mut self, metric: Metric) {
        self.0 |= 1 << metric as u16;
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Zero if `delta` is only what rounding leaves of sums as large as `magnitude`.
pub(crate) fn without_noise(delta: f64, magnitude: f64) -> f64 {
    if delta.abs() <= (magnitude * 1e-13).min(1e-6) {
        0.0
    } else {
        delta
    }
}
