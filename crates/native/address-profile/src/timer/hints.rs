//! What callers and callees tell each other.
//!
//! A function is entered as often as it is called, yet the two were estimated from different samples.
//! Each side's figure becomes a hint for the next fit of the other.

use std::collections::BTreeMap;

use foldhash::HashMap;
use pgokit_binary::{Binary, FunctionId};

use super::function::{Hint, Model};
use super::graph::Block;
use super::program::{Program, entered};
use super::tuning::TUNING;

/// The two figures for one callee.
#[derive(Clone, Copy)]
struct Exchange {
    /// Its calls, going by its callers.
    calls: Hint,
    /// By what factor its entries say that each of those should grow.
    correction: f64,
}

/// For each function, in order, a hint for each block and perhaps one for its entries. Functions
/// that are called but have no samples are added to `program`.
pub(super) fn exchange(program: &mut Program, binary: &mut Binary<'_>) -> Vec<Vec<Hint>> {
    let mut by_entry = HashMap::default();
    let mut entry_hints = BTreeMap::new();
    for (id, count) in call_counts(program, binary) {
        let entries = program.functions.get(&id).map_or(0.0, Model::entries);
        // Not every call through a pointer is known, so then the callers only set a floor.
        let may_lack_calls = entries >= count && binary.is_address_taken(id);
        if count.max(entries) < TUNING.cold_count || may_lack_calls {
            continue;
        }
        let calls = Hint::of_calls(count, program.include(binary, id).samples);
        let mut correction = entries.max(TUNING.cold_count) / count;
        // Its samples prove that it was called. If its callers hardly know of that, they have no say.
        if count >= TUNING.missed_calls * entries {
            correction = correction.max(1.0 / TUNING.max_call_correction);
            entry_hints.insert(id, calls);
        }
        for &entry in &binary.function(id).entries {
            by_entry.insert(entry, Exchange { calls, correction });
        }
    }
    let block_hint = |(block, count): (&Block, f64)| {
        let hints = program.calls(block).filter_map(|(_, to, share)| {
            let Exchange { calls, correction } = by_entry.get(&to)?;
            // The more of a callee's calls come from here, the more it says about this block.
            Some(Hint {
                count: count * correction,
                weight: calls.weight * count * share * share / calls.count,
            })
        });
        hints
            .max_by(|a, b| a.weight.total_cmp(&b.weight))
            .unwrap_or_default()
    };
    let mut all_hints = Vec::new();
    for (id, model) in &program.functions {
        let mut hints: Vec<Hint> = model.counts().map(block_hint).collect();
        hints.extend(entry_hints.get(id));
        all_hints.push(hints);
    }
    all_hints
}

/// How often each function is called. Calls from cold blocks count too if the callee has samples,
/// since those may show that the block is not cold.
fn call_counts(program: &Program, binary: &mut Binary<'_>) -> BTreeMap<FunctionId, f64> {
    let has_samples = |binary: &Binary<'_>, address| {
        binary.symbol_at(address).is_some_and(|symbol| {
            let code = symbol.address..symbol.address.saturating_add(symbol.size);
            program.samples.range(code).next().is_some()
        })
    };
    let mut counts = BTreeMap::new();
    for (block, count) in program.functions.values().flat_map(Model::counts) {
        for (_, to, share) in program.calls(block) {
            if (count >= TUNING.cold_count || has_samples(binary, to))
                && let Some(id) = entered(binary, to)
            {
                *counts.entry(id).or_default() += count * share;
            }
        }
    }
    counts
}
