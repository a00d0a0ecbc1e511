//! Turning stored functions into a [`Profile`], whose names and keys are sorted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Profile, Traits};
use crate::parallel;
use crate::storage::{Entry, Frame, Kind, NameId, Normalizer, Store};

/// Functions in one parallel job.
const CHUNK: usize = 1024;

impl Profile {
    /// A profile of `store`, whose keys are distinct and whose ids index the distinct `names`.
    pub(crate) fn seal(mut store: Store, names: &[Arc<[u8]>], traits: Traits) -> Self {
        let (used, has_vtables) = survey(&store, names.len());
        let mut used = with_prefixes(names, &used);
        parallel::sort_by(&mut used, |a, b| {
            a.0.cmp(&b.0)
                .then_with(|| names[a.1 as usize].cmp(&names[b.1 as usize]))
        });
        let mut new_ids = vec![0; names.len()];
        for (new, &(_, old)) in (0..).zip(&used) {
            new_ids[old as usize] = new;
        }
        if used.iter().any(|&(_, old)| new_ids[old as usize] != old) {
            store.frames.iter_mut().for_each(|frame| {
                frame.name = new_ids.get(frame.name as usize).copied().unwrap_or(0)
            });
            parallel::map(store.bodies_mut().chunks_mut(CHUNK).collect(), |bodies| {
                renumber(bodies, &new_ids)
            });
        }
        sort_by_key(&mut store);
        let names = used
            .iter()
            .map(|&(_, old)| names[old as usize].clone())
            .collect();
        Self {
            names,
            store,
            traits,
            has_vtables,
            ..Self::default()
        }
    }

    /// Replaces the functions with others that use the same ids.
    pub(crate) fn replace_store(&mut self, store: Store) {
        let symbols = std::mem::take(&mut self.symbols);
        *self = Self {
            symbols,
            ..Self::seal(store, &self.names, self.traits)
        };
    }
}

/// Which names are in use, and whether there are vtable counts.
fn survey(store: &Store, names: usize) -> (Vec<AtomicBool>, bool) {
    let used: Vec<AtomicBool> = (0..names).map(|_| AtomicBool::new(false)).collect();
    let mark = |id: NameId| {
        // Looking first keeps the cache line shared between the cores.
        if !used[id as usize].load(Ordering::Relaxed) {
            used[id as usize].store(true, Ordering::Relaxed);
        }
    };
    let vtables = parallel::map(store.slots.chunks(CHUNK).collect(), |slots| {
        let mut has_vtables = false;
        for function in slots.iter().map(|slot| store.view(slot)) {
            function.key.iter().for_each(|frame| mark(frame.name));
            for entry in function.body {
                // Marking the function's own name again is cheaper than a branch.
                mark(if entry.has_name() {
                    entry.name
                } else {
                    function.leaf()
                });
                has_vtables |= entry.is(Kind::Vtable);
            }
        }
        has_vtables
    });
    (used, vtables.contains(&true))
}

/// The ids in use, each with its name's first bytes, which decide most comparisons.
fn with_prefixes(names: &[Arc<[u8]>], used: &[AtomicBool]) -> Vec<([u64; 3], NameId)> {
    let prefix = |name: &[u8]| {
        let mut words = [[0; 8]; 3];
        let len = name.len().min(24);
        words.as_flattened_mut()[..len].copy_from_slice(&name[..len]);
        words.map(u64::from_be_bytes)
    };
    (0..)
        .zip(names)
        .filter(|&(id, _)| used[id as usize].load(Ordering::Relaxed))
        .map(|(id, name)| (prefix(name), id))
        .collect()
}

fn renumber(bodies: &mut [&mut [Entry]], new_ids: &[NameId]) {
    let mut normalizer = Normalizer::default();
    for body in bodies {
        for entry in body.iter_mut() {
            // Entries without a name hold id 0, which exists, so this needs no branch.
            entry.name = new_ids[entry.name as usize] * NameId::from(entry.has_name());
        }
        if !normalizer.sort_leaves(body) {
            // No two names became one, so the length stays.
            let mut sorted = body.to_vec();
            normalizer.normalize(&mut sorted, 0);
            body.copy_from_slice(&sorted);
        }
    }
}

fn sort_by_key(store: &mut Store) {
    let mut order: Vec<_> = store
        .iter()
        .map(|function| key_prefix(function.key))
        .zip(0_usize..)
        .collect();
    parallel::sort_by(&mut order, |a, b| {
        a.0.cmp(&b.0)
            .then_with(|| store.get(a.1).key.cmp(store.get(b.1).key))
    });
    store.slots = order
        .into_iter()
        .map(|(_, slot)| store.slots[slot].clone())
        .collect();
}

/// The first frames of a key, packed so that prefixes that differ compare as their keys do.
fn key_prefix(key: &[Frame]) -> [u64; 5] {
    let mut prefix = [0; 5];
    for (packed, frame) in prefix.iter_mut().zip(key) {
        let line = frame.location.line().min(0xffff);
        let discriminator = if line == 0xffff {
            line
        } else {
            frame.location.discriminator().min(0xffff)
        };
        *packed = u64::from(frame.name) << 32 | u64::from(line << 16 | discriminator);
        // After a location that does not fit, later frames must not decide.
        if discriminator == 0xffff {
            break;
        }
    }
    prefix
}
