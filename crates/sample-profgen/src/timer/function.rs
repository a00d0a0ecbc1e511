//! Block counts for one function, from the time that its instructions took.

use std::collections::BTreeMap;

use pgokit_binary::{Flow, Work};

use super::graph::Block;
use super::solver::{Arc, solve};

/// An estimate from elsewhere of how often something ran.
#[derive(Clone, Copy, Default)]
pub(super) struct Hint {
    pub(super) count: f64,
    /// How many observations it is worth.
    pub(super) worth: f64,
}

/// How often a function's parts ran, in samples per plain instruction.
#[derive(Default)]
pub(super) struct Estimate {
    pub(super) blocks: Vec<f64>,
    pub(super) entries: f64,
}

/// The samples of a block, and how many one execution should draw.
fn observe(block: &Block, samples: &BTreeMap<u64, u64>) -> (f64, f64) {
    let (mem, slow, start, call, cap) = (1.5, 10.0, 2.0, 2.0, 3.0);
    // An interrupt waits for the oldest instruction to finish, so its time shows on the next.
    let mut cost = start;
    let mut points = Vec::with_capacity(block.instructions.len());
    for instruction in &block.instructions {
        points.push((
            samples.get(&instruction.address).copied().unwrap_or(0) as f64,
            cost,
        ));
        cost = match (instruction.flow, instruction.work) {
            (Flow::Call(_), _) => call,
            (_, Work::Slow) => slow,
            (_, Work::Memory) => mem,
            (_, Work::Padding) => 0.5,
            _ => 1.0,
        };
    }
    let (seen, exposure) = points
        .iter()
        .fold((0.0, 0.0), |(s, e), p| (s + p.0, e + p.1));
    // One stall, such as a cache miss, can outweigh the rest of its block many times over.
    let capped = |&(samples, cost): &(f64, f64)| {
        let others = (seen - samples + 1.0) / (exposure - cost);
        if points.len() > 2 {
            samples.min(cap * others * cost + 2.0)
        } else {
            samples
        }
    };
    (points.iter().map(capped).sum(), exposure)
}

pub(super) fn estimate(
    blocks: &[Block],
    samples: &BTreeMap<u64, u64>,
    block_hints: &[Hint],
    entry_hint: Hint,
) -> Estimate {
    // Node 0 is the caller, 1 the way in, and 2 stands between indirect jumps and their targets.
    const CALLER: usize = 0;
    const DOOR: usize = 1;
    const SWITCH: usize = 2;
    let free = |from, to| Arc {
        from,
        to,
        seen: 0.0,
        exposure: 0.01,
        trust: 1e12,
    };
    // For what the graph does not show: exceptions, `longjmp`, tables that were not found.
    let unlikely = |from, to| Arc {
        exposure: 1000.0,
        ..free(from, to)
    };
    let hinted = |from, to, hint: Hint| match hint.worth > 0.0 {
        true => Arc {
            seen: hint.worth,
            exposure: hint.worth / hint.count.max(1e-3),
            ..free(from, to)
        },
        false => free(from, to),
    };
    let trust = 0.5;
    let (top, middle, bottom) = (|b| 3 + 3 * b, |b| 4 + 3 * b, |b| 5 + 3 * b);
    let mut arcs: Vec<Arc> = (blocks.iter().enumerate())
        .map(|(index, block)| {
            let (seen, exposure) = observe(block, samples);
            let trust = trust * block.instructions.len() as f64;
            Arc {
                from: top(index),
                to: middle(index),
                seen,
                exposure,
                trust,
            }
        })
        .collect();
    arcs.push(hinted(CALLER, DOOR, entry_hint));
    arcs.extend([unlikely(DOOR, SWITCH), unlikely(SWITCH, CALLER)]);
    for (index, block) in blocks.iter().enumerate() {
        let (enter, leave) = (top(index), bottom(index));
        arcs.push(hinted(
            middle(index),
            leave,
            block_hints.get(index).copied().unwrap_or_default(),
        ));
        arcs.extend(block.successors.iter().map(|&next| free(leave, top(next))));
        arcs.push(if block.is_entry {
            free(DOOR, enter)
        } else {
            unlikely(CALLER, enter)
        });
        arcs.push(if block.is_exit {
            free(leave, CALLER)
        } else {
            unlikely(leave, CALLER)
        });
        arcs.extend(block.is_case.then(|| free(SWITCH, enter)));
        arcs.extend((block.last().flow == Flow::Jump(None)).then(|| free(leave, SWITCH)));
    }
    let mut flows = solve(top(blocks.len()), &arcs);
    let entries = flows[blocks.len()];
    flows.truncate(blocks.len());
    Estimate {
        blocks: flows,
        entries,
    }
}
