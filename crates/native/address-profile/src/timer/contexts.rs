//! Sharing out each function's estimated counts among the call stacks that it ran under.

use std::collections::BTreeMap;

use pgokit_binary::{Binary, Flow, FunctionId};

use super::graph;
use super::program::Program;
use super::tally::Tally;
use super::ticks::Ticks;
use super::tuning::TUNING;
use crate::code::is_frameless;
use crate::counts::EXTERNAL;
use crate::stacks::{ByStack, Stack, Stacks};

/// Samples in a function or in what it calls.
#[derive(Default)]
struct Time {
    total: f64,
    by_block: BTreeMap<usize, f64>,
}

/// The time of each function that call stacks show, overall and by stack.
pub(super) struct Contexts(BTreeMap<FunctionId, (Time, BTreeMap<Stack, Time>)>);

impl Contexts {
    /// Also tells `program` what the stacks show: calls that ran, and where indirect ones lead.
    pub(super) fn new(
        program: &mut Program,
        binary: &mut Binary<'_>,
        ticks: &Ticks,
        stacks: &Stacks,
    ) -> Self {
        // A stack comes after the rest of it, so its time is complete by the time it is reached.
        let mut pending: BTreeMap<(Stack, u64), u64> =
            ticks.counts.iter().map(|(k, n)| (*k, *n)).collect();
        pending.retain(|&(_, address), _| is_frameless(binary, address) == Some(false));
        let mut times = BTreeMap::<FunctionId, (Time, BTreeMap<Stack, Time>)>::new();
        let mut indirect = BTreeMap::<u64, BTreeMap<FunctionId, f64>>::new();
        while let Some(((stack, address), count)) = pending.pop_last() {
            let function = binary.function_at(address);
            if let Some(caller) = stacks.pop(stack).filter(|caller| caller.1 != EXTERNAL) {
                let sum = pending.entry(caller).or_default();
                *sum = sum.saturating_add(count);
                program.note_run(binary, caller.1);
                let is_indirect = binary
                    .instruction(caller.1)
                    .is_some_and(|i| i.flow == Flow::Call(None));
                if let Some(id) = function.filter(|_| is_indirect) {
                    *indirect.entry(caller.1).or_default().entry(id).or_default() += count as f64;
                }
            }
            let Some(id) = function else { continue };
            let Some(block) = graph::find(&program.include(binary, id).blocks, address) else {
                continue;
            };
            let (overall, by_stack) = times.entry(id).or_default();
            for time in [overall, by_stack.entry(stack).or_default()] {
                time.total += count as f64;
                *time.by_block.entry(block).or_default() += count as f64;
            }
        }

        // The time under an indirect call, over the time that one call of the target takes.
        for (call, callees) in indirect {
            let calls = callees.into_iter().filter_map(|(id, time)| {
                let per_sample = program.functions[&id].entries() / times.get(&id)?.0.total;
                let calls = time * per_sample;
                let entry = *binary.function(id).entries.first()?;
                (calls > 0.0).then_some((entry, calls))
            });
            let calls = calls.collect();
            program.suggest_targets(call, calls);
        }

        Self(times)
    }

    /// The counts of each stack. Each has its own entries, as calls from outside.
    pub(super) fn spread(
        &self,
        program: &Program,
        binary: &mut Binary<'_>,
        tally: &Tally<'_>,
    ) -> ByStack {
        let mut all = ByStack::new();
        for (id, model) in &program.functions {
            let Some((overall, by_stack)) = self.0.get(id) else {
                let counts = all.entry(Stack::EMPTY).or_default();
                tally.add_blocks(counts, binary, model, |_| 1.0);
                tally.add_entries(counts, model, model.entries());
                continue;
            };
            let entry = model.blocks.iter().position(|block| block.is_entry);
            for (&stack, time) in by_stack {
                let share = |block: usize| {
                    let at = |time: &Time| time.by_block.get(&block).copied().unwrap_or(0.0);
                    (at(time) + TUNING.context_prior * time.total / overall.total)
                        / (at(overall) + TUNING.context_prior)
                };
                let counts = all.entry(stack).or_default();
                tally.add_blocks(counts, binary, model, share);
                tally.add_entries(counts, model, model.entries() * entry.map_or(0.0, share));
            }
        }
        all.retain(|_, counts| !counts.ranges().is_empty());
        all
    }
}
