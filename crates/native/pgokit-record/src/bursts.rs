//! Sampling threads that live for less than the sampling period.
//!
//! Each new thread starts with a full period, so one that ends sooner is never sampled, and every
//! thread loses half a sample on average. While many threads end, a second event takes over. It has
//! a period of 100 µs, and is switched on for a window at a random place in each cycle:
//!
//! ```text
//! window / cycle = burst period / steady period
//! ```
//!
//! So a second of running gives as many samples either way, whatever the threads' lifetimes. Both
//! events write all along, and their samples are chosen by time stamp, since switching an event
//! in every thread is neither instant nor atomic.

use std::collections::VecDeque;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::{process, sys};

pub(crate) const PERIOD: Duration = Duration::from_micros(100);
/// A thread that ends within a window loses half a sample of it, so it must not be short.
const MIN_WINDOW: Duration = Duration::from_millis(2);
/// The event stays on for this long after the window, for traces to start from. Within the window
/// they would take time from the samples.
const TAIL: Duration = Duration::from_micros(600);

/// Whether the steady period is long enough for bursts to be better, and the kernel will not
/// throttle them.
pub(crate) fn is_useful(steady_period: Duration) -> bool {
    let rate = (Duration::from_secs(1).as_nanos() / PERIOD.as_nanos()) as i64;
    steady_period >= 3 * PERIOD && process::max_sample_rate().is_none_or(|limit| limit >= rate)
}

/// Which samples count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Counted {
    #[default]
    Steady,
    Burst,
    Neither,
}

/// Which samples count from each time on.
#[derive(Default)]
pub(crate) struct Schedule(Mutex<VecDeque<(Duration, Counted)>>);

impl Schedule {
    fn lock(&self) -> MutexGuard<'_, VecDeque<(Duration, Counted)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn at(&self, time: Duration) -> Counted {
        let changes = self.lock();
        let past = changes.partition_point(|change| change.0 <= time);
        past.checked_sub(1)
            .map_or(Counted::Steady, |last| changes[last].1)
    }

    /// Drops what only concerns times before this one.
    pub(crate) fn forget_before(&self, time: Duration) {
        let mut changes = self.lock();
        while changes.get(1).is_some_and(|change| change.0 <= time) {
            changes.pop_front();
        }
    }
}

/// Tells whether threads end often enough for the steady event to miss much.
#[derive(Default)]
pub(crate) struct Churn {
    /// Both decay with time.
    exits: f64,
    samples: f64,
    is_high: bool,
}

impl Churn {
    /// Takes what happened in the last `elapsed`, and says whether bursts are wanted if that has
    /// changed.
    pub(crate) fn update(
        &mut self,
        elapsed: Duration,
        exits: u32,
        steady_samples: u32,
    ) -> Option<bool> {
        /// Long enough to bridge the pauses between batches of work.
        const MEMORY_SECONDS: f64 = 3.0;
        /// A script that starts a program ends a few processes, which is no reason.
        const MIN_EXITS: f64 = 4.0;
        const TOLERATED_LOSS: f64 = 0.02;
        let decay = (-elapsed.as_secs_f64() / MEMORY_SECONDS).exp();
        self.exits = self.exits * decay + f64::from(exits);
        self.samples = self.samples * decay + f64::from(steady_samples);
        let is_high = self.exits >= MIN_EXITS && self.exits / 2.0 > TOLERATED_LOSS * self.samples;
        let was_high = std::mem::replace(&mut self.is_high, is_high);
        (is_high != was_high).then_some(is_high)
    }
}

/// Switches `events` on and off while the last message of `wishes` is true, until it is closed.
pub(crate) fn run(
    events: &[File],
    steady_period: Duration,
    schedule: &Schedule,
    wishes: &Receiver<bool>,
) -> Option<()> {
    sys::wake_promptly();
    let random = RandomState::new();
    let mut window = MIN_WINDOW;
    loop {
        while !wishes.recv().ok()? {}
        let mut is_wanted = true;
        let mut cycle_start = sys::now();
        schedule.lock().push_back((cycle_start, Counted::Neither));
        while is_wanted {
            let cycle = window.mul_f64(steady_period.div_duration_f64(PERIOD));
            let place = random.hash_one(cycle_start) as f64 / u64::MAX as f64;
            wait_until(
                cycle_start + (cycle - window).mul_f64(place),
                wishes,
                &mut is_wanted,
            )?;
            let switching = burst(events, window, schedule);
            cycle_start += cycle;
            wait_until(cycle_start, wishes, &mut is_wanted)?;
            // After a stop of the whole job, the missed cycles are not made up for.
            cycle_start = cycle_start.max(sys::now().saturating_sub(cycle));
            // Switching interrupts a processor for each thread. With many threads, longer cycles
            // keep the cost of that the same.
            window = MIN_WINDOW.max((window + 2 * switching) / 2);
        }
        schedule.lock().push_back((sys::now(), Counted::Steady));
    }
}

/// Gives how long switching took.
fn burst(events: &[File], window: Duration, schedule: &Schedule) -> Duration {
    let before = sys::thread_time();
    for event in events {
        sys::enable(event);
    }
    let start = sys::now();
    schedule
        .lock()
        .extend([(start, Counted::Burst), (start + window, Counted::Neither)]);
    std::thread::sleep(window + TAIL);
    for event in events {
        sys::disable(event);
    }
    sys::thread_time() - before
}

fn wait_until(time: Duration, wishes: &Receiver<bool>, is_wanted: &mut bool) -> Option<()> {
    loop {
        match wishes.recv_timeout(time.saturating_sub(sys::now())) {
            Ok(wish) => *is_wanted = wish,
            Err(RecvTimeoutError::Timeout) => return Some(()),
            Err(RecvTimeoutError::Disconnected) => return None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bursts_follow_the_rate_of_exits() {
        let round = Duration::from_millis(50);
        let mut churn = Churn::default();
        assert_eq!(
            churn.update(round, 2, 12),
            None,
            "a script that starts a program"
        );
        assert_eq!(
            churn.update(round, 25, 1),
            Some(true),
            "a thread for each request"
        );
        assert_eq!(
            churn.update(Duration::from_secs(1), 0, 250),
            None,
            "a pause between batches"
        );
        assert_eq!(
            churn.update(Duration::from_secs(10), 0, 2500),
            Some(false),
            "one long thread"
        );
    }
}
