//! Timer samples as they were taken.

use foldhash::HashMap;

use super::traces::Traces;
use crate::counts::Accumulate;
use crate::stacks::Stack;

/// Timer samples, by call stack and address.
#[derive(Default)]
pub(crate) struct Ticks {
    pub(crate) counts: HashMap<(Stack, u64), u64>,
    pub(crate) has_stacks: bool,
    pub(crate) traces: Traces,
    pub(crate) samples: u64,
}

impl Ticks {
    pub(crate) fn add(&mut self, address: u64, stack: Option<Stack>, count: u64) {
        self.counts
            .entry((stack.unwrap_or_default(), address))
            .or_default()
            .accumulate(count);
        self.has_stacks |= stack.is_some_and(|stack| stack != Stack::EMPTY);
        self.samples.accumulate(count);
    }
}
