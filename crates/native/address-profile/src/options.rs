//! Which samples to count, and how.

/// Which samples to count, and how.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub(crate) pid: Option<u32>,
    pub(crate) ignore_stacks: bool,
    pub(crate) ignore_probes: bool,
    pub(crate) timer_contexts: bool,
}

impl Options {
    /// All processes, with call stacks if samples have them.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses the samples of this process only.
    #[must_use]
    pub fn pid(mut self, pid: Option<u32>) -> Self {
        self.pid = pid;
        self
    }

    /// Treats binaries as having no pseudo-probes.
    #[must_use]
    pub fn ignore_probes(mut self, ignore: bool) -> Self {
        self.ignore_probes = ignore;
        self
    }

    /// Gives one set of counts even if samples have call stacks.
    #[must_use]
    pub fn ignore_stacks(mut self, ignore: bool) -> Self {
        self.ignore_stacks = ignore;
        self
    }

    /// Shares the estimates from timer samples out among their call stacks. Otherwise those only
    /// show callers and the targets of indirect calls.
    #[must_use]
    pub fn timer_contexts(mut self, keep: bool) -> Self {
        self.timer_contexts = keep;
        self
    }
}
