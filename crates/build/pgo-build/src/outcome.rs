//! What the loop found.

use std::path::PathBuf;

use crate::compare::{Comparison, Verdict};
use crate::options::Method;

/// The pages of code that start-up reads, in a program and the libraries built with it. With
/// several runs it is their mean.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StartupPages {
    /// In the optimised build without the order.
    pub before: u64,
    /// With it.
    pub after: u64,
    /// The bytes in a page.
    pub page_size: u64,
}

/// One optimised build.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// How its profile was made.
    pub method: Method,
    /// The program, in the work folder.
    pub program: PathBuf,
    /// The share of the profile's counts that the compiler applied, from 0 to 1.
    pub applied: f64,
    /// The bytes of machine code in the program and the libraries built with it.
    pub code_bytes: u64,
    /// What the order of its functions gains, if they were ordered for start-up.
    pub startup: Option<StartupPages>,
    /// Its timing against the plain build, if there was anything to time.
    pub comparison: Option<Comparison>,
}

impl Candidate {
    /// Its speed-up, if it may be handed over. One that was not timed counts as no change.
    pub(crate) fn merit(&self) -> Option<f64> {
        let Some(comparison) = &self.comparison else {
            return Some(1.0);
        };
        let speed_up = comparison.speed_up;
        (speed_up.verdict() != Verdict::Slower && speed_up.ratio >= 1.0).then_some(speed_up.ratio)
    }
}

/// The result of [`optimize`](crate::optimize) or [`rebuild`](crate::rebuild).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The program to use. It is the plain build if no other was at least as fast.
    pub program: PathBuf,
    /// The shared libraries that were built with it, in the work folder.
    pub libraries: Vec<PathBuf>,
    /// Each optimised build.
    pub candidates: Vec<Candidate>,
    /// Which of them `program` is.
    pub chosen: Option<usize>,
    /// The machine code of the plain build, if one was made.
    pub plain_code_bytes: Option<u64>,
    /// Whether the timed workload is the one that was trained on, which flatters the result.
    pub timed_training_input: bool,
    /// The kept profile that goes with `program`.
    pub profile: Option<PathBuf>,
}
