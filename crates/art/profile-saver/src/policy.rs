//! When to save.

use std::time::Duration;

/// What decides the wait between two rounds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pacing {
    /// A timer. A round that saves nothing makes the period half as long again, and a save resets it.
    Timer {
        /// The most that is added at random to each wait, so that processes do not write together.
        jitter: Duration,
    },
    /// The JIT's notifications. Without any, the wait doubles.
    Notifications {
        /// More than this many start a round once the period has passed.
        wake_after: u64,
        /// More than this many are a hot spike, and start a round at nine tenths of the period.
        spike_after: u64,
    },
}

/// The saver's schedule and thresholds: ART's `ProfileSaverOptions`. Start from a preset.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub(crate) startup_delay: Duration,
    pub(crate) period: Duration,
    pub(crate) max_period: Duration,
    pub(crate) pacing: Pacing,
    pub(crate) first_save_delay: Option<Duration>,
    pub(crate) min_new_methods: usize,
    pub(crate) min_new_classes: usize,
    /// Whether each round reads the file to see what is new. If not, the last save is the measure.
    pub(crate) reloads_file: bool,
    /// Whether methods are flagged as start-up or post-start-up. If not, only compiled ones count.
    pub(crate) records_phases: bool,
    pub(crate) hot_startup_samples: u32,
    pub(crate) saves_on_stop: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self::current()
    }
}

impl Policy {
    /// The policy of March 2016, which Android 7 grew from.
    pub fn of_2016() -> Self {
        Self {
            startup_delay: Duration::from_secs(2),
            period: Duration::from_secs(20),
            max_period: Duration::from_secs(300),
            pacing: Pacing::Timer {
                jitter: Duration::from_secs(30),
            },
            reloads_file: false,
            records_phases: false,
            saves_on_stop: false,
            ..Self::current()
        }
    }

    /// The policy of Android 14.
    pub fn current() -> Self {
        Self {
            startup_delay: Duration::from_secs(5),
            period: Duration::from_secs(40),
            max_period: Duration::from_secs(640),
            pacing: Pacing::Notifications {
                wake_after: 10,
                spike_after: 50,
            },
            first_save_delay: None,
            min_new_methods: 10,
            min_new_classes: 10,
            reloads_file: true,
            records_phases: true,
            hot_startup_samples: 1,
            saves_on_stop: true,
        }
    }

    /// How long start-up lasts, unless it is declared complete.
    #[must_use]
    pub fn startup_delay(self, startup_delay: Duration) -> Self {
        Self {
            startup_delay,
            ..self
        }
    }

    /// The longest that backing off makes the wait.
    #[must_use]
    pub fn max_period(self, max_period: Duration) -> Self {
        Self { max_period, ..self }
    }

    /// What shortens and lengthens the wait.
    #[must_use]
    pub fn pacing(self, pacing: Pacing) -> Self {
        Self { pacing, ..self }
    }

    /// Brings the first round forward to this long after the start, if no tracked file and no
    /// reference profile has data yet.
    #[must_use]
    pub fn first_save_delay(self, first_save_delay: Option<Duration>) -> Self {
        Self {
            first_save_delay,
            ..self
        }
    }

    /// How many new hot methods are worth a write.
    #[must_use]
    pub fn min_new_methods(self, min_new_methods: usize) -> Self {
        Self {
            min_new_methods,
            ..self
        }
    }

    /// How many new classes are worth a write.
    #[must_use]
    pub fn min_new_classes(self, min_new_classes: usize) -> Self {
        Self {
            min_new_classes,
            ..self
        }
    }

    /// The samples that make a start-up method hot. Android uses 256 on devices with little memory.
    #[must_use]
    pub fn hot_startup_samples(self, hot_startup_samples: u32) -> Self {
        Self {
            hot_startup_samples,
            ..self
        }
    }

    /// Whether stopping saves whatever is new, however little.
    #[must_use]
    pub fn saves_on_stop(self, saves_on_stop: bool) -> Self {
        Self {
            saves_on_stop,
            ..self
        }
    }

    /// Sets the usual wait between rounds, and scales every other delay with it.
    #[must_use]
    pub fn with_period(mut self, period: Duration) -> Self {
        let old = self.period.as_nanos().max(1);
        let scale = |delay: Duration| {
            let nanos = delay.as_nanos().saturating_mul(period.as_nanos()) / old;
            Duration::from_nanos(nanos.try_into().unwrap_or(u64::MAX))
        };
        if let Pacing::Timer { jitter } = &mut self.pacing {
            *jitter = scale(*jitter);
        }
        Self {
            startup_delay: scale(self.startup_delay),
            period,
            max_period: scale(self.max_period),
            first_save_delay: self.first_save_delay.map(scale),
            ..self
        }
    }
}
