//! Branch records to counts of ranges and branches. With a call stack, the branches are undone
//! one by one, newest first, to find the stack under which each of them ran. The counts must agree
//! with llvm-profgen's `VirtualUnwinder::unwind` and `computeCounterFromLBR`.

use foldhash::HashMap;
use pgokit_binary::{Binary, Flow};
use pgokit_perf::Branch;

use crate::code::{call_before, is_misaligned};
use crate::counts::{Accumulate, AddressCounts, EXTERNAL};
use crate::id::Id;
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

type EdgeId = Id;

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
            Some(Id::of(self.all.len() - 1))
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
        &self.all[id.index()]
    }

    /// The stack before a step's branch; `None` if the one after it is unknown, or if branches are
    /// missing between it and the newer one.
    #[inline]
    fn stack_before(&self, step: Step, stacks: &mut Stacks) -> Option<Stack> {
        let after = step.after?;
        let edge = self.get(step.edge);
        if step
            .newer
            .is_some_and(|newer| edge.leaves_gap(self.get(newer).from))
        {
            return None;
        }
        Some(match edge.undo {
            Undo::Call => match stacks.pop(after) {
                Some((rest, call)) if call == edge.from => rest,
                _ => after,
            },
            Undo::Return(call) => stacks.push(after, call),
            Undo::Jump => after,
        })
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
#[derive(Clone, Copy)]
struct Step {
    /// The stack after the branch, which the range that follows it ran under; `None` once a gap
    /// in the records has made it unknown.
    after: Option<Stack>,
    edge: EdgeId,
    newer: Option<EdgeId>,
}

/// The part of a [`Step`] that every sample touches.
#[derive(Clone, Copy)]
struct Counter {
    count: u64,
    /// The stack before the branch.
    before: Option<Stack>,
    step: Id,
}

/// Gives every address a number of 32 bits, which halves the table of counters. That table is
/// looked up for every branch, and how much of it the cache holds decides the speed.
#[derive(Default)]
struct ShortAddresses {
    /// The numbers of the addresses that are too large to be their own, such as a kernel's.
    far: HashMap<u64, u32>,
}

impl ShortAddresses {
    const FIRST_FAR: u32 = 1 << 31;
    /// No address has this number.
    const NONE: u32 = u32::MAX;

    #[inline]
    fn of(&mut self, address: u64) -> u32 {
        if address < Self::FIRST_FAR.into() {
            address as u32
        } else {
            self.of_far(address)
        }
    }

    #[cold]
    fn of_far(&mut self, address: u64) -> u32 {
        let next = Self::FIRST_FAR + self.far.len() as u32;
        *self.far.entry(address).or_insert(next)
    }
}

/// Counts of one kind of sample: those with call stacks, or those without.
#[derive(Default)]
pub(crate) struct Unwinder {
    steps: Vec<Step>,
    /// By the branch's source and target, the source of the newer branch, and the stack between
    /// the two. That is all known without asking the binary, so a branch takes one look-up.
    counters: HashMap<(u64, u64), Counter>,
    addresses: ShortAddresses,
    pub(crate) samples: u64,
}

/// What all samples share.
pub(crate) struct Tables<'t, 'a> {
    pub(crate) binary: &'t Binary<'a>,
    pub(crate) edges: &'t mut Edges,
    pub(crate) stacks: &'t mut Stacks,
}

impl Unwinder {
    /// Counts `path`, newest branch first. `stack` is the call stack after that branch.
    pub(crate) fn add(
        &mut self,
        path: &[Branch],
        stack: Option<Stack>,
        count: u64,
        tables: Tables<'_, '_>,
    ) {
        self.samples.accumulate(count);
        match stack {
            Some(_) => self.unwind::<true>(path, stack, count, tables),
            None => self.unwind::<false>(path, None, count, tables),
        }
    }

    /// Without a stack no look-up waits for the one before it, so the processor runs several at once.
    fn unwind<const HAS_STACK: bool>(
        &mut self,
        path: &[Branch],
        mut after: Option<Stack>,
        count: u64,
        mut tables: Tables<'_, '_>,
    ) {
        let mut newer = None;
        let mut newer_source = ShortAddresses::NONE;
        for &branch in path {
            let source = self.addresses.of(branch.from);
            let target = self.addresses.of(branch.to);
            let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
            let key = (
                pair(source, target),
                pair(newer_source, Stack::number(after)),
            );
            let counter = match self.counters.get_mut(&key) {
                Some(counter) => counter,
                None => match self.add_step(key, branch, after, newer, &mut tables) {
                    Some(counter) => counter,
                    None => continue,
                },
            };
            counter.count.accumulate(count);
            // Most branches leave the stack as it is. Behind a real branch, which `black_box`
            // keeps, the processor bets on that and starts the next look-up early. That saves a tenth.
            if HAS_STACK && counter.before != after {
                after = std::hint::black_box(counter.before);
            }
            newer = Some(counter.step);
            newer_source = source;
        }
    }

    /// Starts to count a step, unless neither end of its branch is in the binary.
    #[cold]
    fn add_step(
        &mut self,
        key: (u64, u64),
        branch: Branch,
        after: Option<Stack>,
        newer_step: Option<Id>,
        tables: &mut Tables<'_, '_>,
    ) -> Option<&mut Counter> {
        let step = Step {
            after,
            edge: tables.edges.id(tables.binary, branch)?,
            newer: newer_step.map(|newer| self.steps[newer.index()].edge),
        };
        let counter = Counter {
            count: 0,
            before: tables.edges.stack_before(step, tables.stacks),
            step: Id::of(self.steps.len()),
        };
        self.steps.push(step);
        Some(self.counters.entry(key).or_insert(counter))
    }

    /// The counts, and how many ranges were impossible.
    pub(crate) fn finish(self, edges: &Edges, binary: &Binary<'_>) -> (ByStack, u64) {
        let mut counters = vec![(0, None); self.steps.len()];
        for counter in self.counters.into_values() {
            counters[counter.step.index()] = (counter.count, counter.before);
        }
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
        // The branches without a stack. Each is in many steps, and adding those up by edge spares
        // sorting them.
        let mut by_edge = vec![0_u64; edges.all.len()];
        for (step, (count, before)) in self.steps.into_iter().zip(counters) {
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
            match before {
                _ if edge.to == EXTERNAL => {}
                Some(stack) if edge.from != EXTERNAL => {
                    let counts = all.entry(stack).or_default();
                    counts.add_branch(edge.from, edge.to, count);
                }
                _ => by_edge[step.edge.index()].accumulate(count),
            }
        }
        for (edge, count) in edges.all.iter().zip(by_edge) {
            if count > 0 {
                let counts = all.entry(Stack::EMPTY).or_default();
                counts.add_branch(edge.from, edge.to, count);
            }
        }
        pgokit_parallel::map(all.values_mut().collect(), AddressCounts::compact);
        (all, impossible)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_that_agree_in_their_low_bits_keep_apart() {
        let mut short = ShortAddresses::default();
        let addresses = [5, 1 << 31, (1 << 32) + 5, u64::MAX, 0xffff_ffff_8000_0000];
        let numbers = addresses.map(|address| short.of(address));
        assert!(numbers.is_sorted_by(|a, b| a < b) && numbers[4] < ShortAddresses::NONE);
        assert_eq!(addresses.map(|address| short.of(address)), numbers);
    }
}
