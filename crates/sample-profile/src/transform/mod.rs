//! Changes of a profile's shape.

mod flatten;
mod gcc12;
mod nest;
mod trim;

pub use trim::TrimOptions;

use crate::storage::Store;
use crate::{Function, Profile};

impl Profile {
    /// Keeps only the top-level functions that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(Function<'_>) -> bool) {
        let slots = (0..self.len())
            .filter(|&index| keep(self.function_at(index)))
            .map(|index| self.store.slots[index].clone())
            .collect();
        let store = Store {
            slots,
            ..std::mem::take(&mut self.store)
        };
        self.replace_store(store);
    }

    /// A copy with only the functions in these slots.
    pub(crate) fn subset(&self, slots: &[usize]) -> Self {
        let store = slots.iter().map(|&index| self.store.get(index)).collect();
        Self {
            symbols: self.symbols.clone(),
            ..Self::seal(store, &self.names, self.traits)
        }
    }
}
