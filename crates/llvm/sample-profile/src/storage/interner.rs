//! A table of names that many threads look up and add to at once.
//!
//! Reading text is mostly looking up names that are there already. Here that takes no lock and
//! writes no shared memory, and every thread gets the same id for a name. Which id that is
//! depends on timing; sealing a profile renumbers them.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use smallvec::SmallVec;

use super::entry::NameId;
use super::prefetch::{prefetch, touch_name};
use crate::spares::lock;

/// Far more than there are threads, so that racing insertions cannot fill the table.
const MIN_SLOTS: usize = 1024;
/// How many names are prefetched together.
const BATCH: usize = 128;

#[derive(Debug)]
struct Slot {
    hash: u32,
    id: NameId,
    name: Arc<[u8]>,
}

#[derive(Debug, Default)]
pub(crate) struct Interner {
    /// Open addressing. The write lock is taken only to grow.
    slots: RwLock<Vec<OnceLock<Slot>>>,
    names: Mutex<Vec<Arc<[u8]>>>,
    len: AtomicUsize,
    hasher: foldhash::fast::RandomState,
}

impl Interner {
    /// A handle for looking names up. It holds up growth, so a thread must not wait for another
    /// while it has one.
    pub(crate) fn session(&self) -> Session<'_> {
        Session {
            interner: self,
            slots: None,
        }
    }

    pub(crate) fn name(&self, id: NameId) -> Arc<[u8]> {
        lock(&self.names)[id as usize].clone()
    }

    /// All names, by id.
    pub(crate) fn into_names(self) -> Vec<Arc<[u8]>> {
        self.names
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether `more` names leave the table at most three quarters full.
    fn has_room(&self, slots: usize, more: usize) -> bool {
        (self.len.load(Ordering::Relaxed) + more) * 4 <= slots * 3
    }

    #[cold]
    fn grow(&self, more: usize) {
        let mut slots = self.slots.write().unwrap_or_else(PoisonError::into_inner);
        let mut size = slots.len().max(MIN_SLOTS);
        while !self.has_room(size, more) {
            size *= 2;
        }
        if size == slots.len() {
            return;
        }
        let old = std::mem::replace(&mut *slots, (0..size).map(|_| OnceLock::new()).collect());
        for slot in old.into_iter().filter_map(OnceLock::into_inner) {
            let mut at = slot.hash as usize & (size - 1);
            while slots[at].get().is_some() {
                at = (at + 1) & (size - 1);
            }
            slots[at] = OnceLock::from(slot);
        }
    }

    #[cold]
    fn new_slot(&self, hash: u32, name: &[u8]) -> Slot {
        let name: Arc<[u8]> = name.into();
        let copy = name.clone();
        let mut names = lock(&self.names);
        names.push(copy);
        self.len.store(names.len(), Ordering::Relaxed);
        Slot {
            hash,
            id: (names.len() - 1) as NameId,
            name,
        }
    }
}

/// One thread's access to an [`Interner`].
pub(crate) struct Session<'a> {
    interner: &'a Interner,
    slots: Option<RwLockReadGuard<'a, Vec<OnceLock<Slot>>>>,
}

impl Session<'_> {
    /// Makes room for `more` names in one step.
    #[cold]
    pub(crate) fn reserve(&mut self, more: usize) {
        let read = || {
            self.interner
                .slots
                .read()
                .unwrap_or_else(PoisonError::into_inner)
        };
        self.slots = None;
        if !self.interner.has_room(read().len(), more) {
            self.interner.grow(more);
        }
        self.slots = Some(read());
    }

    #[inline]
    fn hash(&self, name: &[u8]) -> u32 {
        (self.interner.hasher.hash_one(name) >> 32) as u32
    }

    pub(crate) fn intern(&mut self, name: &[u8]) -> NameId {
        self.intern_hashed(self.hash(name), name)
    }

    /// The ids of `names`. This is several times quicker than asking for each.
    pub(crate) fn intern_all(&mut self, names: &[&[u8]]) -> Vec<NameId> {
        let mut ids = Vec::with_capacity(names.len());
        let mut hashes = Vec::with_capacity(BATCH);
        for batch in names.chunks(BATCH) {
            hashes.clear();
            hashes.extend(batch.iter().map(|name| self.hash(name)));
            self.prefetch_lookups(&hashes);
            let hashed = hashes.iter().zip(batch);
            ids.extend(hashed.map(|(&hash, name)| self.intern_hashed(hash, name)));
        }
        ids
    }

    /// Prefetches the slots for `hashes`, and then the names that those most likely hold.
    #[inline]
    fn prefetch_lookups(&self, hashes: &[u32]) {
        let slots = match &self.slots {
            Some(slots) if !slots.is_empty() => slots,
            _ => return,
        };
        let slot = |hash: u32, step: usize| slots[(hash as usize + step) & (slots.len() - 1)].get();
        let touch_slots =
            |&hash: &u32| u32::from(slot(hash, 0).is_some()) + u32::from(slot(hash, 1).is_some());
        prefetch(hashes.iter().map(touch_slots));

        let mut likely = SmallVec::<[&[u8]; BATCH]>::new();
        for &hash in hashes {
            let mut chain = (0..).map_while(|step| slot(hash, step));
            if let Some(found) = chain.find(|slot| slot.hash == hash) {
                likely.push(&found.name);
            }
        }
        prefetch(likely.iter().map(|name| touch_name(name)));
    }

    #[inline]
    fn intern_hashed(&mut self, hash: u32, name: &[u8]) -> NameId {
        loop {
            if let Some(slots) = &self.slots
                && let Some(id) = self.probe(slots, hash, name)
            {
                return id;
            }
            self.reserve(1);
        }
    }

    /// The name's id, or `None` if it is new and the table must grow first.
    #[inline]
    fn probe(&self, slots: &[OnceLock<Slot>], hash: u32, name: &[u8]) -> Option<NameId> {
        let mask = slots.len().checked_sub(1)?;
        let mut at = hash as usize & mask;
        loop {
            let slot = match slots[at].get() {
                Some(slot) => slot,
                None if self.interner.has_room(slots.len(), 1) => {
                    slots[at].get_or_init(|| self.interner.new_slot(hash, name))
                }
                None => return None,
            };
            if slot.hash == hash && *slot.name == *name {
                return Some(slot.id);
            }
            at = (at + 1) & mask;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_threads_agree_on_every_id() {
        let interner = Interner::default();
        let intern_all = || {
            let mut session = interner.session();
            (0..5000)
                .map(|n| session.intern(format!("name{n}").as_bytes()))
                .collect::<Vec<_>>()
        };
        let ids = std::thread::scope(|scope| {
            [(); 4]
                .map(|()| scope.spawn(intern_all))
                .map(|thread| thread.join().unwrap())
        });
        assert!(ids.iter().all(|other| *other == ids[0]));
        assert_eq!(&*interner.name(ids[0][4321]), b"name4321");
        assert_eq!(interner.into_names().len(), 5000);
    }
}
