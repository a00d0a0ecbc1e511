//! What to record, and how much it may cost.

use std::time::Duration;

/// Samples a second at the default overhead. It is a prime, so that sampling does not fall into
/// step with periodic work.
const DEFAULT_FREQUENCY: f64 = 251.0;
/// Beyond this, interrupts take much of the time that they measure.
const MAX_FREQUENCY: f64 = 10_000.0;
const DEFAULT_OVERHEAD: f64 = 2.0;
/// The part of the overhead that goes to making traces. Timer interrupts take most of the rest, and
/// the program loses a little more in refilling the caches that a trace used.
const TRACES_PART: f64 = 0.45;
/// How often a busy processor may start a trace, for each second and per cent of overhead.
const TRACE_CHANCES: f64 = 16.0;

/// What to record, and how much it may cost.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    frequency: Option<u32>,
    overhead: f64,
    pub(crate) stacks: bool,
    pub(crate) branch_records: bool,
    pub(crate) traces: bool,
    pub(crate) duration: Option<Duration>,
    pub(crate) stands_in: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            frequency: None,
            overhead: DEFAULT_OVERHEAD,
            stacks: false,
            branch_records: true,
            traces: true,
            duration: None,
            stands_in: false,
        }
    }
}

impl Options {
    /// Branch records or else the timer with traces, for 2% of the program's time.
    pub fn new() -> Self {
        Self::default()
    }

    /// By how many per cent, roughly, recording may slow the program down: from 0.1 to 1,000. Samples
    /// and traces grow in proportion.
    #[must_use]
    pub fn overhead(mut self, percent: f64) -> Self {
        if !percent.is_nan() {
            self.overhead = percent.clamp(0.1, 1000.0);
        }
        self
    }

    /// Samples for each second that a thread runs, in place of what the overhead allows.
    #[must_use]
    pub fn frequency(mut self, hertz: u32) -> Self {
        self.frequency = Some(hertz.max(1));
        self
    }

    /// Whether to follow frame pointers for a call stack.
    #[must_use]
    pub fn stacks(mut self, stacks: bool) -> Self {
        self.stacks = stacks;
        self
    }

    /// Whether to use the processor's branch records, if it has them.
    #[must_use]
    pub fn branch_records(mut self, branch_records: bool) -> Self {
        self.branch_records = branch_records;
        self
    }

    /// Whether to add software traces to timer samples.
    #[must_use]
    pub fn traces(mut self, traces: bool) -> Self {
        self.traces = traces;
        self
    }

    /// Stops recording after this time. A program that the session started is still waited for.
    #[must_use]
    pub fn duration(mut self, duration: Duration) -> Self {
        self.duration = Some(duration);
        self
    }

    /// For a command that wraps the program: the session takes over this process's signals until
    /// its outcome is dropped. Those that are sent to this process alone are passed on, and the
    /// program starts with the dispositions, mask and closed streams that this process started
    /// with. With a process id, `SIGINT`, `SIGQUIT`, `SIGTERM` and `SIGHUP` end the recording.
    #[must_use]
    pub fn stand_in(mut self, stands_in: bool) -> Self {
        self.stands_in = stands_in;
        self
    }

    /// These options, with no more samples than the kernel allows unless a frequency was asked for.
    pub(crate) fn within_limit(self, limit: Option<i64>) -> Self {
        match limit.map(u32::try_from) {
            Some(Ok(limit)) if self.frequency.is_none() => {
                self.frequency(self.sampling_rate().min(limit))
            }
            _ => self,
        }
    }

    /// Samples for each second that a thread runs.
    pub(crate) fn sampling_rate(&self) -> u32 {
        let affordable = DEFAULT_FREQUENCY * self.overhead / DEFAULT_OVERHEAD;
        self.frequency
            .unwrap_or(affordable.min(MAX_FREQUENCY) as u32 | 1)
    }

    pub(crate) fn can_trace(&self) -> bool {
        self.traces && cfg!(target_arch = "x86_64")
    }

    pub(crate) fn period(&self) -> Duration {
        (Duration::from_secs(1) / self.sampling_rate()).max(Duration::from_nanos(1))
    }

    /// The share of a busy processor's time that traces may take.
    pub(crate) fn trace_share(&self) -> f64 {
        TRACES_PART * self.overhead / 100.0
    }

    /// How many instructions a trace follows. The first thousands cost most, since the pages that
    /// they touch must be fetched. But a reader gets no more than its fair share of a processor, so
    /// past an overhead of 100% traces can become more frequent only by becoming shorter.
    pub(crate) fn trace_length(&self) -> usize {
        const FULL_LENGTH: f64 = 12_000.0;
        (FULL_LENGTH * (100.0 / self.overhead).min(1.0).powi(2)) as usize
    }

    /// After how many samples a processor's reader wakes, and may start a trace.
    pub(crate) fn samples_per_wakeup(&self) -> u32 {
        let samples = f64::from(self.sampling_rate()) / (TRACE_CHANCES * self.overhead);
        (samples.round() as u32).max(1)
    }
}
