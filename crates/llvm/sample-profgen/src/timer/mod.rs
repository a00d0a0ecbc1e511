//! Execution counts from timer samples, which measure time.
//!
//! Each block's samples are divided by what its instructions should cost. Those figures are
//! noisy, so each function then gets the consistent flow that explains them best, and callers
//! and callees correct each other. Where software traces saw a branch, they decide how it goes.

mod contexts;
mod function;
mod graph;
mod network;
mod program;
mod solver;
mod traces;

use std::collections::BTreeMap;

use foldhash::HashMap;
use pgokit_binary::Binary;

use crate::collect::stacks::{Stack, Stacks};
use crate::counts::{Accumulate, ByStack, Tally};
use program::Program;

/// Timer samples, by call stack and address.
#[derive(Default)]
pub(crate) struct Ticks {
    counts: HashMap<(Stack, u64), u64>,
    has_stacks: bool,
    pub(crate) traces: traces::Traces,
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

    pub(crate) fn has_stacks(&self) -> bool {
        self.has_stacks
    }
}

pub(crate) fn estimate(binary: &mut Binary<'_>, ticks: &Ticks, stacks: &Stacks) -> ByStack {
    let mut samples = BTreeMap::<u64, u64>::new();
    for (&(_, address), &count) in &ticks.counts {
        samples.entry(address).or_default().accumulate(count);
    }
    let mut program = Program::estimate(binary, samples, &ticks.traces);
    if ticks.has_stacks {
        return contexts::spread(&mut program, binary, ticks, stacks);
    }
    let mut tally = Tally::default();
    for (block, count) in program.functions.values().flat_map(|model| model.counts()) {
        program.add_block(&mut tally, block, count);
    }
    ByStack::from([(Stack::EMPTY, tally)])
}
