//! Collecting one input until it is known to be whole.

use foldhash::HashSet;
use pgokit_parse::Position;

use super::sum::Sum;
use super::{Warning, WarningKind};
use crate::Context;
use crate::error::{ErrorKind, Result};
use crate::format::{Piece, text};
use crate::storage::{Frame, Interner, Rule, Table};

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
                return Err(text::mixed_keys().at(Position::Line(whole.lines + piece.first_header)));
            }
            *known = known.union(traits);
        }
        whole.lines += piece.lines;
        (whole.has_guids, whole.has_versions) = (piece.has_guids, piece.has_versions);
        (whole.symbols, whole.summary) = (std::mem::take(&mut piece.symbols), piece.summary.take());

        let mut overflowed = |key: &[Frame]| {
            self.troubled.insert((WarningKind::Overflow, key.to_vec()));
        };
        piece
            .overflowed
            .iter()
            .for_each(|&slot| overflowed(piece.store.get(slot).key));
        if piece.has_versions {
            std::mem::swap(&mut whole.store, &mut piece.store);
        } else if self.table.is_empty() && piece.store.entries.len() > LARGE {
            self.table = Table::adopt(std::mem::take(&mut piece.store), overflowed);
        } else {
            piece
                .store
                .iter()
                .filter(|&function| self.table.add(function, Rule::SameSource).overflow)
                .for_each(|function| overflowed(function.key));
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
        if self.whole.traits.is_none() && !self.whole.has_versions {
            return Err(ErrorKind::Unrecognized("it holds no function").into());
        }
        let is_first = sum.traits.is_none();
        sum.admit(&mut self.whole, names)?;
        sum.stored_summary = self
            .whole
            .summary
            .take()
            .filter(|_| is_first && weight == 1);

        let mut warn = |kind, key: &[Frame]| {
            self.troubled.insert((kind, key.to_vec()));
        };
        if self.whole.has_versions {
            let store = &mut self.whole.store;
            store
                .scale(weight)
                .into_iter()
                .for_each(|slot| warn(WarningKind::Overflow, store.get(slot).key));
            sum.add_store(store, names, &mut warn);
        } else {
            let overflowed = [self.table.settle(), self.table.scale(weight)].concat();
            overflowed
                .into_iter()
                .for_each(|slot| warn(WarningKind::Overflow, self.table.store().get(slot).key));
            sum.add_table(&mut self.table, names, &mut warn);
        }
        let warning = |(kind, key): (_, Vec<Frame>)| Warning {
            kind,
            function: Context::of_key(&key, |id| names.name(id)),
        };
        let mut warnings: Vec<Warning> = self.troubled.drain().map(warning).collect();
        warnings.sort_by(|a, b| (&a.function, a.kind as u8).cmp(&(&b.function, b.kind as u8)));
        Ok(warnings)
    }
}
