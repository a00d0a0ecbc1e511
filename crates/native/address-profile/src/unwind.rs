//! Branch records to counts of ranges and branches. With a call stack, the branches are undone
//! one by one, newest first, to find the stack under which each of them ran. The counts must agree
//! with llvm-profgen's `VirtualUnwinder::unwind` and `computeCounterFromLBR`.

use foldhash::HashMap;
use pgokit_binary::{Binary, Flow};
use pgokit_perf::Branch;

use crate::code::{call_before, is_misaligned};
use crate::counts::{Accumulate, EXTERNAL};
use crate::stacks::{ByStack, Stack, Stacks};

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
pub(crate) struct EdgeId(u32);

#[derive(Default)]
pub(crate) struct Edges {
    all: Vec<Edge>,
    /// Nothing for a branch with neither end in the binary.
    ids: HashMap<Branch, Option<EdgeId>>,
}

impl Edges {
    #[inline]
    pub(crate) fn id(&mut self, binary: &Binary<'_>, branch: Branch) -> Option<EdgeId> {
        *self.ids.entry(branch).or_insert_with(|| {
            self.all.push(Edge::new(binary, branch.from, branch.to)?);
            Some(EdgeId(self.all.len() as u32 - 1))
        })
    }

    /// How many distinct branches touch the binary's code, and how many of those have an end in
    /// the middle of an instruction.
    pub(crate) fn alignment(&self, binary: &Binary<'_>) -> (u64, u64) {
        let mut all = 0;
        let mut misaligned = 0;
        for (branch, id) in &self.ids {
            let is_wrong = is_misaligned(binary, branch.from) || is_misaligned(binary, branch.to);
            all += u64::from(is_wrong || id.is_some());
            misaligned += u64::from(is_wrong);
        }
        (all, misaligned)
    }

    fn get(&self, id: EdgeId) -> &Edge {
        &self.all[id.0 as usize]
    }
}

impl Edge {
    #[cold]
    fn new(binary: &Binary<'_>, from: u64, to: u64) -> Option<Self> {
        let source = binary.instruction(from);
        let target = binary.instruction(to);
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

    /// Whether a branch must be missing from the records, if the next one is at `end`.
    fn leaves_gap(&self, end: u64) -> bool {
        !self.runs_to(end) && (self.to, end) != (EXTERNAL, EXTERNAL)
    }
}

/// A branch as met in unwinding: under one stack, and before one newer branch.
struct Step {
    edge: EdgeId,
    newer: Option<EdgeId>,
    /// The stack after the branch, which the range that follows it ran under; `None` once a gap
    /// in the records has made it unknown.
    after: Option<Stack>,
    before: Option<Stack>,
}

/// The part of a [`Step`] that every sample touches.
struct Counter {
    branch: Branch,
    count: u64,
    /// The steps that were last seen to come next in unwinding. Programs repeat themselves, so
    /// one of them is nearly always right, and no hashing is needed.
    guesses: [u32; 2],
}

/// Counts of one kind of sample: those with call stacks, or those without.
#[derive(Default)]
pub(crate) struct Unwinder {
    steps: Vec<Step>,
    counters: Vec<Counter>,
    ids: HashMap<(Option<Stack>, Option<EdgeId>, EdgeId), u32>,
    pub(crate) samples: u64,
}

/// What all samples share.
pub(crate) struct Tables<'t, 'a> {
    pub(crate) binary: &'t Binary<'a>,
    pub(crate) edges: &'t mut Edges,
    pub(crate) stacks: &'t mut Stacks,
}

const NO_STEP: u32 = u32::MAX;

impl Unwinder {
    /// Counts `path`, newest branch first. `stack` is the call stack after that branch.
    pub(crate) fn add(
        &mut self,
        path: &[Branch],
        stack: Option<Stack>,
        count: u64,
        mut tables: Tables<'_, '_>,
    ) {
        self.samples.accumulate(count);
        let mut last = NO_STEP;
        let mut guesses = [NO_STEP; 2];
        for &branch in path {
            let fits = |&id: &u32| {
                self.counters
                    .get(id as usize)
                    .is_some_and(|c| c.branch == branch)
            };
            let guess = guesses.into_iter().find(fits);
            let Some(id) = guess.or_else(|| self.find(last, stack, branch, &mut tables)) else {
                continue;
            };
            let counter = &mut self.counters[id as usize];
            counter.count.accumulate(count);
            last = id;
            guesses = counter.guesses;
        }
    }

    /// The step that `branch` makes after step `last` or, if it is the first, under `stack`.
    #[inline(never)]
    fn find(
        &mut self,
        last: u32,
        stack: Option<Stack>,
        branch: Branch,
        tables: &mut Tables<'_, '_>,
    ) -> Option<u32> {
        let edge = tables.edges.id(tables.binary, branch)?;
        let (after, newer) = self
            .steps
            .get(last as usize)
            .map_or((stack, None), |s| (s.before, Some(s.edge)));
        let id = *self.ids.entry((after, newer, edge)).or_insert_with(|| {
            let known = tables.edges.get(edge);
            let has_gap = newer.is_some_and(|newer| known.leaves_gap(tables.edges.get(newer).from));
            let before = after.filter(|_| !has_gap).map(|stack| {
                match (known.undo, tables.stacks.pop(stack)) {
                    (Undo::Call, Some((rest, call))) if call == known.from => rest,
                    (Undo::Return(call), _) => tables.stacks.push(stack, call),
                    _ => stack,
                }
            });
            self.steps.push(Step {
                edge,
                newer,
                after,
                before,
            });
            self.counters.push(Counter {
                branch,
                count: 0,
                guesses: [NO_STEP; 2],
            });
            self.steps.len() as u32 - 1
        });
        if let Some(counter) = self.counters.get_mut(last as usize) {
            counter.guesses = [id, counter.guesses[0]];
        }
        Some(id)
    }

    /// The counts, and how many ranges were impossible.
    pub(crate) fn finish(self, edges: &Edges, binary: &Binary<'_>) -> (ByStack, u64) {
        drop(self.ids);
        // Arm's SPE gives one branch a sample, so there is no next one to end a range. What is
        // certain is that the code ran on from the target to the next instruction that can branch.
        // Samples with a call stack count as they do in llvm-profgen, without that.
        let has_lone_branches = self.steps.iter().all(|step| step.newer.is_none());
        let end_of_block = |edge: &Edge| {
            binary.instruction(edge.to)?;
            let mut ahead = binary.instructions(edge.to..u64::MAX);
            Some(ahead.find(|next| next.flow != Flow::Next)?.address)
        };
        let mut all = ByStack::new();
        let mut impossible = 0;
        for (step, Counter { count, .. }) in self.steps.into_iter().zip(self.counters) {
            let edge = edges.get(step.edge);
            let end = match step.newer {
                Some(newer) => Some(edges.get(newer).from),
                None if has_lone_branches && step.after.is_none() => end_of_block(edge),
                None => None,
            };
            match end {
                Some(end) if edge.runs_to(end) => {
                    all.entry(step.after.unwrap_or_default())
                        .or_default()
                        .add_range(edge.to, end, count);
                }
                Some(end) if edge.leaves_gap(end) => impossible.accumulate(count),
                _ => {}
            }
            if edge.to != EXTERNAL {
                let stack = step
                    .before
                    .filter(|_| edge.from != EXTERNAL)
                    .unwrap_or_default();
                all.entry(stack)
                    .or_default()
                    .add_branch(edge.from, edge.to, count);
            }
        }
        (all, impossible)
    }
}
