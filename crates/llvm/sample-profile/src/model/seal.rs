//! Turning stored functions into a [`Profile`], whose names and keys are sorted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::profile::Profile;
use super::traits::Traits;
use crate::storage::entry::{Entry, Kind, NameId};
use crate::storage::forest::Normalizer;
use crate::storage::sort;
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
    let used = (0..names.len()).filter(|&id| is_used[id].load(Ordering::Relaxed));
    let order = sort::by_digits(used, |id, place| name_digit(&names[id], place));
    order.into_iter().map(|id| id as NameId).collect()
}

/// Fifteen bytes of a name, followed by how many of them there are: a GUID may end in zeros.
fn name_digit(name: &[u8], place: usize) -> u128 {
    let rest = name.get(15 * place..).unwrap_or_default();
    let mut digit = match rest.first_chunk() {
        Some(&bytes) => bytes,
        None => std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)),
    };
    digit[15] = rest.len().min(15) as u8;
    u128::from_be_bytes(digit)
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
    let order = sort::by_digits(0..store.slots.len(), |slot, place| {
        store
            .get(slot)
            .key
            .get(place)
            .map_or(0, |frame| frame.packed() + 1)
    });
    let slots = order.into_iter().map(|slot| store.slots[slot].clone());
    store.slots = slots.collect();
}
