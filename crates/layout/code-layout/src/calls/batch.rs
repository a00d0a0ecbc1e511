//! Adds calls a batch at a time. In a large profile each lookup of a name or a pair misses the
//! cache, and the lookups of a batch wait for their misses together.

use std::ops::Range;

use super::table::{Calls, Pair};
use crate::error::Error;

const MAX_STEPS: usize = 192;
const MAX_TEXT: usize = 1 << 16;

/// What a name is given as. It keeps its role until another takes it.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Caller,
    Callee,
    /// The last callee becomes the caller, and this the callee.
    NextFrame,
    /// Neither end of a call.
    Other,
}

enum Step {
    /// A name, by its place in the batch's text, and its hash.
    Name(Role, Range<usize>, u32),
    /// Keep the last name in this slot.
    Keep(usize),
    /// The name in this slot.
    Recall(Role, usize),
    /// So many calls from the caller to the callee.
    Calls(u64),
}

pub(super) struct Batch<'c> {
    calls: &'c mut Calls,
    steps: Vec<Step>,
    /// The names of the steps.
    text: Vec<u8>,
    /// The caller and the callee.
    ends: Pair,
    /// The last name in any role.
    last: u32,
    /// The name in each slot.
    kept: Vec<u32>,
    /// The pairs of the steps, each with its hash and count.
    pairs: Vec<(Pair, u32, u64)>,
}

impl<'c> Batch<'c> {
    /// Adds to `calls` what `fill` gives the batch.
    pub(super) fn run(
        calls: &'c mut Calls,
        fill: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut batch = Self {
            calls,
            steps: Vec::new(),
            text: Vec::new(),
            ends: Pair::default(),
            last: 0,
            kept: Vec::new(),
            pairs: Vec::new(),
        };
        fill(&mut batch)?;
        batch.flush()
    }

    pub(super) fn name(&mut self, role: Role, name: &[u8]) -> Result<(), Error> {
        let start = self.text.len();
        self.text.extend_from_slice(name);
        self.push(Step::Name(
            role,
            start..self.text.len(),
            self.calls.names.hash(name),
        ))
    }

    /// Keeps the last name in `slot`, a small number.
    pub(super) fn keep(&mut self, slot: usize) -> Result<(), Error> {
        self.kept.resize(self.kept.len().max(slot + 1), 0);
        self.push(Step::Keep(slot))
    }

    /// Gives the name that was kept in `slot` again.
    pub(super) fn recall(&mut self, role: Role, slot: usize) -> Result<(), Error> {
        self.push(Step::Recall(role, slot))
    }

    /// Calls from the caller to the callee, which must both have been given.
    pub(super) fn count(&mut self, count: u64) -> Result<(), Error> {
        self.calls.add_to_total(count)?;
        self.push(Step::Calls(count))
    }

    pub(super) fn add(&mut self, caller: &[u8], callee: &[u8], count: u64) -> Result<(), Error> {
        self.name(Role::Caller, caller)?;
        self.name(Role::Callee, callee)?;
        self.count(count)
    }

    fn push(&mut self, step: Step) -> Result<(), Error> {
        self.steps.push(step);
        if self.steps.len() >= MAX_STEPS || self.text.len() >= MAX_TEXT {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        let calls = &mut *self.calls;
        calls
            .names
            .prefetch(self.steps.iter().filter_map(|step| match step {
                Step::Name(_, _, hash) => Some(*hash),
                _ => None,
            }));
        for step in self.steps.drain(..) {
            let (role, id) = match step {
                Step::Name(role, span, hash) => (
                    role,
                    calls.names.intern(&self.text[span], hash, &calls.limits)?,
                ),
                Step::Recall(role, slot) => (role, self.kept[slot]),
                Step::Keep(slot) => {
                    self.kept[slot] = self.last;
                    continue;
                }
                Step::Calls(count) => {
                    self.pairs
                        .push((self.ends, calls.index.hash(self.ends), count));
                    continue;
                }
            };
            self.last = id;
            match role {
                Role::Caller => self.ends.caller = id,
                Role::Callee => self.ends.callee = id,
                Role::NextFrame => {
                    self.ends.caller = self.ends.callee;
                    self.ends.callee = id;
                }
                Role::Other => {}
            }
        }
        self.text.clear();
        for &(_, hash, _) in &self.pairs {
            calls.index.prefetch(hash);
        }
        for (pair, hash, count) in self.pairs.drain(..) {
            calls.add_to_pair(pair, hash, count)?;
        }
        Ok(())
    }
}

impl Calls {
    /// The calls of each caller, callee and count. For many, this is faster than [`Calls::add`].
    pub fn from_pairs<N: AsRef<[u8]>>(
        pairs: impl IntoIterator<Item = (N, N, u64)>,
    ) -> Result<Self, Error> {
        let mut calls = Self::default();
        Batch::run(&mut calls, |batch| {
            for (caller, callee, count) in pairs {
                batch.add(caller.as_ref(), callee.as_ref(), count)?;
            }
            Ok(())
        })?;
        Ok(calls)
    }
}
