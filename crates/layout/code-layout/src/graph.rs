//! The calls of a profile, between the functions of a program.

use std::cmp::Reverse;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::calls::Calls;
use crate::matching::{Matches, match_names};
use crate::symbols::{SymbolId, Symbols};

/// The calls from one function to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// The function that calls.
    pub caller: SymbolId,
    /// The function that is called.
    pub callee: SymbolId,
    /// How many calls.
    pub count: u64,
}

/// A number of distinct pairs of caller and callee, and of their calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallCount {
    /// Distinct pairs.
    pub pairs: usize,
    /// The sum of their counts.
    pub calls: u64,
}

impl CallCount {
    pub(crate) fn of(edges: &[Edge]) -> Self {
        Self {
            pairs: edges.len(),
            calls: edges.iter().map(|edge| edge.count).sum(),
        }
    }

    /// These calls as a percentage of `total`'s, computed as crossgen2 does.
    pub fn percent_of(self, total: CallCount) -> f64 {
        self.calls as f64 * (100.0 / total.calls.max(1) as f64)
    }
}

/// The calls of a profile between the functions of a program.
#[derive(Debug, Clone)]
pub struct CallGraph<'s> {
    symbols: &'s Symbols,
    edges: Vec<Edge>,
    unresolved: CallCount,
    unknown: Vec<(Box<[u8]>, u64)>,
}

/// Of the functions that a caller's and a callee's names may mean, the two that lie closest.
fn closest_pair(
    symbols: &Symbols,
    callers: &Matches,
    callees: &Matches,
) -> Option<(SymbolId, SymbolId)> {
    let pairs = callers
        .iter()
        .flat_map(|&caller| callees.iter().map(move |&callee| (caller, callee)));
    pairs.min_by_key(|&(caller, callee)| {
        let caller_file = symbols.section_of(caller).file;
        let callee_file = symbols.section_of(callee).file;
        // An ELF file does not say where a global comes from, but an object's code lies together.
        if caller_file == 0 || callee_file == 0 {
            (
                true,
                symbols[caller]
                    .address()
                    .abs_diff(symbols[callee].address()),
            )
        } else {
            (caller_file != callee_file, 0)
        }
    })
}

impl<'s> CallGraph<'s> {
    /// Matches names exactly, then without `.llvm.N` and `.__uniq.N` where one function fits,
    /// then by crossgen2's mangling. Of several statics of one name, a call means the one in
    /// the object file of its other end or, where that is unknown, the nearest.
    pub fn new(symbols: &'s Symbols, calls: &Calls) -> Self {
        let names: Vec<&[u8]> = calls.names.iter().collect();
        let matches = match_names(symbols, &names, calls.numbers_locals);
        // crossgen2 lists ties by caller, then by callee, each in order of first appearance.
        let mut callers =
            IndexMap::<SymbolId, IndexMap<SymbolId, u64, RandomState>, RandomState>::default();
        let mut unresolved = CallCount::default();
        let mut calls_lost_to: Vec<Option<u64>> = vec![None; names.len()];
        for &(pair, count) in &calls.counts {
            let caller_matches = &matches[pair.caller as usize];
            let callee_matches = &matches[pair.callee as usize];
            if let Some((caller, callee)) = closest_pair(symbols, caller_matches, callee_matches) {
                *callers
                    .entry(caller)
                    .or_default()
                    .entry(callee)
                    .or_default() += count;
                continue;
            }
            // A caller ranks by its first pair, resolved or not.
            if let Some(&known) = caller_matches.first() {
                callers.entry(known).or_default();
            }
            unresolved.pairs += 1;
            unresolved.calls += count;
            let unknown = if callee_matches.is_empty() {
                pair.callee
            } else {
                pair.caller
            };
            *calls_lost_to[unknown as usize].get_or_insert(0) += count;
        }
        let mut edges = Vec::new();
        for (caller, callees) in callers {
            for (callee, count) in callees {
                edges.push(Edge {
                    caller,
                    callee,
                    count,
                });
            }
        }
        let mut unknown: Vec<(Box<[u8]>, u64)> = Vec::new();
        for (name, lost) in names.into_iter().zip(calls_lost_to) {
            unknown.extend(lost.map(|count| (name.into(), count)));
        }
        unknown.sort_by_key(|&(_, count)| Reverse(count));
        Self {
            symbols,
            edges,
            unresolved,
            unknown,
        }
    }

    /// The program.
    pub fn symbols(&self) -> &'s Symbols {
        self.symbols
    }

    /// The pairs with two known ends: callers by first appearance, then their callees likewise.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The pairs with two known ends.
    pub fn resolved(&self) -> CallCount {
        CallCount::of(&self.edges)
    }

    /// The pairs with an unknown end.
    pub fn unresolved(&self) -> CallCount {
        self.unresolved
    }

    /// All pairs.
    pub fn total(&self) -> CallCount {
        let resolved = self.resolved();
        CallCount {
            pairs: resolved.pairs + self.unresolved.pairs,
            calls: resolved.calls + self.unresolved.calls,
        }
    }

    /// The names that match no function, each with the calls lost to it, most first.
    pub fn unknown_names(&self) -> impl ExactSizeIterator<Item = (&[u8], u64)> {
        self.unknown.iter().map(|(name, count)| (&**name, *count))
    }
}
