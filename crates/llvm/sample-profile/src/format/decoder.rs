//! What every reader writes into.

use crate::error::{Error, Result};
use crate::model::Traits;
use crate::storage::{Entry, Frame, Interner, NameId, Normalizer, Session, Store};
use crate::{Limits, Location, ReadOptions, Summary};

/// A decoded file, or a block of a text file.
#[derive(Debug, Default)]
pub(crate) struct Piece {
    pub(crate) store: Store,
    /// `None` if it says nothing of its kind, like a block of comments.
    pub(crate) traits: Option<Traits>,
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
        let limits = Limits {
            depth: setup.options.limits.depth.min(Entry::MAX_DEPTH),
            ..setup.options.limits
        };
        Self {
            piece,
            names: setup.names.session(),
            limits,
            setup,
            max_items: usize::MAX,
            discriminator_mask: u32::MAX,
            normalizer: Normalizer::default(),
        }
    }

    /// Says what kind of profile this is, before any location is read.
    pub(crate) fn set_traits(&mut self, traits: Traits) {
        if traits.flow_sensitive {
            self.discriminator_mask =
                u32::MAX.unbounded_shr(self.setup.options.dropped_discriminator_bits);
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

    /// Checks the length of a context, or the depth of an inlinee.
    #[inline]
    pub(crate) fn check_depth(&self, depth: usize) -> Result<()> {
        if depth > self.limits.depth {
            let unit = "frames in a context or levels of inlining";
            return Err(Error::limit(self.limits.depth, unit));
        }
        Ok(())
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
        if self
            .normalizer
            .normalize(&mut store.entries, start)
            .overflow
        {
            self.piece.overflowed.push(store.slots.len());
        }
        store.end_function(head);
    }
}

#[inline]
pub(super) fn check_items(items: usize, max_items: usize) -> Result<()> {
    if items > max_items {
        let unit = "items in one table or function of a file this small";
        return Err(Error::limit(max_items, unit));
    }
    Ok(())
}
