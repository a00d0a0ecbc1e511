//! Branch records to counts of ranges and branches. With a call stack, the branches are undone
//! one by one, newest first, to find the stack under which each of them ran.

use foldhash::HashMap;
use pgokit_binary::{Binary, Flow};

use super::stacks::{Stack, Stacks, call_before};
use crate::counts::{Accumulate, ByStack, EXTERNAL};

/// How to undo a branch.
#[derive(Clone, Copy)]
enum Undo {
    Call,
    /// With the call that it returned from; 0 if there is none.
    Return(u64),
    Jump,
}

/// A distinct branch, with all that the unwinder would ask the binary about it.
#[derive(Clone, Copy)]
struct Edge {
    from: u64,
    to: u64,
    /// The last address that running on from `to` can reach without a taken branch.
    reach: u64,
    undo: Undo,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct EdgeId(u32);

#[derive(Default)]
pub(super) struct Edges {
    all: Vec<Edge>,
    /// Nothing for a branch with neither end in the binary.
    ids: HashMap<(u64, u64), Option<EdgeId>>,
}

impl Edges {
    #[inline]
    pub(super) fn id(&mut self, binary: &Binary<'_>, from: u64, to: u64) -> Option<EdgeId> {
        *self.ids.entry((from, to)).or_insert_with(|| {
            self.all.push(Edge::new(binary, from, to)?);
            Some(EdgeId(self.all.len() as u32 - 1))
        })
    }

    fn get(&self, id: EdgeId) -> &Edge {
        &self.all[id.0 as usize]
    }
}

impl Edge {
    #[cold]
    fn new(binary: &Binary<'_>, from: u64, to: u64) -> Option<Self> {
        let (source, target) = (binary.instruction(from), binary.instruction(to));
        source.or(target)?;
        let call = target.map_or(Some(EXTERNAL), |_| call_before(binary, to));
        let undo = match (source.map(|source| source.flow), call) {
            (Some(Flow::Call(_)), _) | (None, None) => Undo::Call,
            (Some(Flow::Return) | None, _) => Undo::Return(call.unwrap_or(0)),
            _ => Undo::Jump,
        };
        let leaves = |flow| matches!(flow, Flow::Call(_) | Flow::Return | Flow::Jump(Some(_)));
        let reach = target.map_or(0, |_| {
            let mut ahead = binary.instructions(to..u64::MAX);
            ahead
                .find(|next| leaves(next.flow))
                .map_or(u64::MAX, |last| last.address)
        });
        let address = |end: Option<pgokit_binary::Instruction>| end.map_or(EXTERNAL, |i| i.address);
        Some(Self {
            from: address(source),
            to: address(target),
            reach,
            undo,
        })
    }

    /// Whether the code can have run straight from this branch's target to `end`.
    fn runs_to(&self, end: u64) -> bool {
        (self.to..=self.reach).contains(&end)
    }
}

/// Counts of one kind of sample: those with call stacks, or those without.
#[derive(Default)]
pub(super) struct Unwinder {
    /// By stack, the branch that starts the range and the one that ends it.
    ranges: HashMap<(Stack, EdgeId, EdgeId), u64>,
    branches: HashMap<(Stack, EdgeId), u64>,
    pub(super) samples: u64,
    pub(super) impossible_ranges: u64,
}

impl Unwinder {
    /// Counts `path`, newest branch first. `stack` is the call stack after that branch.
    pub(super) fn add(
        &mut self,
        path: &[EdgeId],
        mut stack: Option<Stack>,
        count: u64,
        edges: &Edges,
        stacks: &mut Stacks,
    ) {
        self.samples.accumulate(count);
        let mut newer: Option<EdgeId> = None;
        for &id in path {
            let edge = edges.get(id);
            if let Some(newer) = newer.replace(id) {
                let end = edges.get(newer).from;
                if edge.runs_to(end) {
                    let key = (stack.unwrap_or_default(), id, newer);
                    self.ranges.entry(key).or_default().accumulate(count);
                } else if (edge.to, end) != (EXTERNAL, EXTERNAL) {
                    // Something is missing from the record, so the stack is unknown from here on.
                    self.impossible_ranges.accumulate(count);
                    stack = None;
                }
            }
            stack = stack.map(|stack| match (edge.undo, stacks.pop(stack)) {
                (Undo::Call, Some((rest, call))) if call == edge.from => rest,
                (Undo::Return(call), _) => stacks.push(stack, call),
                _ => stack,
            });
            if edge.to != EXTERNAL {
                let stack = stack.filter(|_| edge.from != EXTERNAL).unwrap_or_default();
                self.branches
                    .entry((stack, id))
                    .or_default()
                    .accumulate(count);
            }
        }
    }

    pub(super) fn finish(self, edges: &Edges) -> ByStack {
        let mut all = ByStack::new();
        for ((stack, first, last), count) in self.ranges {
            all.entry(stack).or_default().add_range(
                edges.get(first).to,
                edges.get(last).from,
                count,
            );
        }
        for ((stack, id), count) in self.branches {
            let edge = edges.get(id);
            all.entry(stack)
                .or_default()
                .add_branch(edge.from, edge.to, count);
        }
        all
    }
}
