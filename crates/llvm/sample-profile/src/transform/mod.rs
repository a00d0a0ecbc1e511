//! Changes of a profile's shape.

mod flatten;
mod gcc12;
mod nest;
mod trim;

pub use trim::TrimOptions;

use crate::storage::{Kind, Store, View};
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

    /// A copy without vtable counts.
    pub(crate) fn without_vtables(&self) -> Self {
        let mut store = Store::default();
        for function in self.store.iter() {
            let body: Vec<_> = function
                .body
                .iter()
                .copied()
                .filter(|entry| !entry.is(Kind::Vtable))
                .collect();
            store.push(View {
                body: &body,
                ..function
            });
        }
        self.with_store(store)
    }

    /// A copy with only the functions in these slots.
    pub(crate) fn subset(&self, slots: &[usize]) -> Self {
        self.with_store(slots.iter().map(|&index| self.store.get(index)).collect())
    }

    fn with_store(&self, store: Store) -> Self {
        Self {
            symbols: self.symbols.clone(),
            ..Self::seal(store, &self.names, self.traits)
        }
    }
}
