//! Turning stored functions into a [`Profile`], whose names and keys are sorted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::profile::Profile;
use super::traits::Traits;
use crate::storage::entry::{Entry, Frame, Kind, NameId};
use crate::storage::forest::Normalizer;
use crate::storage::store::Store;

/// Functions in one parallel job.
const CHUNK: usize = 1024;

impl Profile {
    /// A profile of `store`, whose keys are distinct and whose ids index the distinct `names`.
    pub(crate) fn seal(mut store: Store, names: &[Arc<[u8]>], traits: Traits) -> Self {
        let survey = Survey::of(&store, names.len());
        let sorted_ids = sorted_by_name(names, &survey.is_used);
        let mut new_ids = vec![0; names.len()];
        for (new, &old) in (0..).zip(&sorted_ids) {
            new_ids[old as usize] = new;
        }
        if sorted_ids.iter().any(|&old| new_ids[old as usize] != old) {
            for frame in &mut store.frames {
                // A frame that no slot uses may have an id from an earlier table of names.
                frame.name = new_ids.get(frame.name as usize).copied().unwrap_or(0);
            }
            let mut bodies = store.bodies_mut();
            let chunks = bodies.chunks_mut(CHUNK).collect();
            pgokit_parallel::map(chunks, |bodies| renumber(bodies, &new_ids));
        }
        sort_by_key(&mut store);
        let names = sorted_ids.iter().map(|&old| names[old as usize].clone());
        Self {
            names: names.collect(),
            store,
            traits,
            has_vtables: survey.has_vtables,
            deepest_attributes: survey.deepest_attributes,
            ..Self::default()
        }
    }

    /// A profile like this one, with other functions that use the same ids.
    pub(crate) fn with_store(&self, store: Store) -> Self {
        Self {
            symbols: self.symbols.clone(),
            mismatches: self.mismatches,
            ..Self::seal(store, &self.names, self.traits)
        }
    }

    /// Replaces the functions with others that use the same ids. `mismatched_samples` were dropped
    /// in making them.
    pub(crate) fn replace_store(&mut self, store: Store, mismatched_samples: u64) {
        let symbols = std::mem::take(&mut self.symbols);
        *self = self.with_store(store);
        self.symbols = symbols;
        self.mismatches.samples = self.mismatches.samples.saturating_add(mismatched_samples);
    }
}

/// What one pass over all functions finds.
struct Survey {
    /// By name id.
    is_used: Vec<AtomicBool>,
    has_vtables: bool,
    deepest_attributes: Option<u32>,
}

impl Survey {
    fn of(store: &Store, name_count: usize) -> Self {
        let is_used: Vec<_> = (0..name_count).map(|_| AtomicBool::new(false)).collect();
        let mark = |id: NameId| {
            // Looking first keeps the cache line shared between the cores.
            if !is_used[id as usize].load(Ordering::Relaxed) {
                is_used[id as usize].store(true, Ordering::Relaxed);
            }
        };
        let parts = pgokit_parallel::map(store.slots.chunks(CHUNK).collect(), |slots| {
            let mut has_vtables = false;
            let mut deepest_attributes = None;
            for function in slots.iter().map(|slot| store.view(slot)) {
                for frame in function.key {
                    mark(frame.name);
                }
                let leaf = function.leaf();
                for entry in function.body {
                    // Marking the function's own name again is cheaper than a branch.
                    mark(if entry.has_name() { entry.name } else { leaf });
                    has_vtables |= entry.is(Kind::Vtable);
                    if entry.is(Kind::Meta) & (entry.as_meta().attributes != 0) {
                        deepest_attributes = deepest_attributes.max(Some(entry.depth() - 1));
                    }
                }
            }
            (has_vtables, deepest_attributes)
        });
        Self {
            is_used,
            has_vtables: parts.iter().any(|&(has_vtables, _)| has_vtables),
            deepest_attributes: parts.iter().filter_map(|&(_, depth)| depth).max(),
        }
    }
}

/// The ids that are in use, in the order of their names.
fn sorted_by_name(names: &[Arc<[u8]>], is_used: &[AtomicBool]) -> Vec<NameId> {
    // The first bytes, held beside each id, decide most comparisons without a cache miss.
    let mut order: Vec<([u64; 3], NameId)> = Vec::new();
    for (id, name) in (0..).zip(names) {
        if is_used[id as usize].load(Ordering::Relaxed) {
            let mut words = [[0; 8]; 3];
            let len = name.len().min(24);
            words.as_flattened_mut()[..len].copy_from_slice(&name[..len]);
            order.push((words.map(u64::from_be_bytes), id));
        }
    }
    pgokit_parallel::sort_by(&mut order, |(a_prefix, a), (b_prefix, b)| {
        let by_name = || names[*a as usize].cmp(&names[*b as usize]);
        a_prefix.cmp(b_prefix).then_with(by_name)
    });
    order.iter().map(|&(_, id)| id).collect()
}

fn renumber(bodies: &mut [&mut [Entry]], new_ids: &[NameId]) {
    let mut normalizer = Normalizer::default();
    for body in bodies {
        for entry in body.iter_mut() {
            // Entries without a name hold id 0, which exists, so this needs no branch.
            entry.name = new_ids[entry.name as usize] * NameId::from(entry.has_name());
        }
        if !normalizer.sort_targets(body) {
            // No two names became one, so the length stays.
            let mut sorted = body.to_vec();
            normalizer.normalize(&mut sorted, 0);
            body.copy_from_slice(&sorted);
        }
    }
}

fn sort_by_key(store: &mut Store) {
    let prefixes = store.iter().map(|function| key_prefix(function.key));
    let mut order: Vec<_> = prefixes.zip(0_usize..).collect();
    pgokit_parallel::sort_by(&mut order, |(a_prefix, a), (b_prefix, b)| {
        let by_key = || store.get(*a).key.cmp(store.get(*b).key);
        a_prefix.cmp(b_prefix).then_with(by_key)
    });
    let slots = order.into_iter().map(|(_, slot)| store.slots[slot].clone());
    store.slots = slots.collect();
}

/// The first frames of a key, packed so that prefixes that differ compare as their keys do.
fn key_prefix(key: &[Frame]) -> [u64; 5] {
    const TOO_LARGE: u32 = 0xffff;
    let mut prefix = [0; 5];
    for (packed, frame) in prefix.iter_mut().zip(key) {
        let line = frame.location.line().min(TOO_LARGE);
        let discriminator = match line {
            TOO_LARGE => TOO_LARGE,
            _ => frame.location.discriminator().min(TOO_LARGE),
        };
        *packed = u64::from(frame.name) << 32 | u64::from(line << 16 | discriminator);
        // After a location that does not fit, later frames must not decide.
        if discriminator == TOO_LARGE {
            break;
        }
    }
    prefix
}
