//! Call stacks as nodes of a trie, so that a push or a pop is one step.

use std::collections::BTreeMap;

use foldhash::HashMap;
use pgokit_binary::Binary;

use crate::code::call_before;
use crate::counts::{AddressCounts, EXTERNAL};
use crate::id::Id;

/// The calls that lead to a function, without the place in that function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Stack(Id);

impl Stack {
    pub(crate) const EMPTY: Self = Self(Id::of(0));

    /// A number for each stack, and 0 for none.
    #[inline]
    pub(crate) fn number(stack: Option<Self>) -> u32 {
        stack.map_or(0, |stack| stack.0.index() as u32 + 1)
    }
}

impl Default for Stack {
    fn default() -> Self {
        Self::EMPTY
    }
}

pub(crate) type ByStack = BTreeMap<Stack, AddressCounts>;

pub(crate) struct Stacks {
    /// The rest of each stack, and its innermost call.
    nodes: Vec<(Stack, u64)>,
    children: HashMap<(Stack, u64), Stack>,
    /// For each return address: [`EXTERNAL`], the call before it, or nothing if there is none.
    calls: HashMap<u64, Option<u64>>,
    /// The last stack that was read, outermost call first. Most of it is usually in the next.
    previous: Vec<Stack>,
    scratch: Vec<u64>,
}

impl Stacks {
    pub(crate) fn new() -> Self {
        Self {
            nodes: vec![(Stack::EMPTY, u64::MAX)],
            children: HashMap::default(),
            calls: HashMap::default(),
            previous: Vec::new(),
            scratch: Vec::new(),
        }
    }

    pub(crate) fn push(&mut self, stack: Stack, call: u64) -> Stack {
        *self.children.entry((stack, call)).or_insert_with(|| {
            self.nodes.push((stack, call));
            Stack(Id::of(self.nodes.len() - 1))
        })
    }

    /// The stack without its innermost call, and that call.
    pub(crate) fn pop(&self, stack: Stack) -> Option<(Stack, u64)> {
        (stack != Stack::EMPTY).then(|| self.nodes[stack.0.index()])
    }

    /// The calls after the last one from outside the binary, outermost first.
    pub(crate) fn calls(&self, stack: Stack) -> Vec<u64> {
        let steps = std::iter::successors(self.pop(stack), |&(rest, _)| self.pop(rest));
        let mut calls: Vec<u64> = steps
            .map(|step| step.1)
            .take_while(|&c| c != EXTERNAL)
            .collect();
        calls.reverse();
        calls
    }

    /// Reads the return addresses above `leaf`, innermost first, up to one that follows no call.
    pub(crate) fn read(
        &mut self,
        binary: &Binary<'_>,
        leaf: u64,
        returns: impl Iterator<Item = u64>,
    ) -> Stack {
        self.scratch.clear();
        for address in returns {
            let call = self.calls.entry(address).or_insert_with(|| {
                binary
                    .instruction(address)
                    .map_or(Some(EXTERNAL), |_| call_before(binary, address))
            });
            match *call {
                None => break,
                Some(EXTERNAL) if *self.scratch.last().unwrap_or(&leaf) == EXTERNAL => {}
                Some(call) => self.scratch.push(call),
            }
        }
        self.scratch.pop_if(|call| *call == EXTERNAL);
        let shared = (self.previous.iter().zip(self.scratch.iter().rev()))
            .take_while(|(node, call)| self.nodes[node.0.index()].1 == **call)
            .count();
        self.previous.truncate(shared);
        let mut stack = self.previous.last().copied().unwrap_or_default();
        for index in (0..self.scratch.len() - shared).rev() {
            stack = self.push(stack, self.scratch[index]);
            self.previous.push(stack);
        }
        stack
    }
}
