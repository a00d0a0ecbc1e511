//! Functions by key, adding up as they arrive.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use hashbrown::HashTable;

use super::{Entry, Frame, Kind, Meta, NameId, Normalizer, Rule, Store, Trouble, View, combine};

/// A [`Store`] whose keys are distinct.
#[derive(Debug, Default)]
pub(crate) struct Table {
    store: Store,
    /// Each key's hash and slot.
    index: HashTable<(u64, usize)>,
    hasher: foldhash::fast::RandomState,
    /// How many of the store's entries were left behind by functions that grew.
    unused: usize,
    /// Small parts of large functions, held back so that many of them cost no more than one.
    deferred: BTreeMap<usize, Vec<Entry>>,
    scratch: Vec<Entry>,
    normalizer: Normalizer,
}

impl Table {
    /// Takes over `store` without copying it. `troubled` hears of keys whose sum overflowed.
    pub(crate) fn adopt(store: Store, mut troubled: impl FnMut(&[Frame])) -> Self {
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
                table
                    .index
                    .insert_unique(hash, (hash, table.store.slots.len()), |&(hash, _)| hash);
                table.store.slots.push(slot);
            }
        }
        for function in repeats.iter() {
            if table.add(function, Rule::SameSource).overflow {
                troubled(function.key);
            }
        }
        table
    }

    /// `store` with every name replaced. What comes to share a name adds up.
    pub(crate) fn renamed(store: &Store, rename: impl FnMut(NameId) -> NameId) -> Self {
        let mut table = Self::adopt(store.renamed(rename), |_| {});
        table.settle();
        table
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.store.slots.is_empty()
    }

    /// The functions. After additions by [`Rule::SameSource`], call [`settle`](Self::settle) first.
    pub(crate) fn store(&self) -> &Store {
        debug_assert!(self.deferred.is_empty());
        &self.store
    }

    pub(crate) fn into_store(mut self) -> Store {
        self.settle();
        self.store
    }

    pub(crate) fn clear(&mut self) {
        self.index.clear();
        self.index
            .shrink_to(self.store.slots.len(), |&(hash, _)| hash);
        self.store.clear();
        self.deferred.clear();
        self.unused = 0;
    }

    pub(crate) fn find(&self, key: &[Frame]) -> Option<View<'_>> {
        self.find_hashed(self.hasher.hash_one(key), key)
            .map(|slot| self.store.get(slot))
    }

    fn find_hashed(&self, hash: u64, key: &[Frame]) -> Option<usize> {
        let is_match = |&(other, slot): &(u64, usize)| {
            other == hash && self.store.frames[self.store.slots[slot].key.clone()] == *key
        };
        self.index.find(hash, is_match).map(|&(_, slot)| slot)
    }

    /// See [`Store::scale`].
    pub(crate) fn scale(&mut self, weight: u64) -> Vec<usize> {
        self.store.scale(weight)
    }

    pub(crate) fn add(&mut self, new: View<'_>, rule: Rule) -> Trouble {
        let hash = self.hasher.hash_one(new.key);
        let Some(index) = self.find_hashed(hash, new.key) else {
            self.index
                .insert_unique(hash, (hash, self.store.slots.len()), |&(hash, _)| hash);
            self.store.push(new);
            return Trouble::default();
        };
        let slot = &mut self.store.slots[index];
        let old = &mut self.store.entries[slot.body.clone()];
        let (mut trouble, checksum) = (Trouble::default(), Meta::of(old).checksum);
        if rule == Rule::FirstWins && checksum != 0 && checksum != Meta::of(new.body).checksum {
            return Trouble {
                mismatch: true,
                ..trouble
            };
        }
        slot.head = trouble.add(slot.head, new.head);
        if rule == Rule::SameSource
            && (old.len() > 64 * new.body.len() || self.deferred.contains_key(&index))
        {
            let parts = self.deferred.entry(index).or_default();
            parts.extend_from_slice(new.body);
            if parts.len() > old.len() {
                trouble.overflow |= self.add_deferred(index).overflow;
            }
        } else if old.len() == new.body.len() && old.iter().zip(new.body).all(|(a, b)| a.is_like(b))
        {
            for (a, b) in old.iter_mut().zip(new.body) {
                a.count = trouble.add(a.count, if b.is(Kind::Meta) { 0 } else { b.count });
            }
        } else {
            let found = self.add_body(index, new.body, rule);
            trouble = Trouble {
                overflow: trouble.overflow | found.overflow,
                ..found
            };
        }
        trouble
    }

    /// Adds the parts that were held back, and gives the slots in which a sum overflowed.
    pub(crate) fn settle(&mut self) -> Vec<usize> {
        let slots: Vec<usize> = self.deferred.keys().copied().collect();
        slots
            .into_iter()
            .filter(|&slot| self.add_deferred(slot).overflow)
            .collect()
    }

    fn add_deferred(&mut self, index: usize) -> Trouble {
        let mut parts = self.deferred.remove(&index).unwrap_or_default();
        let mut trouble = self.normalizer.normalize(&mut parts, 0);
        trouble.overflow |= self.add_body(index, &parts, Rule::SameSource).overflow;
        trouble
    }

    fn add_body(&mut self, index: usize, new: &[Entry], rule: Rule) -> Trouble {
        let Store { slots, entries, .. } = &mut self.store;
        let body = &mut slots[index].body;
        self.scratch.clear();
        let trouble = combine(&entries[body.clone()], new, rule, &mut self.scratch);
        if self.scratch.len() == body.len() {
            entries[body.clone()].copy_from_slice(&self.scratch);
            return trouble;
        }
        self.unused += body.len();
        *body = entries.len()..entries.len() + self.scratch.len();
        entries.extend_from_slice(&self.scratch);
        if self.unused * 3 > entries.len() {
            self.compact();
        }
        trouble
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
}
