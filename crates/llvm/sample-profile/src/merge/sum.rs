//! The running sum of a merge.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{WarningKind, versions};
use crate::error::Result;
use crate::format::Piece;
use crate::model::{Traits, guid_name};
use crate::storage::{Frame, Interner, NameId, Rule, Store, Table, View};
use crate::{Name, Profile, Summary};

/// Hears of trouble with the function of a key.
type Warn<'a> = dyn FnMut(WarningKind, &[Frame]) + 'a;

#[derive(Debug, Default)]
pub(super) struct Sum {
    /// Layer *k* holds the *k*th version of each function. A plain merge has one layer.
    layers: Vec<Table>,
    keeps_versions: bool,
    /// Set once an input has GUIDs for names. From then on every name is replaced by its GUID.
    guids: Option<Guids>,
    pub(super) traits: Option<Traits>,
    pub(super) symbols: BTreeSet<Box<[u8]>>,
    pub(super) stored_summary: Option<Summary>,
}

/// Maps names to their GUIDs and back.
#[derive(Debug, Default)]
struct Guids {
    of_name: HashMap<NameId, NameId>,
    names: HashMap<NameId, NameId>,
}

impl Guids {
    fn of(&mut self, id: NameId, names: &Interner) -> NameId {
        *self.of_name.entry(id).or_insert_with(|| {
            let name = names.name(id);
            let guid = names.session().intern(&guid_name(Name(&name).guid()));
            // A GUID spelled in decimal is no better than the GUID, and must not hide the name.
            if guid != id && !name.iter().all(u8::is_ascii_digit) {
                self.names.entry(guid).or_insert(id);
            }
            guid
        })
    }
}

impl Sum {
    pub(super) fn keeping_versions() -> Self {
        Self {
            keeps_versions: true,
            ..Self::default()
        }
    }

    /// Checks that an input of this kind may be added, and takes over what is not functions.
    pub(super) fn admit(&mut self, input: &mut Piece, names: &Interner) -> Result<()> {
        if let Some(traits) = input.traits {
            let known = self.traits.get_or_insert(traits);
            traits.check_compatible(*known)?;
            *known = known.union(traits);
        }
        self.symbols.extend(input.symbols.drain(..));
        if input.has_guids && self.guids.is_none() {
            let guids = self.guids.insert(Guids::default());
            for layer in &mut self.layers {
                *layer = Table::renamed(layer.store(), |id| guids.of(id, names));
            }
        }
        Ok(())
    }

    /// Adds an input whose keys are distinct. The first is taken over rather than copied.
    pub(super) fn add_table(&mut self, table: &mut Table, names: &Interner, warn: &mut Warn<'_>) {
        if self.layers.is_empty() && self.guids.is_none() {
            self.layers.push(std::mem::take(table));
        } else {
            self.add_store(table.store(), names, warn);
        }
    }

    pub(super) fn add_store(&mut self, store: &Store, names: &Interner, warn: &mut Warn<'_>) {
        let by_guid = self
            .guids
            .as_mut()
            .map(|guids| store.renamed(|id| guids.of(id, names)));
        for (function, original) in by_guid.as_ref().unwrap_or(store).iter().zip(store.iter()) {
            let trouble = self.layer_for(function).add(function, Rule::FirstWins);
            if trouble.overflow {
                warn(WarningKind::Overflow, original.key);
            }
            if trouble.mismatch {
                warn(WarningKind::ChecksumMismatch, original.key);
            }
        }
    }

    fn layer_for(&mut self, function: View<'_>) -> &mut Table {
        let layer = if self.keeps_versions {
            versions::layer_for(&self.layers, function)
        } else {
            0
        };
        if layer == self.layers.len() {
            self.layers.push(Table::default());
        }
        &mut self.layers[layer]
    }

    /// Leaves exactly one layer, with all versions folded into it.
    pub(super) fn resolve_versions(&mut self) {
        if let [first, later @ ..] = &mut self.layers[..] {
            for function in later.iter().flat_map(|layer| layer.store().iter()) {
                first.add(function, Rule::FirstWins);
            }
        }
        self.layers.resize_with(1, Table::default);
    }

    /// Each layer as a profile, with the names back where they are known.
    pub(super) fn into_layers(self, names: Interner) -> Vec<Profile> {
        let names = names.into_names();
        let seal = |layer: Table| {
            let store = match self.guids.as_ref().filter(|guids| !guids.names.is_empty()) {
                Some(guids) => layer
                    .store()
                    .renamed(|id| guids.names.get(&id).copied().unwrap_or(id)),
                None => layer.into_store(),
            };
            Profile::seal(store, &names, self.traits.unwrap_or_default())
        };
        self.layers.into_iter().map(seal).collect()
    }
}
