//! A hash table of references into a list that its user keeps.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::RandomState;

/// With a million keys, the time goes on cache misses. Here a slot holds its own hash, so a
/// lookup has one miss before it reads the key, and growing reads no key at all.
#[derive(Debug, Clone, Default)]
pub(crate) struct Index<T> {
    /// A power of two, at most half full, and probed in order. A free slot has the hash 0.
    slots: Vec<(u32, T)>,
    used: usize,
    hasher: RandomState,
}

impl<T: Copy + Default> Index<T> {
    pub(crate) fn hash(&self, key: impl Hash) -> u32 {
        (self.hasher.hash_one(key) as u32).max(1)
    }

    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    fn after(&self, at: usize) -> usize {
        (at + 1) & (self.slots.len() - 1)
    }

    /// The values that were inserted with `hash`.
    #[inline]
    pub(crate) fn candidates(&self, hash: u32) -> impl Iterator<Item = T> {
        let mut at = self.home(hash);
        std::iter::from_fn(move || {
            loop {
                let &(found, value) = self.slots.get(at).filter(|slot| slot.0 != 0)?;
                at = self.after(at);
                if found == hash {
                    return Some(value);
                }
            }
        })
    }

    /// Starts to load the slot of `hash`, so that the wait overlaps with other work.
    #[inline]
    pub(crate) fn prefetch(&self, hash: u32) {
        std::hint::black_box(self.slots.get(self.home(hash)).map_or(0, |slot| slot.0));
    }

    pub(crate) fn insert(&mut self, hash: u32, value: T) {
        self.used += 1;
        if self.used * 2 > self.slots.len() {
            let larger = vec![Default::default(); (self.slots.len() * 2).max(16)];
            let old = std::mem::replace(&mut self.slots, larger);
            for slot in old {
                if slot.0 != 0 {
                    self.place(slot);
                }
            }
        }
        self.place((hash, value));
    }

    fn place(&mut self, slot: (u32, T)) {
        let mut at = self.home(slot.0);
        while self.slots[at].0 != 0 {
            at = self.after(at);
        }
        self.slots[at] = slot;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_survive_growth_and_collisions_at_the_end_of_the_table() {
        let mut index = super::Index::default();
        let hash = |value: u32| u32::MAX - value / 2;
        (0..100).for_each(|value| index.insert(hash(value), value));
        for value in (0..100).step_by(2) {
            let mut found: Vec<_> = index.candidates(hash(value)).collect();
            found.sort_unstable();
            assert_eq!(found, [value, value + 1]);
        }
        assert_eq!(index.candidates(7).count(), 0);
    }
}
