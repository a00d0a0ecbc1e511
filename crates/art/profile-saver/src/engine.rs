//! The saver's decisions, apart from any thread: ART's `ProfileSaver::Run`.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use crate::clock::Clock;
use crate::error::Error;
use crate::handle::Handle;
use crate::notice::Notice;
use crate::policy::{Pacing, Policy};
use crate::recorder::{Recorder, Runtime};
use crate::statistics::Statistics;
use crate::store::{FileStore, Store};
use crate::tracked::Tracked;

/// How long the last save waits for another process's lock. Earlier ones just try again later.
const LAST_SAVE_TIMEOUT: Duration = Duration::from_secs(10);

/// A saver that has not been given a thread. [`spawn`](Self::spawn) does that; or call
/// [`poll`](Self::poll) from a loop of your own.
pub struct Engine {
    policy: Policy,
    runtime: Box<dyn Runtime>,
    clock: Box<dyn Clock>,
    store: Box<dyn Store>,
    random: Box<dyn FnMut() -> f64 + Send>,
    handle: Handle,
    files: Vec<Tracked>,
    starting_up: bool,
    asleep_since: Duration,
    /// The period, after backing off.
    period: Duration,
    /// How long the present wait lasts if nothing cuts it short.
    wait: Duration,
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine")
            .field("policy", &self.policy)
            .finish_non_exhaustive()
    }
}

/// Why a round is run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    /// Its time has come. Only files with enough new data are saved.
    Scheduled,
    /// The saver stops. Whatever is new is saved.
    Stop,
}

/// What a round did, over all files.
#[derive(Default)]
struct Round {
    wrote: bool,
    failure: Option<Error>,
}

impl Engine {
    /// A saver on the real clock and file system. Start-up is counted from now.
    pub fn new(policy: Policy, runtime: impl Runtime + 'static) -> Self {
        Self {
            runtime: Box::new(runtime),
            clock: Box::new(Instant::now()),
            store: Box::new(FileStore),
            random: Box::new(|| RandomState::new().hash_one(()) as f64 / u64::MAX as f64),
            handle: Handle::new(policy.pacing),
            files: Vec::new(),
            starting_up: true,
            asleep_since: Duration::ZERO,
            period: policy.period,
            wait: policy.startup_delay,
            policy,
        }
    }

    /// Uses another clock. Start-up is counted from its present time.
    pub fn with_clock(self, clock: impl Clock + 'static) -> Self {
        Self {
            asleep_since: clock.now(),
            clock: Box::new(clock),
            ..self
        }
    }

    /// Uses another file system.
    pub fn with_store(self, store: impl Store + 'static) -> Self {
        Self {
            store: Box::new(store),
            ..self
        }
    }

    /// Uses another source of numbers from 0 to 1 for the jitter.
    pub fn with_random(self, random: impl FnMut() -> f64 + Send + 'static) -> Self {
        Self {
            random: Box::new(random),
            ..self
        }
    }

    /// The runtime's side of this saver.
    pub fn handle(&self) -> &Handle {
        &self.handle
    }

    /// Does the work that is due, if any, and returns how long until there is more. A call on the
    /// [`Handle`] may make that sooner.
    pub fn poll(&mut self) -> Duration {
        if self.time_left().is_zero() {
            self.work(|engine| {
                if engine.starting_up {
                    engine.end_startup()
                } else {
                    engine.scheduled_round()
                }
            });
        }
        self.time_left()
    }

    /// Saves one last time if the policy says so, and returns the statistics.
    ///
    /// # Errors
    /// Fails if that save does. The [`Handle`] still has the statistics then.
    pub fn stop(mut self) -> Result<Statistics, Error> {
        let failure = self.work(|engine| {
            if !engine.policy.saves_on_stop {
                return None;
            }
            if engine.starting_up {
                engine.end_startup();
            }
            engine.round(Occasion::Stop).failure
        });
        match failure {
            Some(error) => Err(error),
            None => Ok(self.handle.statistics()),
        }
    }

    fn time_left(&self) -> Duration {
        let state = self.handle.state();
        let cut_to = match self.policy.pacing {
            _ if self.starting_up => state.startup_completed.then_some(Duration::ZERO),
            Pacing::Notifications { spike_after, .. } if state.notifications > spike_after => {
                Some(self.policy.period / 10 * 9)
            }
            Pacing::Notifications { wake_after, .. } if state.notifications > wake_after => {
                Some(self.policy.period)
            }
            _ => None,
        };
        drop(state);
        let slept = self.clock.now().saturating_sub(self.asleep_since);
        self.wait
            .min(cut_to.unwrap_or(Duration::MAX))
            .saturating_sub(slept)
    }

    /// Ends a wait, runs `job` on the files tracked by now, and accounts for the time of both.
    fn work<T>(&mut self, job: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.clock.now();
        let mut state = self.handle.state();
        state.statistics.sleep += start.saturating_sub(self.asleep_since);
        for (at, file) in state.files.iter().enumerate() {
            match self.files.get_mut(at) {
                Some(tracked) => tracked.file.clone_from(file),
                None => self.files.push(Tracked::new(file.clone())),
            }
        }
        drop(state);
        let result = job(self);
        self.asleep_since = self.clock.now();
        self.handle.state().statistics.work += self.asleep_since.saturating_sub(start);
        result
    }

    fn end_startup(&mut self) {
        self.starting_up = false;
        self.runtime.startup(&mut Recorder {
            files: &mut self.files,
            policy: &self.policy,
        });
        self.note_cache_size();
        if let Some(delay) = self.policy.first_save_delay
            && self
                .files
                .iter()
                .all(|file| file.is_fresh(&mut *self.store))
        {
            let startup_time = self.clock.now().saturating_sub(self.asleep_since);
            self.wait = delay.saturating_sub(startup_time);
        } else {
            self.wait = self.next_wait();
        }
    }

    fn scheduled_round(&mut self) {
        let mut state = self.handle.state();
        let notified = std::mem::take(&mut state.notifications) > 0;
        state.statistics.wake_ups += 1;
        drop(state);
        let round = self.round(Occasion::Scheduled);
        let max_period = self.policy.max_period;
        self.period = match self.policy.pacing {
            _ if round.failure.is_some() => self.policy.period,
            Pacing::Timer { .. } if !round.wrote => {
                self.period.saturating_add(self.period / 2).min(max_period)
            }
            Pacing::Notifications { .. } if !notified => {
                self.period.saturating_mul(2).min(max_period)
            }
            _ => self.policy.period,
        };
        self.wait = self.next_wait();
    }

    fn next_wait(&mut self) -> Duration {
        let Pacing::Timer { jitter } = self.policy.pacing else {
            return self.period;
        };
        let extra = Duration::try_from_secs_f64(jitter.as_secs_f64() * (self.random)());
        self.period
            .saturating_add(extra.unwrap_or_default().min(jitter))
    }

    fn round(&mut self, occasion: Occasion) -> Round {
        let mut round = Round::default();
        for at in 0..self.files.len() {
            self.runtime.compiled_methods(&mut Recorder {
                files: &mut self.files[at..=at],
                policy: &self.policy,
            });
            self.note_cache_size();
            let saved = self.save_if_due(at, occasion);
            let statistics = &mut self.handle.state().statistics;
            statistics.code_cache_queries += 1;
            match saved {
                Ok(sizes) if sizes.is_empty() => statistics.skipped_writes += 1,
                Ok(sizes) => {
                    statistics.writes += sizes.len() as u64;
                    statistics.bytes_written += sizes.iter().sum::<u64>();
                    round.wrote = true;
                }
                Err(error) => {
                    statistics.failed_writes += 1;
                    round.failure.get_or_insert(error);
                }
            }
        }
        round
    }

    /// Returns the size of each file that was written for the tracked file at position `at`.
    fn save_if_due(&mut self, at: usize, occasion: Occasion) -> Result<Vec<u64>, Error> {
        let tracked = &mut self.files[at];
        let timeout = match occasion {
            Occasion::Stop => LAST_SAVE_TIMEOUT,
            Occasion::Scheduled if tracked.has_enough(&self.policy, &mut *self.store) => {
                Duration::ZERO
            }
            Occasion::Scheduled => return Ok(Vec::new()),
        };
        let path = tracked.file.path.clone();
        let mut notify = |notice: Notice<'_>| self.runtime.notice(&path, notice);
        tracked
            .save(&mut *self.store, timeout, &mut notify)
            .map_err(|error| error.in_file(&path))
            .inspect_err(|error| notify(Notice::WriteFailed(error)))
    }

    fn note_cache_size(&self) {
        let cached = self.files.iter().map(Tracked::cached_entries).sum();
        let most = &mut self.handle.state().statistics.max_entries_cached;
        *most = (*most).max(cached);
    }
}
