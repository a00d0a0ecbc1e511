//! The cooling schedule of an annealing.

use pgokit_parallel::Progress;

const STAGES: u64 = 200;

/// Which of the search's two annealings this is.
#[derive(Clone, Copy)]
pub(super) enum Phase {
    Partition,
    Refine,
}

pub(super) struct Schedule<'p> {
    /// How long it may run, in links visited. Counting these and not time makes it repeatable.
    pub(super) steps: u64,
    pub(super) phase: Phase,
    pub(super) progress: &'p Progress,
}

/// A stretch of annealing at one temperature.
pub(super) struct Stage {
    pub(super) temperature: f64,
    /// The count of steps at which it ends.
    pub(super) until: u64,
    /// Whether it is in the last tenth.
    pub(super) is_late: bool,
}

impl Schedule<'_> {
    /// Cools by equal factors, and ends with stages that accept only gains.
    pub(super) fn stages(&self, hottest: f64, coldest: f64) -> impl Iterator<Item = Stage> {
        (1..=STAGES).map(move |stage| {
            self.progress
                .report(self.phase as u64 * STAGES + stage, Some(2 * STAGES));
            let done = stage as f64 / STAGES as f64;
            let temperature = if done < 0.99 {
                hottest * (coldest / hottest).powf(done)
            } else {
                0.0
            };
            Stage {
                temperature,
                until: self.steps / STAGES * stage,
                is_late: done > 0.9,
            }
        })
    }
}
