//! Keeping a part of a profile.

use pgokit_symbol::{NameFilter, Pattern};

use crate::model::name::Name;
use crate::model::profile::{Function, Profile};
use crate::storage::entry::Kind;
use crate::storage::store::Store;

impl Profile {
    /// Keeps only the top-level functions that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(Function<'_>) -> bool) {
        let kept = (0..self.len()).filter(|&slot| keep(self.function_at(slot)));
        let slots = kept.map(|slot| self.store.slots[slot].clone()).collect();
        let store = Store {
            slots,
            ..std::mem::take(&mut self.store)
        };
        self.replace_store(store, 0);
    }

    /// Keeps only the top-level functions whose name or context `filter` accepts. Against a GUID,
    /// a pattern is one exact name, as in llvm-profdata's `filterFunctions`.
    pub fn retain_matching(&mut self, mut filter: NameFilter) {
        self.retain(|function| filter.accepts(|pattern| matches(pattern, function)));
    }

    /// A copy without vtable counts.
    pub(crate) fn without_vtables(&self) -> Self {
        let mut store = Store::default();
        for function in self.store.iter() {
            let kept = function.body.iter().filter(|entry| !entry.is(Kind::Vtable));
            store.frames.extend(function.key);
            store.entries.extend(kept);
            store.end_function(function.head);
        }
        self.with_store(store)
    }

    /// A copy with only the functions in these slots.
    pub(crate) fn subset(&self, slots: &[usize]) -> Self {
        self.with_store(slots.iter().map(|&slot| self.store.get(slot)).collect())
    }
}

fn matches(pattern: &mut Pattern, function: Function<'_>) -> bool {
    let mut has_name = false;
    for (name, _) in function.frames() {
        if name.as_bytes().is_some() {
            has_name = true;
        } else if name.guid() == Name::from(pattern.as_str()).guid() {
            return true;
        }
    }
    // The text of a context can be far larger than the profile, so it is searched as it streams by.
    has_name && pattern.is_in_stream(&|out| function.context().write_text(out))
}
