//! Adding contexts up by their last frames.

use crate::model::profile::Profile;
use crate::storage::combine::Rule;
use crate::storage::entry::{Entry, Meta};
use crate::storage::store::{Store, View};
use crate::storage::table::Table;

impl Profile {
    /// Adds the contexts up by their leaf function, and gives what `digest` makes of each part
    /// of the result.
    pub(crate) fn by_leaf<T: Send>(&self, digest: fn(Table) -> T) -> Vec<T> {
        pgokit_parallel::map(self.groups_by_leaf(), |slots| {
            digest(by_last_frames(self.store.gather(&slots), 1))
        })
    }

    /// The slots in order, in groups that share no leaf and are small enough for the cache.
    pub(super) fn groups_by_leaf(&self) -> Vec<Vec<usize>> {
        const CONTEXTS_PER_GROUP: usize = 2048;
        let count = self.len().div_ceil(CONTEXTS_PER_GROUP).next_power_of_two();
        let mut groups = vec![Vec::new(); count];
        // Reading all leaves first lets their cache misses overlap.
        let leaves: Vec<_> = self.store.iter().map(|function| function.leaf()).collect();
        for (slot, leaf) in leaves.into_iter().enumerate() {
            groups[leaf as usize & (count - 1)].push(slot);
        }
        groups
    }

    /// Replaces the functions with those of `parts`, which share no key.
    pub(super) fn replace_with_parts(&mut self, parts: Vec<Part>) {
        let samples = parts.iter().map(|part| part.mismatched_samples);
        let mismatched_samples = samples.fold(0, u64::saturating_add);
        let store = parts.iter().flat_map(|part| part.store.iter()).collect();
        self.replace_store(store, mismatched_samples);
    }
}

/// What became of one group of contexts.
pub(super) struct Part {
    pub(super) store: Store,
    pub(super) mismatched_samples: u64,
}

impl From<Table> for Part {
    fn from(mut table: Table) -> Self {
        Self {
            mismatched_samples: table.mismatches().samples,
            store: table.into_store(),
        }
    }
}

/// Adds up `functions` by the last `frames` frames of their keys. The sums have no attributes.
pub(super) fn by_last_frames<'a>(
    functions: impl Iterator<Item = View<'a>>,
    frames: usize,
) -> Table {
    let mut sums = Table::default();
    let mut without_attributes = Vec::<Entry>::new();
    for function in functions {
        let key = &function.key[function.key.len().saturating_sub(frames)..];
        let mut body = function.body;
        let mut meta = Meta::of(body);
        if meta.attributes != 0 {
            let counts = &body[meta.header_len()..];
            meta.attributes = 0;
            without_attributes.clear();
            without_attributes.push(body[0]);
            without_attributes.extend(meta.entry(1));
            without_attributes.extend_from_slice(counts);
            body = &without_attributes;
        }
        sums.add(View::new(key, body, function.head), Rule::FirstWins);
    }
    sums
}
