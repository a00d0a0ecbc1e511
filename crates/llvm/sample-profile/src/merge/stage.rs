//! Collecting one input until it is known to be whole.

use foldhash::HashSet;

use super::notice::{Warning, WarningKind};
use super::sum::Sum;
use crate::error::{ErrorKind, Result};
use crate::format::decoder::Piece;
use crate::format::text::read::mixed_keys;
use crate::model::context::Context;
use crate::storage::combine::Rule;
use crate::storage::entry::Frame;
use crate::storage::interner::Interner;
use crate::storage::table::Table;

#[derive(Default)]
pub(super) struct Stage {
    table: Table,
    /// What the pieces so far say of the whole input. Its store is used only for rival versions.
    whole: Piece,
    /// A set, since one function may overflow at any number of steps.
    troubled: HashSet<(WarningKind, Vec<Frame>)>,
}

impl Stage {
    pub(super) fn reset(&mut self) {
        self.table.clear();
        self.whole.reset();
        self.troubled = HashSet::default();
    }

    /// Takes in the input's next piece, and gives back its buffers.
    pub(super) fn take_in(&mut self, piece: Result<Piece>) -> Result<Piece> {
        /// Pieces of more entries than this are whole binary files, which are not worth copying.
        const LARGE: usize = 1 << 16;
        let whole = &mut self.whole;
        let mut piece = piece.map_err(|error| error.after_lines(whole.lines))?;
        if let Some(traits) = piece.traits {
            let known = whole.traits.get_or_insert(traits);
            if known.contexts != traits.contexts {
                return Err(mixed_keys().at_line(whole.lines + piece.first_header));
            }
            *known = known.union(traits);
        }
        whole.lines += piece.lines;
        whole.is_empty_profile |= piece.is_empty_profile;
        whole.has_guids = piece.has_guids;
        whole.has_versions = piece.has_versions;
        whole.symbols = std::mem::take(&mut piece.symbols);
        whole.summary = piece.summary.take();

        let mut overflowed = |key: &[Frame]| {
            self.troubled.insert((WarningKind::Overflow, key.to_vec()));
        };
        for &slot in &piece.overflowed {
            overflowed(piece.store.get(slot).key);
        }
        if piece.has_versions {
            std::mem::swap(&mut whole.store, &mut piece.store);
        } else if self.table.is_empty() && piece.store.entries.len() > LARGE {
            self.table = Table::adopt(std::mem::take(&mut piece.store), &mut overflowed);
        } else {
            for function in piece.store.iter() {
                if self.table.add(function, Rule::SameSource).overflow {
                    overflowed(function.key);
                }
            }
        }
        Ok(piece)
    }

    /// Adds the finished input to `sum`.
    pub(super) fn add_to(
        &mut self,
        sum: &mut Sum,
        weight: u64,
        names: &Interner,
    ) -> Result<Vec<Warning>> {
        let whole = &mut self.whole;
        if whole.traits.is_none() && !whole.has_versions && !whole.is_empty_profile {
            return Err(ErrorKind::Unrecognized("it holds no function").into());
        }
        if whole.traits.is_some_and(|traits| !traits.probes) {
            let store = if whole.has_versions {
                &whole.store
            } else {
                self.table.store()
            };
            sum.check_lines(store, names)?;
        }
        let is_all_of_sum = !sum.has_input && weight == 1;
        sum.admit(whole, names)?;
        sum.stored_summary = whole.summary.take().filter(|_| is_all_of_sum);

        let mut warn = |kind, key: &[Frame]| {
            self.troubled.insert((kind, key.to_vec()));
        };
        let store = if whole.has_versions {
            &mut whole.store
        } else {
            self.table.store()
        };
        for slot in store.scale(weight) {
            warn(WarningKind::Overflow, store.get(slot).key);
        }
        if whole.has_versions {
            sum.add_store(&whole.store, names, &mut warn);
        } else {
            sum.add_table(&mut self.table, names, &mut warn);
        }

        let mut warnings = Vec::new();
        for (kind, key) in self.troubled.drain() {
            let function = Context::of_key(&key, |id| names.name(id));
            warnings.push(Warning { function, kind });
        }
        warnings.sort();
        Ok(warnings)
    }
}
