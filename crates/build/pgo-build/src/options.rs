//! How to train, how to measure, and where things go.

use std::fmt;
use std::path::PathBuf;

use crate::compare::CompareOptions;
use crate::event::Observer;
use crate::project::Workload;

/// A way to learn what a program does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The compiler adds counters. It needs no special rights, and gives exact counts.
    Instrument,
    /// The program is sampled through perf events.
    Sample,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Instrument => "instrument",
            Self::Sample => "sample",
        })
    }
}

/// Which methods to use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Methods {
    /// [`Method::Instrument`], which gains more in our benchmarks, unless the compiler cannot do it.
    #[default]
    Automatic,
    /// This one.
    Only(Method),
    /// Each that can run here; the fastest result is kept.
    All,
}

/// What [`optimize`](crate::optimize) and [`rebuild`](crate::rebuild) do.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub(crate) train: Option<Workload>,
    pub(crate) test: Option<Workload>,
    pub(crate) methods: Methods,
    pub(crate) given_profiles: Vec<PathBuf>,
    pub(crate) bolt: bool,
    pub(crate) startup: bool,
    pub(crate) min_applied: Option<f64>,
    pub(crate) profile_folder: Option<PathBuf>,
    pub(crate) work_folder: Option<PathBuf>,
    pub(crate) output: Option<PathBuf>,
    pub(crate) compare: CompareOptions,
    pub(crate) observer: Observer,
}

impl Options {
    /// The defaults. [`optimize`](crate::optimize) also needs a way to train, or profiles.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trains on `workload`.
    #[must_use]
    pub fn train(self, workload: Workload) -> Self {
        Self {
            train: Some(workload),
            ..self
        }
    }

    /// Times `workload`, and not the one that is trained on.
    #[must_use]
    pub fn test(self, workload: Workload) -> Self {
        Self {
            test: Some(workload),
            ..self
        }
    }

    /// Chooses the methods.
    #[must_use]
    pub fn methods(self, methods: Methods) -> Self {
        Self { methods, ..self }
    }

    /// Takes these in place of training: instrumentation profiles, a folder of `.gcda` files, sample
    /// profiles, or `perf.data` recordings together with the programs that ran.
    #[must_use]
    pub fn use_profiles(self, files: Vec<PathBuf>) -> Self {
        Self {
            given_profiles: files,
            ..self
        }
    }

    /// Also lays out the optimised program with `llvm-bolt`.
    #[must_use]
    pub fn bolt(self, bolt: bool) -> Self {
        Self { bolt, ..self }
    }

    /// Also orders the functions for start-up, from a trace of the training, and times cold starts.
    #[must_use]
    pub fn startup(self, startup: bool) -> Self {
        Self { startup, ..self }
    }

    /// Fails if less than this percentage of the profile applies. Without it, a profile that was kept
    /// or given must reach 50.
    #[must_use]
    pub fn min_applied(self, percent: f64) -> Self {
        Self {
            min_applied: Some(percent),
            ..self
        }
    }

    /// Keeps profiles here, and not in `pgo-profiles` in the project's folder.
    #[must_use]
    pub fn profile_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            profile_folder: Some(folder.into()),
            ..self
        }
    }

    /// Builds below this folder, and not below cargo's target folder or the user's cache.
    #[must_use]
    pub fn work_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            work_folder: Some(folder.into()),
            ..self
        }
    }

    /// Copies the resulting program here.
    #[must_use]
    pub fn output(self, path: impl Into<PathBuf>) -> Self {
        Self {
            output: Some(path.into()),
            ..self
        }
    }

    /// Sets when timing ends.
    #[must_use]
    pub fn compare(self, compare: CompareOptions) -> Self {
        Self { compare, ..self }
    }

    /// Tells `observer` of each step.
    #[must_use]
    pub fn observer(self, observer: Observer) -> Self {
        Self { observer, ..self }
    }
}
