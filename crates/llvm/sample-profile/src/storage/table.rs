//! Functions by key, adding up as they arrive.

use std::hash::BuildHasher;

use foldhash::HashMap;
use hashbrown::HashTable;
use smallvec::SmallVec;

use super::combine::{Agreement, Rule, Trouble, combine};
use super::entry::{Entry, Frame, Kind, Meta, NameId};
use super::indexed::IndexedFunction;
use super::prefetch::prefetch;
use super::store::{Store, View};

/// Walking a function costs more than looking the newcomer's entries up in a hash table once the
/// function is about this many times the larger.
const LOPSIDED_RATIO: usize = 64;
/// Building the index costs about as much as this many walks, so only then is it worth it.
const WALKS_BEFORE_INDEXING: u32 = 16;

/// What additions dropped because checksums differed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mismatches {
    /// The totals of all dropped records, inlinees included.
    pub(crate) samples: u64,
    /// The totals of the dropped top-level records. A dropped inlinee still counts in the total of
    /// its caller, but these are in no total.
    pub(crate) top_level_samples: u64,
    /// How many functions lost more samples than they kept.
    pub(crate) outweighed_functions: usize,
}

/// A [`Store`] whose keys are distinct.
#[derive(Debug, Default)]
pub(crate) struct Table {
    store: Store,
    /// Each key's hash and slot.
    index: HashTable<(u64, usize)>,
    hasher: foldhash::fast::RandomState,
    /// How many of the store's entries were left behind by functions that grew.
    unused: usize,
    scratch: Vec<Entry>,
    /// By slot, how often a function was walked for the sake of a far smaller one.
    lopsided_walks: HashMap<usize, u32>,
    /// By slot, the functions whose entries in the store are out of date.
    indexed: HashMap<usize, IndexedFunction>,
    dropped_samples: u64,
    /// By slot, the totals of the top-level records that were dropped.
    dropped_functions: HashMap<usize, u64>,
    /// Entries visited by additions, to test that their cost is linear.
    #[cfg(test)]
    steps: usize,
}

impl Table {
    /// Takes over `store` without copying it. `overflowed` hears of keys whose sum overflowed.
    pub(crate) fn adopt(store: Store, overflowed: &mut dyn FnMut(&[Frame])) -> Self {
        let mut table = Self {
            index: HashTable::with_capacity(store.slots.len()),
            store,
            ..Self::default()
        };
        let mut repeats = Store::default();
        for slot in std::mem::take(&mut table.store.slots) {
            let function = table.store.view(&slot);
            let hash = table.hasher.hash_one(function.key);
            if table.find_hashed(hash, function.key).is_some() {
                table.unused += function.body.len();
                repeats.push(function);
            } else {
                table.index_next_slot(hash);
                table.store.slots.push(slot);
            }
        }
        for function in repeats.iter() {
            if table.add(function, Rule::SameSource).overflow {
                overflowed(function.key);
            }
        }
        table
    }

    /// `store` with every name replaced. What comes to share a name adds up.
    pub(crate) fn renamed(store: &Store, rename: &mut dyn FnMut(NameId) -> NameId) -> Self {
        let mut table = Self::adopt(store.renamed(rename), &mut |_| {});
        table.settle();
        table
    }

    /// Replaces every name, and keeps the account of what was dropped.
    pub(crate) fn rename(&mut self, rename: &mut dyn FnMut(NameId) -> NameId) {
        let mut renamed = Self::renamed(self.store(), rename);
        renamed.dropped_samples = self.dropped_samples;
        for (&slot, &samples) in &self.dropped_functions {
            let mut key = self.store.get(slot).key.to_vec();
            for frame in &mut key {
                frame.name = rename(frame.name);
            }
            if let Some(slot) = renamed.slot_of(&key) {
                renamed.note_dropped_function(slot, samples);
            }
        }
        *self = renamed;
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.store.slots.is_empty()
    }

    /// The functions. Their keys must not be changed.
    pub(crate) fn store(&mut self) -> &mut Store {
        self.settle();
        &mut self.store
    }

    pub(crate) fn into_store(mut self) -> Store {
        self.settle();
        self.store
    }

    pub(crate) fn mismatches(&mut self) -> Mismatches {
        self.settle();
        let mut mismatches = Mismatches {
            samples: self.dropped_samples,
            ..Mismatches::default()
        };
        for (&slot, &dropped) in &self.dropped_functions {
            mismatches.top_level_samples = mismatches.top_level_samples.saturating_add(dropped);
            mismatches.outweighed_functions += usize::from(dropped > self.store.get(slot).total());
        }
        mismatches
    }

    /// Empties the table, but keeps as much memory as it has just used.
    pub(crate) fn clear(&mut self) {
        self.index.clear();
        self.index
            .shrink_to(self.store.slots.len(), |&(hash, _)| hash);
        self.store.clear();
        self.unused = 0;
        self.lopsided_walks.clear();
        self.indexed.clear();
        self.dropped_samples = 0;
        self.dropped_functions.clear();
    }

    /// The function with this key, in a table that nothing was added to since it was made.
    pub(crate) fn find(&self, key: &[Frame]) -> Option<View<'_>> {
        debug_assert!(self.indexed.is_empty());
        Some(self.store.get(self.slot_of(key)?))
    }

    pub(crate) fn slot_of(&self, key: &[Frame]) -> Option<usize> {
        self.find_hashed(self.hasher.hash_one(key), key)
    }

    fn find_hashed(&self, hash: u64, key: &[Frame]) -> Option<usize> {
        let is_match = |&(other, slot): &(u64, usize)| {
            other == hash && self.store.frames[self.store.slots[slot].key.clone()] == *key
        };
        self.index.find(hash, is_match).map(|&(_, slot)| slot)
    }

    fn index_next_slot(&mut self, hash: u64) {
        let slot = self.store.slots.len();
        self.index
            .insert_unique(hash, (hash, slot), |&(hash, _)| hash);
    }

    /// The checksum of the top-level record in `slot`.
    pub(crate) fn checksum(&self, slot: usize) -> u64 {
        match self.indexed.get(&slot) {
            Some(function) => function.checksum(),
            None => Meta::of(self.store.get(slot).body).checksum,
        }
    }

    /// How the checksums in `new` compare with those of the function in `slot`.
    pub(crate) fn agreement(&self, slot: usize, new: &[Entry]) -> Agreement {
        match self.indexed.get(&slot) {
            Some(function) => function.agreement(new),
            None => Agreement::of_functions(self.store.get(slot).body, new),
        }
    }

    /// Prefetches what adding `functions` will read: their slots, and then their keys and bodies.
    /// This takes 5% off a merge of many similar files.
    pub(crate) fn prefetch<'a>(&self, functions: impl Iterator<Item = View<'a>>) {
        let likely_slot = |function: View<'_>| {
            let hash = self.hasher.hash_one(function.key);
            let &(_, slot) = self.index.find(hash, |&(other, _)| other == hash)?;
            Some(&self.store.slots[slot])
        };
        let slots: SmallVec<[_; 32]> = functions.filter_map(likely_slot).collect();
        prefetch(slots.iter().map(|slot| slot.head as u32));
        prefetch(slots.iter().map(|slot| self.store.view(slot).touch()));
    }

    pub(crate) fn add(&mut self, new: View<'_>, rule: Rule) -> Trouble {
        let hash = self.hasher.hash_one(new.key);
        let Some(slot) = self.find_hashed(hash, new.key) else {
            self.index_next_slot(hash);
            self.store.push(new);
            return Trouble::default();
        };
        let mut trouble = Trouble::default();
        let checksum = self.checksum(slot);
        if rule == Rule::FirstWins && checksum != 0 && checksum != Meta::of(new.body).checksum {
            trouble.note_dropped(&new.body[0]);
            self.note_dropped_function(slot, new.total());
        } else {
            trouble = self.add_body(slot, new.body, rule);
            let head = &mut self.store.slots[slot].head;
            *head = trouble.add(*head, new.head);
        }
        self.dropped_samples = self.dropped_samples.saturating_add(trouble.dropped_samples);
        trouble
    }

    fn note_dropped_function(&mut self, slot: usize, samples: u64) {
        let dropped = self.dropped_functions.entry(slot).or_default();
        *dropped = dropped.saturating_add(samples);
    }

    #[inline]
    fn add_body(&mut self, slot: usize, new: &[Entry], rule: Rule) -> Trouble {
        self.count_steps(new.len());
        if let Some(function) = self.indexed.get_mut(&slot) {
            return function.add(new, rule);
        }
        let body = self.store.slots[slot].body.clone();
        self.count_steps(body.len());
        let old = &mut self.store.entries[body];
        if old.len() == new.len() && old.iter().zip(new).all(|(a, b)| a.is_like(b)) {
            let mut trouble = Trouble::default();
            for (a, b) in old.iter_mut().zip(new) {
                a.count = trouble.add(a.count, if b.is(Kind::Meta) { 0 } else { b.count });
            }
            return trouble;
        }
        if old.len() > LOPSIDED_RATIO * new.len() {
            let walks = self.lopsided_walks.entry(slot).or_default();
            *walks += 1;
            if *walks > WALKS_BEFORE_INDEXING {
                let function = self
                    .indexed
                    .entry(slot)
                    .or_insert(IndexedFunction::new(old));
                return function.add(new, rule);
            }
        }
        self.scratch.clear();
        let trouble = combine(old, new, rule, &mut self.scratch);
        self.replace_with_scratch(slot);
        trouble
    }

    /// Puts the indexed functions back in the store.
    #[inline]
    fn settle(&mut self) {
        if self.indexed.is_empty() {
            return;
        }
        for (slot, function) in std::mem::take(&mut self.indexed) {
            self.scratch.clear();
            function.emit(&mut self.scratch);
            self.replace_with_scratch(slot);
        }
    }

    fn replace_with_scratch(&mut self, slot: usize) {
        let Store { slots, entries, .. } = &mut self.store;
        let body = &mut slots[slot].body;
        if self.scratch.len() == body.len() {
            entries[body.clone()].copy_from_slice(&self.scratch);
            return;
        }
        self.unused += body.len();
        *body = entries.len()..entries.len() + self.scratch.len();
        entries.extend_from_slice(&self.scratch);
        if self.unused * 3 > entries.len() {
            self.compact();
        }
    }

    /// Closes the gaps, in place.
    fn compact(&mut self) {
        let Store { slots, entries, .. } = &mut self.store;
        let mut bodies: Vec<_> = slots.iter_mut().map(|slot| &mut slot.body).collect();
        bodies.sort_unstable_by_key(|body| body.start);
        let mut end = 0;
        for body in bodies {
            entries.copy_within(body.clone(), end);
            *body = end..end + body.len();
            end = body.end;
        }
        entries.truncate(end);
        self.unused = 0;
    }

    #[inline]
    fn count_steps(&mut self, _steps: usize) {
        #[cfg(test)]
        {
            self.steps += _steps;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::location::Location;

    /// The steps that it takes to add `count` functions, each with one more line or call target.
    fn steps_for(count: u32, part: fn(u32) -> Vec<Entry>) -> usize {
        let mut table = Table::default();
        for number in 1..=count {
            let body = part(number);
            table.add(View::new(&[Frame::leaf(0)], &body, 1), Rule::FirstWins);
        }
        assert!(table.store().get(0).body.len() > count as usize);
        table.steps
    }

    #[test]
    fn many_small_additions_take_linear_time() {
        let new_line = |n| vec![Entry::root(0, 1), Entry::line(1, Location::new(n, 0), 1)];
        let new_target = |n| {
            let at = Location::new(1, 0);
            vec![
                Entry::root(0, 1),
                Entry::line(1, at, 1),
                Entry::target(1, at, n, 1),
            ]
        };
        for part in [new_line, new_target] {
            assert!(steps_for(10_000, part) < 10 * steps_for(1_000, part));
        }
    }
}
