//! Execution counts from timer samples, which measure time.
//!
//! Each block's samples are divided by what its instructions should cost. Those figures are
//! noisy, so each function then gets the consistent flow that explains them best, and callers
//! and callees correct each other.

mod contexts;
mod function;
mod graph;
mod solver;

use std::collections::BTreeMap;

use foldhash::HashMap;
use pgokit_binary::{Binary, Flow, FunctionId};

use crate::collect::stacks::{Stack, Stacks};
use crate::counts::{Accumulate, ByStack, EXTERNAL, Tally};
use function::{Estimate, Hint};
use graph::Block;

/// The count of a block whose plain instructions drew one sample each.
const SCALE: f64 = 1000.0;

/// Timer samples, by call stack and address.
#[derive(Default)]
pub(crate) struct Ticks {
    counts: HashMap<(Stack, u64), u64>,
    has_stacks: bool,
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

/// A function that ran.
struct Sampled {
    blocks: Vec<Block>,
    samples: u64,
    estimate: Estimate,
}

type Program = BTreeMap<FunctionId, Sampled>;

pub(crate) fn estimate(binary: &mut Binary<'_>, ticks: &Ticks, stacks: &Stacks) -> ByStack {
    let mut samples = BTreeMap::<u64, u64>::new();
    for (&(_, address), &count) in &ticks.counts {
        samples.entry(address).or_default().accumulate(count);
    }
    let mut program = Program::new();
    for (&address, &count) in &samples {
        if let Some(id) = binary.function_at(address) {
            include(&mut program, binary, id).samples.accumulate(count);
        }
    }
    for sampled in program.values_mut() {
        sampled.estimate = function::estimate(&sampled.blocks, &samples, &[], Hint::default());
    }
    for _ in 0..2 {
        reconcile(&mut program, binary, &samples);
    }
    if ticks.has_stacks {
        return contexts::spread(&mut program, binary, ticks, stacks);
    }
    let mut tally = Tally::default();
    for sampled in program.values() {
        for (block, &count) in sampled.blocks.iter().zip(&sampled.estimate.blocks) {
            add_block(&mut tally, block, count, |_| &[]);
        }
    }
    ByStack::from([(Stack::EMPTY, tally)])
}

fn include<'p>(
    program: &'p mut Program,
    binary: &mut Binary<'_>,
    id: FunctionId,
) -> &'p mut Sampled {
    program.entry(id).or_insert_with(|| {
        let blocks = graph::blocks(binary, id);
        let estimate = Estimate {
            blocks: vec![0.0; blocks.len()],
            entries: 0.0,
        };
        Sampled {
            blocks,
            samples: 0,
            estimate,
        }
    })
}

/// The targets of a block's direct calls, and of its jump if that may leave the function.
fn callees(block: &Block) -> impl Iterator<Item = (u64, u64)> {
    block
        .instructions
        .iter()
        .filter_map(|instruction| match instruction.flow {
            Flow::Call(target) => Some((instruction.address, target?)),
            Flow::Jump(target) if block.is_exit => Some((instruction.address, target?)),
            _ => None,
        })
}

/// A function is entered as often as it is called, yet the two were estimated from different
/// samples. This estimates everything again, with each side's figure as a hint to the other.
fn reconcile(program: &mut Program, binary: &mut Binary<'_>, samples: &BTreeMap<u64, u64>) {
    let worth = 3.0;
    let mut calls = BTreeMap::<FunctionId, f64>::new();
    for sampled in program.values() {
        for (block, count) in sampled.blocks.iter().zip(&sampled.estimate.blocks) {
            for callee in callees(block).filter_map(|call| binary.function_at(call.1)) {
                *calls.entry(callee).or_default() += count;
            }
        }
    }
    let mut hints = BTreeMap::new();
    for (&id, &count) in calls.iter().filter(|call| *call.1 >= 0.02) {
        let callee = include(program, binary, id);
        let entries = callee.estimate.entries;
        // Calls through a pointer are not counted, so then the callers only set a floor.
        let is_comparable = entries < count || !binary.is_address_taken(id);
        let evidence = (callee.samples as f64).max(count * 4.0);
        if is_comparable {
            hints.insert(
                id,
                (
                    count,
                    (entries + 0.02) / (count + 0.02),
                    worth * evidence / (evidence + 10.0),
                ),
            );
        }
    }
    for (id, sampled) in program {
        let block_hints: Vec<Hint> = (sampled.blocks.iter().zip(&sampled.estimate.blocks))
            .map(|(block, &count)| {
                let called =
                    callees(block).filter_map(|call| hints.get(&binary.function_at(call.1)?));
                // The more of a callee's calls come from here, the more it says about this block.
                let all = called.map(|&(calls, ratio, worth)| Hint {
                    count: count * ratio.clamp(0.1, 10.0),
                    worth: worth * count / calls,
                });
                all.max_by(|a, b| a.worth.total_cmp(&b.worth))
                    .unwrap_or_default()
            })
            .collect();
        let entry_hint = hints
            .get(id)
            .map_or(Hint::default(), |&(count, _, worth)| Hint { count, worth });
        sampled.estimate = function::estimate(&sampled.blocks, samples, &block_hints, entry_hint);
    }
}

/// `targets` gives the entries that an indirect call leads to, each with its share.
fn add_block<'t>(
    tally: &mut Tally,
    block: &Block,
    count: f64,
    targets: impl Fn(u64) -> &'t [(u64, f64)],
) {
    if count < 0.02 {
        return;
    }
    let scaled = |share: f64| (count * share * SCALE).ceil() as u64;
    tally.add_range(block.first().address, block.last().address, scaled(1.0));
    callees(block).for_each(|(from, to)| tally.add_branch(from, to, scaled(1.0)));
    for call in block
        .instructions
        .iter()
        .filter(|i| i.flow == Flow::Call(None))
    {
        let known = Some(targets(call.address)).filter(|known| !known.is_empty());
        for &(to, share) in known.unwrap_or(&[(EXTERNAL, 1.0)]) {
            tally.add_branch(call.address, to, scaled(share));
        }
    }
}
