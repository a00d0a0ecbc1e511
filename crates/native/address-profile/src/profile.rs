//! The finished counts of one binary.

use foldhash::HashMap;
use pgokit_binary::Binary;

use crate::Usage;
use crate::counts::{AddressCounts, Pairs};
use crate::stacks::{ByStack, Stack, Stacks};

/// How often each stretch of a binary's code ran and each of its branches was taken, by calling
/// context if the samples had call stacks; for timer samples, only
/// [on request](crate::Options::timer_contexts). All addresses are link-time addresses.
///
/// A context is the addresses of the calls that lead to a function, outermost first, back to the
/// last call from outside the binary.
///
/// From timer samples the counts are estimates, in which 1 stands for 250 ns on each plain
/// instruction. The ranges are then basic blocks, and the branches are calls, tail calls and the
/// indirect jumps that traces saw. Entries that no known call explains, and with contexts all entries,
/// are calls from [`EXTERNAL`](crate::EXTERNAL). [`edges`](Self::edges) has the other jumps.
pub struct AddressProfile<'a> {
    pub(crate) binary: Binary<'a>,
    pub(crate) usage: Usage,
    pub(crate) stacks: Stacks,
    pub(crate) by_stack: ByStack,
    pub(crate) has_stacks: bool,
    pub(crate) has_contexts: bool,
    pub(crate) ticks: HashMap<(Stack, u64), u64>,
    pub(crate) edges: Pairs,
}

/// The timer samples at one address under one context.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Tick {
    /// The context.
    pub calls: Vec<u64>,
    /// The instruction that was about to run.
    pub address: u64,
    /// How many samples.
    pub count: u64,
}

impl<'a> AddressProfile<'a> {
    /// The binary.
    pub fn binary(&self) -> &Binary<'a> {
        &self.binary
    }

    /// The binary, for look-ups.
    pub fn binary_mut(&mut self) -> &mut Binary<'a> {
        &mut self.binary
    }

    /// What became of the recording's samples.
    pub fn usage(&self) -> &Usage {
        &self.usage
    }

    /// Whether the samples had call stacks.
    pub fn has_stacks(&self) -> bool {
        self.has_stacks
    }

    /// Whether the counts are by calling context. If not, the only context is the empty one.
    pub fn has_contexts(&self) -> bool {
        self.has_contexts
    }

    /// The counts of each context. One may come more than once.
    pub fn contexts(&self) -> impl Iterator<Item = (Vec<u64>, &AddressCounts)> {
        self.by_stack
            .iter()
            .map(|(&stack, counts)| (self.stacks.calls(stack), counts))
    }

    /// The binary, and what [`contexts`](Self::contexts) gives, by value.
    pub fn into_contexts(self) -> (Binary<'a>, impl Iterator<Item = (Vec<u64>, AddressCounts)>) {
        let stacks = self.stacks;
        let contexts = self.by_stack.into_iter();
        (
            self.binary,
            contexts.map(move |(stack, counts)| (stacks.calls(stack), counts)),
        )
    }

    /// The counts of all contexts together, sorted.
    pub fn total(&self) -> AddressCounts {
        let mut total = AddressCounts::default();
        for counts in self.by_stack.values() {
            total.absorb(counts.clone());
        }
        total.compact();
        total
    }

    /// From timer samples: the estimated edges between the basic blocks of each function, taken or
    /// falling through, as the last instruction of one block and the first of the next. Sorted.
    pub fn edges(&self) -> &Pairs {
        &self.edges
    }

    /// The timer samples as they were taken, sorted.
    pub fn ticks(&self) -> Vec<Tick> {
        let tick = |(&(stack, address), &count)| Tick {
            calls: self.stacks.calls(stack),
            address,
            count,
        };
        let mut ticks: Vec<Tick> = self.ticks.iter().map(tick).collect();
        ticks.sort_unstable();
        ticks
    }
}

impl std::fmt::Debug for AddressProfile<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("AddressProfile")
            .field("usage", &self.usage)
            .finish_non_exhaustive()
    }
}
