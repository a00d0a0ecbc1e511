//! Which of two commands is faster: paired, interleaved runs until the answer is clear.

mod interval;
mod run;

use std::time::{Duration, Instant};

pub use self::interval::{SpeedUp, Verdict};
pub use self::run::Contender;
use self::run::{Capture, Run};
use crate::error::{ErrorKind, Result};

/// With fewer pairs the interval's own width is too uncertain to stop on.
const PAIRS_BEFORE_STOPPING: usize = 20;
/// So many pairs are run whatever the budget.
const LEAST_PAIRS: usize = 3;

/// When a comparison ends, and what it checks.
#[derive(Debug, Clone, Copy)]
pub struct CompareOptions {
    budget: Duration,
    precision: f64,
    check_output: bool,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self {
            budget: Duration::from_secs(60),
            precision: 0.01,
            check_output: true,
        }
    }
}

impl CompareOptions {
    /// To within 1%, in at most a minute, with outputs checked.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts no further pair of runs after this long, once there are three.
    #[must_use]
    pub fn budget(self, budget: Duration) -> Self {
        Self { budget, ..self }
    }

    /// Stops when the interval reaches no further than this share to either side.
    #[must_use]
    pub fn precision(self, precision: f64) -> Self {
        Self { precision, ..self }
    }

    /// Whether the commands must print the same. Their exit codes must always agree.
    #[must_use]
    pub fn check_output(self, check_output: bool) -> Self {
        Self {
            check_output,
            ..self
        }
    }
}

/// The result of [`compare`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// Of the second command over the first.
    pub speed_up: SpeedUp,
    /// The seconds of the first and the second command, pair by pair.
    pub pairs: Vec<(f64, f64)>,
    /// Whether the commands were seen to print the same. It is false if that was not asked, or if
    /// the first command's standard output varies from run to run.
    pub same_output: bool,
}

impl Comparison {
    /// The median seconds of the first and the second command.
    pub fn medians(&self) -> (f64, f64) {
        let median = |mut times: Vec<f64>| {
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        };
        let (first, second) = self.pairs.iter().copied().unzip();
        (median(first), median(second))
    }
}

/// Times two commands in turns. `on_pair` gets the estimate as it improves.
///
/// It fails if the first command does, or if the second's exit code or output differs where the
/// first agrees with itself.
pub fn compare(
    first: &mut Contender,
    second: &mut Contender,
    options: &CompareOptions,
    mut on_pair: impl FnMut(SpeedUp),
) -> Result<Comparison> {
    let start = Instant::now();
    let mut capture = Capture::new()?;
    // This pair warms the caches, and builds whatever the commands build on first use.
    run_pair(first, second, &mut capture, 0)?;
    let mut runs = Vec::new();
    let mut pairs = Vec::new();
    let speed_up = loop {
        let (first_run, second_run) = run_pair(first, second, &mut capture, runs.len())?;
        runs.push((first_run, second_run));
        pairs.push((first_run.seconds, second_run.seconds));
        let is_late = pairs.len() >= LEAST_PAIRS && start.elapsed() >= options.budget;
        // Estimating sorts all pairs, so with thousands it is done only now and then.
        let is_due = pairs.len().is_multiple_of(1 + pairs.len() / 100);
        if (is_late || is_due)
            && let Some(speed_up) = SpeedUp::from_pairs(&pairs)
        {
            on_pair(speed_up);
            if is_late
                || pairs.len() >= PAIRS_BEFORE_STOPPING && speed_up.margin() <= options.precision
            {
                break speed_up;
            }
        }
    };
    let mut same_output = false;
    if options.check_output {
        let check = |what, output: fn(&Run) -> u64| match agreement(&runs, output) {
            Agreement::Differs => Err(disagreement(first, second, what)),
            found => Ok(found == Agreement::Same),
        };
        same_output = check("standard output", |run| run.stdout)?;
        check("standard error", |run| run.stderr)?;
    }
    Ok(Comparison {
        speed_up,
        pairs,
        same_output,
    })
}

fn run_pair(
    first: &mut Contender,
    second: &mut Contender,
    capture: &mut Capture,
    number: usize,
) -> Result<(Run, Run)> {
    // The Thue-Morse sequence says who goes first. It cancels a drift in the machine's speed, and
    // has no period for a disturbance to fall in step with.
    let mut early_run = None;
    if number.count_ones() % 2 == 1 {
        early_run = Some(second.run(capture)?);
    }
    let first_run = first.run(capture)?;
    if !first_run.status.success() {
        return Err(ErrorKind::CommandFailed {
            step: format!("timing {}", first.label),
            status: first_run.status,
            output: capture.last_lines(),
            advice: "the command that is timed must exit with 0".to_owned(),
        }
        .into());
    }
    let second_run = match early_run {
        Some(run) => run,
        None => second.run(capture)?,
    };
    if !second_run.status.success() {
        return Err(disagreement(first, second, "exit code").into());
    }
    Ok((first_run, second_run))
}

#[derive(PartialEq)]
enum Agreement {
    Same,
    /// The first command does not agree with itself.
    Unknown,
    Differs,
}

fn agreement(runs: &[(Run, Run)], output: fn(&Run) -> u64) -> Agreement {
    let expected = output(&runs[0].0);
    if runs.iter().any(|(first, _)| output(first) != expected) {
        Agreement::Unknown
    } else if runs.iter().any(|(_, second)| output(second) != expected) {
        Agreement::Differs
    } else {
        Agreement::Same
    }
}

fn disagreement(first: &Contender, second: &Contender, what: &'static str) -> ErrorKind {
    ErrorKind::Disagreement {
        first: first.label.clone(),
        second: second.label.clone(),
        what,
    }
}
