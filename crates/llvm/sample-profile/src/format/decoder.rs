//! What every reader writes into.

use super::limits::Limits;
use super::read_options::ReadOptions;
use crate::error::{Error, Result};
use crate::model::location::Location;
use crate::model::profile::Profile;
use crate::model::summary::Summary;
use crate::model::traits::Traits;
use crate::storage::entry::{Entry, Frame, Kind, NameId};
use crate::storage::forest::Normalizer;
use crate::storage::interner::{Interner, Session};
use crate::storage::store::Store;

/// A decoded file, or a block of a text file.
#[derive(Debug, Default)]
pub(crate) struct Piece {
    pub(crate) store: Store,
    /// `None` if it says nothing of its kind, like a block of comments.
    pub(crate) traits: Option<Traits>,
    /// It is a profile, though one without functions or a kind.
    pub(crate) is_empty_profile: bool,
    pub(crate) has_guids: bool,
    /// Repeated keys are rival versions of a function, rather than parts of one.
    pub(crate) has_versions: bool,
    /// Slots in which a sum overflowed.
    pub(crate) overflowed: Vec<usize>,
    pub(crate) symbols: Vec<Box<[u8]>>,
    pub(crate) summary: Option<Summary>,
    /// For text: how many lines it has, and on which one its first header is.
    pub(crate) lines: u64,
    pub(crate) first_header: u64,
}

impl Piece {
    /// Empties it, but keeps the store's memory.
    pub(crate) fn reset(&mut self) {
        self.store.clear();
        *self = Self {
            store: std::mem::take(&mut self.store),
            ..Self::default()
        };
    }
}

/// What all the decoders of a merge share.
#[derive(Clone, Copy)]
pub(crate) struct Setup<'a> {
    pub(crate) names: &'a Interner,
    pub(crate) options: &'a ReadOptions,
    /// The new id of each of the first few names.
    pub(crate) renames: &'a [NameId],
}

/// Builds a [`Piece`], applying the [`ReadOptions`].
///
/// A reader pushes a function's frames and entries onto the store, in any order of siblings,
/// and then calls [`end_function`](Self::end_function).
pub(crate) struct Decoder<'a> {
    pub(crate) piece: &'a mut Piece,
    pub(crate) names: Session<'a>,
    pub(crate) limits: Limits,
    pub(crate) setup: Setup<'a>,
    /// The most items in one table or function. Only a compressed file needs this bound.
    pub(crate) max_items: usize,
    discriminator_mask: u32,
    normalizer: Normalizer,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(piece: &'a mut Piece, setup: Setup<'a>) -> Self {
        Self {
            piece,
            names: setup.names.session(),
            limits: setup.options.limits,
            setup,
            max_items: usize::MAX,
            discriminator_mask: u32::MAX,
            normalizer: Normalizer::default(),
        }
    }

    /// Says what kind of profile this is, before any location is read.
    pub(crate) fn set_traits(&mut self, traits: Traits) {
        if traits.flow_sensitive {
            self.discriminator_mask = self.setup.options.discriminator_pass.mask();
        }
        self.piece.traits = Some(traits);
    }

    /// The traits of a file whose format cannot state them.
    pub(crate) fn assumed_traits(&self) -> Traits {
        Traits {
            flow_sensitive: self.setup.options.flow_sensitive,
            ..Traits::default()
        }
    }

    pub(crate) fn traits(&mut self) -> &mut Traits {
        self.piece.traits.get_or_insert_default()
    }

    #[inline]
    pub(crate) fn location(&self, line: u32, discriminator: u32) -> Location {
        Location::new(line, discriminator & self.discriminator_mask)
    }

    /// The id that the function with this id goes by.
    #[inline]
    pub(crate) fn renamed(&self, id: NameId) -> NameId {
        self.setup.renames.get(id as usize).copied().unwrap_or(id)
    }

    #[inline]
    pub(crate) fn push(&mut self, entry: Entry) {
        self.piece.store.entries.push(entry);
    }

    /// How many entries have been pushed in all.
    #[inline]
    pub(crate) fn entry_count(&self) -> usize {
        self.piece.store.entries.len()
    }

    /// Checks the length of a context, or the depth of an inlinee, that is at `offset`.
    #[inline]
    pub(crate) fn check_depth_at(&self, depth: usize, offset: u64) -> Result<()> {
        let checked = self.limits.check_depth(depth);
        checked.map_err(|error| error.at_offset(offset))
    }

    /// Checks the size of a table, or of a function.
    #[inline]
    pub(crate) fn check_items(&self, items: usize) -> Result<()> {
        check_items(items, self.max_items)
    }

    /// Starts a function with a plain name.
    pub(crate) fn start_function(&mut self, name: NameId, total: u64) {
        self.piece.store.frames.push(Frame::leaf(name));
        self.push(Entry::root(name, total));
    }

    /// Makes a function of all that was pushed since the last one.
    pub(crate) fn end_function(&mut self, head: u64) {
        let store = &mut self.piece.store;
        let start = store.slots.last().map_or(0, |last| last.body.end);
        let trouble = self.normalizer.normalize(&mut store.entries, start);
        if trouble.overflow {
            self.piece.overflowed.push(store.slots.len());
        }
        store.end_function(head);
    }

    /// Takes in a profile that is already in memory.
    pub(crate) fn copy_profile(&mut self, profile: &Profile) {
        self.piece.symbols.extend(profile.symbols.iter().cloned());
        if profile.is_empty() {
            self.piece.is_empty_profile = true;
            return;
        }
        self.set_traits(profile.traits.union(self.assumed_traits()));
        self.piece.has_guids = profile.names().any(|name| name.as_bytes().is_none());
        let names: Vec<&[u8]> = profile.names.iter().map(|name| &**name).collect();
        let ids = self.names.intern_all(&names);
        for function in profile.store.iter() {
            for &(mut frame) in function.key {
                frame.name = self.renamed(ids[frame.name as usize]);
                self.piece.store.frames.push(frame);
            }
            for &(mut entry) in function.body {
                entry.name = match entry.kind() {
                    Kind::Meta | Kind::Line => 0,
                    Kind::Vtable => ids[entry.name as usize],
                    Kind::Target | Kind::Record => self.renamed(ids[entry.name as usize]),
                };
                entry.location =
                    self.location(entry.location.line(), entry.location.discriminator());
                self.push(entry);
            }
            self.end_function(function.head);
        }
    }
}

/// `table[index]`, where the index came from `offset` in a file.
#[inline]
pub(super) fn lookup<T>(table: &[T], index: u64, offset: u64) -> Result<&T> {
    match table.get(usize::try_from(index).unwrap_or(usize::MAX)) {
        Some(item) => Ok(item),
        None => Err(past_the_end(table.len(), index, offset)),
    }
}

#[cold]
fn past_the_end(len: usize, index: u64, offset: u64) -> Error {
    let cause = format!("index {index} is past the end of a table of {len} names");
    Error::malformed_at(offset, cause)
}

#[inline]
pub(super) fn check_items(items: usize, max_items: usize) -> Result<()> {
    if items > max_items {
        let unit = "items in one table or function of a file this small";
        return Err(Error::limit(max_items, unit));
    }
    Ok(())
}
