//! Which functions of today's program the functions in a trace are.

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;
use pgokit_symbol::{Suffix, source_name, stable_name};

use crate::symbols::{SymbolId, Symbols};
use crate::traces::Traced;

/// How far a function may have moved against its neighbours since the traced build. It is about the
/// code of one object file, within which a compiler may sort by hash.
const MAX_DRIFT: u64 = 64 << 10;

/// For each traced function, the functions that it may be.
pub(super) struct Matches {
    /// Namesakes lie together, by size and then by address.
    candidates: Vec<SymbolId>,
    ranges: Vec<Range<usize>>,
}

/// What remains of a name from build to build: no hash, and no number of a clone.
fn lasting_name(name: &[u8]) -> Vec<u8> {
    let mut lasting = stable_name(source_name(name)).into_owned();
    // A cold part is no stand-in for its function, nor the other way round.
    if name.ends_with(b".cold") || name.contains_str(".cold.") {
        lasting.extend(b".cold");
    }
    lasting
}

impl Matches {
    pub(super) fn new(symbols: &Symbols, traced: &[&Traced]) -> Self {
        let mut matches = Self {
            candidates: Vec::new(),
            ranges: vec![0..0; traced.len()],
        };
        matches.match_open(symbols, traced, |name| name);
        matches.match_open(symbols, traced, |name| Suffix::PROMOTED.strip_last(name));
        let unmatched_without_size: Vec<usize> = (0..traced.len())
            .filter(|&index| matches.ranges[index].is_empty() && traced[index].size == 0)
            .collect();
        matches.match_open(symbols, traced, lasting_name);
        // An instrumented build also counts what is later inlined. Without a size to go by, other
        // instances of such a generic function are a bad guess.
        for index in unmatched_without_size {
            if matches.ranges[index].len() > 1 {
                matches.ranges[index] = 0..0;
            }
        }
        matches.narrow_by_place(symbols, traced);
        matches
    }

    /// Where the functions are that the traced one of this index may be. Equal ranges mean the same.
    pub(super) fn range(&self, traced: usize) -> Range<usize> {
        self.ranges[traced].clone()
    }

    pub(super) fn functions(&self, range: Range<usize>) -> &[SymbolId] {
        &self.candidates[range]
    }

    /// Of several namesakes of one size, keeps those near the place to which the traced function's
    /// neighbours have moved, if any are.
    fn narrow_by_place(&mut self, symbols: &Symbols, traced: &[&Traced]) {
        // The old and the new address of each function that has one match.
        let mut anchors = Vec::new();
        for (function, range) in traced.iter().zip(&self.ranges) {
            if let [only] = self.candidates[range.clone()] {
                anchors.push((function.address, symbols[only].address()));
            }
        }
        anchors.sort_unstable();
        for (function, range) in traced.iter().zip(&mut self.ranges) {
            if range.len() < 2 || function.size == 0 {
                continue;
            }
            let next = anchors.partition_point(|&(old, _)| old < function.address);
            let neighbours = &anchors[next.saturating_sub(1)..anchors.len().min(next + 1)];
            let nearest = neighbours
                .iter()
                .min_by_key(|(old, _)| old.abs_diff(function.address));
            let Some(&(old, new)) = nearest else {
                continue;
            };
            let expected = function.address.wrapping_sub(old).wrapping_add(new);
            let candidates = &self.candidates[range.clone()];
            let first_from = |address: u64| {
                range.start + candidates.partition_point(|&id| symbols[id].address() < address)
            };
            let near = first_from(expected.saturating_sub(MAX_DRIFT))
                ..first_from(expected.saturating_add(MAX_DRIFT));
            if !near.is_empty() {
                *range = near;
            }
        }
    }

    /// Matches the traced functions that have no match yet, by equal `key`s of their names.
    fn match_open<'n, Key: std::hash::Hash + Eq>(
        &mut self,
        symbols: &'n Symbols,
        traced: &[&'n Traced],
        key: impl Fn(&'n [u8]) -> Key,
    ) {
        let mut group_of_key = HashMap::default();
        // The traced functions and the program's functions that share a key.
        let mut groups: Vec<(Vec<usize>, Vec<SymbolId>)> = Vec::new();
        for (index, function) in traced.iter().enumerate() {
            if self.ranges[index].is_empty() {
                let group = *group_of_key.entry(key(&function.name)).or_insert_with(|| {
                    groups.push(Default::default());
                    groups.len() - 1
                });
                groups[group].0.push(index);
            }
        }
        if groups.is_empty() {
            return;
        }
        for (id, symbol) in symbols.iter() {
            if let Some(&group) = group_of_key.get(&key(symbol.link_name())) {
                groups[group].1.push(id);
            }
        }
        for (wanted, mut namesakes) in groups {
            namesakes.sort_by_key(|&id| (symbols[id].size(), symbols[id].address()));
            let offset = self.candidates.len();
            for index in wanted {
                let chosen = choose(symbols, &namesakes, traced[index]);
                self.ranges[index] = offset + chosen.start..offset + chosen.end;
            }
            self.candidates.extend(namesakes);
        }
    }
}

/// Of statics of one name, or instances of one generic function: the one that has not moved, or
/// else all that are closest in size. A function too many costs a few bytes, and one too few a page.
fn choose(symbols: &Symbols, namesakes: &[SymbolId], traced: &Traced) -> Range<usize> {
    let place = |&id: &SymbolId| (symbols[id].size(), symbols[id].address());
    if let Ok(index) = namesakes.binary_search_by_key(&(traced.size, traced.address), place) {
        return index..index + 1;
    }
    if traced.size == 0 {
        return 0..namesakes.len();
    }
    let first_of_size = |size: u64| namesakes.partition_point(|&id| symbols[id].size() < size);
    let next = first_of_size(traced.size);
    let around = &namesakes[next.saturating_sub(1)..namesakes.len().min(next + 1)];
    let sizes = around.iter().map(|&id| symbols[id].size());
    match sizes.min_by_key(|size| size.abs_diff(traced.size)) {
        Some(size) => {
            first_of_size(size)..namesakes.partition_point(|&id| symbols[id].size() <= size)
        }
        None => 0..0,
    }
}
