//! The pre-inliner. It decides, with the whole program in view, which contexts the compiler
//! should inline, and merges all others into their function's own record. Its rules are those
//! of llvm-profgen's `CSPreInliner`.

mod order;
mod sizes;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;
use pgokit_binary::{FunctionId, Location};

use crate::PreInliner;
use crate::symbolizer::{Name, Names, Symbolizer};
use crate::tree::{NodeId, ROOT, Tree};
use order::call_count;
use sizes::Sizes;

/// The counts between which a call's allowance of bytes grows from nothing to all.
#[derive(Clone, Copy)]
pub(crate) struct Heat {
    pub(crate) cold: u64,
    pub(crate) hottest: u64,
}

pub(crate) fn run(
    tree: &mut Tree,
    symbols: &mut Symbolizer<'_>,
    sampled: &[FunctionId],
    heat: Heat,
    settings: &PreInliner,
) {
    let sizes = settings
        .use_code_size
        .then(|| Sizes::measure(symbols, sampled));
    let mut contexts = HashMap::<Name, Vec<NodeId>>::default();
    for id in tree.attached() {
        contexts.entry(tree.nodes[id].name).or_default().push(id);
    }
    let names = &symbols.names;
    let inlined = vec![false; tree.nodes.len()];
    let order = order::top_down(tree, names, heat.cold);
    let mut state = State {
        tree,
        names,
        sizes,
        heat,
        settings,
        inlined,
    };
    for name in order {
        state.gather(&contexts[&name]);
        state.decide(name);
    }
    for (node, inlined) in state.tree.nodes.iter_mut().zip(state.inlined) {
        if node.parent != ROOT && !inlined {
            node.record = None;
        }
    }
}

/// In the order of preference.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate<'n> {
    is_free: bool,
    calls: u64,
    size: Reverse<u64>,
    name: &'n [u8],
    node: NodeId,
}

struct State<'s> {
    tree: &'s mut Tree,
    names: &'s Names,
    sizes: Option<Sizes>,
    heat: Heat,
    settings: &'s PreInliner,
    inlined: Vec<bool>,
}

impl<'s> State<'s> {
    /// Moves the contexts of one function that no caller inlined, with all below them, to the root.
    fn gather(&mut self, contexts: &[NodeId]) {
        // With recursion, a move can hand a record to a context that was passed over as empty.
        let mut moved = true;
        while std::mem::take(&mut moved) {
            for &id in contexts {
                let node = &self.tree.nodes[id];
                if node.parent != ROOT && node.record.is_some() && !self.inlined[id] {
                    self.tree.promote(id);
                    moved = true;
                }
            }
        }
    }

    fn size(&self, node: NodeId) -> u64 {
        let lines = || {
            self.tree.nodes[node]
                .record
                .as_ref()
                .map_or(0, |r| r.body.len() as u64)
        };
        self.sizes
            .as_ref()
            .map_or_else(lines, |sizes| sizes.of(self.tree, node, self.names))
    }

    fn candidates(&self, parent: NodeId) -> impl Iterator<Item = Candidate<'s>> {
        self.tree.nodes[parent]
            .children
            .iter()
            .filter_map(|(&(_, name), &node)| {
                let calls = call_count(self.tree, node)?;
                let size = self.size(node);
                let name = self.names.text(name);
                Some(Candidate {
                    is_free: size == 0,
                    calls,
                    size: Reverse(size),
                    name,
                    node,
                })
            })
    }

    fn decide(&mut self, name: Name) {
        let Some(&base) = self.tree.nodes[ROOT]
            .children
            .get(&(Location::default(), name))
        else {
            return;
        };
        let PreInliner {
            growth_limit,
            min_size_limit,
            max_size_limit,
            ..
        } = *self.settings;
        let mut size = self.size(base);
        let limit = size
            .saturating_mul(growth_limit)
            .min(max_size_limit)
            .max(min_size_limit);
        let mut queue: BinaryHeap<_> = self.candidates(base).collect();
        while let Some(candidate) = queue.pop().filter(|_| size < limit) {
            if self.is_worth_it(&candidate) {
                self.inlined[candidate.node] = true;
                self.tree.record(candidate.node).should_inline = true;
                size += candidate.size.0;
                queue.extend(self.candidates(candidate.node));
            }
        }
    }

    fn is_worth_it(&self, candidate: &Candidate<'_>) -> bool {
        let settings = self.settings;
        let Heat { cold, hottest } = self.heat;
        let record = self.tree.nodes[candidate.node].record.as_ref();
        let was_inlined = record.is_some_and(|record| record.was_inlined);
        if settings.replay {
            return was_inlined;
        }
        let mut allowance = settings.cold_threshold;
        if candidate.calls > cold {
            let heat =
                ((candidate.calls - cold) as f64 / hottest.saturating_sub(cold) as f64).min(1.0);
            let earned = (100.0 * settings.hot_threshold as f64 * heat) as u64;
            let bonus = if was_inlined {
                settings.inlined_before_factor
            } else {
                1
            };
            allowance = allowance
                .saturating_add(earned)
                .saturating_add(1)
                .saturating_mul(bonus);
        }
        candidate.size.0 < allowance
    }
}
