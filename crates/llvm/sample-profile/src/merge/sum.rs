//! The running sum of a merge.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;

use foldhash::HashMap;

use super::moved_lines::MovedLines;
use super::notice::WarningKind;
use super::versions::{KeepVersion, layer_for};
use crate::error::{ErrorKind, Result};
use crate::format::decoder::Piece;
use crate::format::partial;
use crate::format::read_options::ReadOptions;
use crate::model::name::{Name, guid_name};
use crate::model::profile::Profile;
use crate::model::summary::Summary;
use crate::model::traits::Traits;
use crate::storage::combine::Rule;
use crate::storage::entry::{Frame, NameId};
use crate::storage::interner::Interner;
use crate::storage::store::Store;
use crate::storage::table::Table;

/// Hears of trouble with the function of a key.
type Warn<'a> = dyn FnMut(WarningKind, &[Frame]) + 'a;

#[derive(Debug, Default)]
pub(super) struct Sum {
    /// Layer *k* holds the *k*th version of each function. A plain merge has one layer.
    layers: Vec<Table>,
    pub(super) keeps_versions: bool,
    /// Set once an input has GUIDs for names. From then on every name is replaced by its GUID.
    guids: Option<Guids>,
    traits: Option<Traits>,
    symbols: BTreeSet<Box<[u8]>>,
    /// `None` if inputs are added whatever their lines.
    moved_lines: Option<MovedLines>,
    pub(super) has_input: bool,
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
    pub(super) fn new(options: &ReadOptions) -> Self {
        Self {
            moved_lines: (!options.allow_moved_lines).then(MovedLines::default),
            ..Self::default()
        }
    }

    /// Refuses a line-based input whose lines have moved since an earlier one.
    pub(super) fn check_lines(&mut self, input: &Store, names: &Interner) -> Result<()> {
        let Some(moved) = self
            .moved_lines
            .as_mut()
            .and_then(|lines| lines.check(input))
        else {
            return Ok(());
        };
        let function = Name(&names.name(moved.function)).demangled();
        Err(ErrorKind::MovedLines {
            function,
            distance: moved.distance,
        }
        .into())
    }

    /// Checks that an input of this kind may be added, and takes over what is not functions.
    pub(super) fn admit(&mut self, input: &mut Piece, names: &Interner) -> Result<()> {
        if let Some(traits) = input.traits {
            let known = self.traits.get_or_insert(traits);
            traits.check_compatible(*known)?;
            *known = known.union(traits);
        }
        self.has_input |= input.traits.is_some() || input.is_empty_profile;
        self.symbols.extend(input.symbols.drain(..));
        if input.has_guids && self.guids.is_none() {
            let guids = self.guids.insert(Guids::default());
            for layer in &mut self.layers {
                layer.rename(&mut |id| guids.of(id, names));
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
        const BATCH: usize = 32;
        let guids = self.guids.as_mut();
        let by_guid = guids.map(|guids| store.renamed(&mut |id| guids.of(id, names)));
        let added = by_guid.as_ref().unwrap_or(store);
        for (index, (function, original)) in added.iter().zip(store.iter()).enumerate() {
            if index % BATCH == 0
                && let Some(first_layer) = self.layers.first()
            {
                let batch = added.slots[index..].iter().take(BATCH);
                first_layer.prefetch(batch.map(|slot| added.view(slot)));
            }
            let layer = if self.keeps_versions {
                layer_for(&self.layers, function)
            } else {
                0
            };
            if layer == self.layers.len() {
                self.layers.push(Table::default());
            }
            let trouble = self.layers[layer].add(function, Rule::FirstWins);
            if trouble.overflow {
                warn(WarningKind::Overflow, original.key);
            }
            if trouble.mismatch {
                warn(WarningKind::ChecksumMismatch, original.key);
            }
        }
    }

    /// The sum, with one version of each function.
    pub(super) fn into_profile(mut self, names: Interner, keep: KeepVersion) -> Profile {
        let mut layers = std::mem::take(&mut self.layers);
        if keep == KeepVersion::Last {
            layers.reverse();
        }
        let mut layers = layers.into_iter();
        let mut winners = layers.next().unwrap_or_default();
        for layer in layers {
            for function in layer.into_store().iter() {
                winners.add(function, Rule::FirstWins);
            }
        }
        let mismatches = winners.mismatches();
        let mut profile = self.seal(winners, &names.into_names());
        profile.mismatches = mismatches;
        profile.symbols = self.symbols;
        profile.stored_summary = self.stored_summary;
        profile
    }

    /// Writes the sum with all versions.
    pub(super) fn write_partial(mut self, names: Interner, out: &mut dyn Write) -> Result<()> {
        let names = names.into_names();
        let layers = std::mem::take(&mut self.layers).into_iter();
        let layers: Vec<Profile> = layers.map(|layer| self.seal(layer, &names)).collect();
        partial::write(&layers, self.traits, &self.symbols, out)
    }

    /// A layer as a profile, with the names back where they are known.
    fn seal(&self, layer: Table, names: &[Arc<[u8]>]) -> Profile {
        let mut store = layer.into_store();
        if let Some(guids) = &self.guids
            && !guids.names.is_empty()
        {
            store = store.renamed(&mut |id| guids.names.get(&id).copied().unwrap_or(id));
        }
        Profile::seal(store, names, self.traits.unwrap_or_default())
    }
}
