//! Reading extbinary's section of functions, on several threads if it is large.

use std::sync::atomic::{AtomicU8, Ordering};

use pgokit_parse::Cursor;

use super::read::{self, pick};
use crate::error::{Error, Result};
use crate::format::decoder::{Decoder, Piece, check_items};
use crate::spares::Spares;
use crate::storage::entry::{Entry, Frame, NameId};

/// A run of functions that one thread decodes.
const RUN_BYTES: usize = 64 << 10;
/// Smaller sections are not worth starting threads for.
const MIN_RUNS: usize = 16;
/// A context is used once for its counts and once for its metadata. Without a bound, a few bytes
/// could copy a long one any number of times.
const MAX_USES: u8 = 4;

pub(super) struct StoredContext {
    frames: Vec<Frame>,
    uses: AtomicU8,
}

impl StoredContext {
    pub(super) fn new(frames: Vec<Frame>) -> Self {
        Self {
            frames,
            uses: AtomicU8::new(0),
        }
    }
}

/// What earlier sections said.
#[derive(Default)]
pub(super) struct Tables {
    pub(super) names: Vec<NameId>,
    pub(super) contexts: Vec<StoredContext>,
    pub(super) has_vtables: bool,
    /// Where the next section's functions are said to start. This is only a hint.
    starts: Vec<usize>,
}

impl Tables {
    /// Takes what it can from a section of offsets.
    pub(super) fn note_offsets(&mut self, cursor: &mut Cursor<'_>, max_items: usize) {
        let numbers = std::iter::from_fn(|| usize::try_from(cursor.uleb().ok()?).ok());
        // A count, and then pairs of key and offset.
        self.starts = numbers.skip(2).step_by(2).take(max_items).collect();
        self.starts.sort_unstable();
    }

    /// Reads a function's key and starts the function.
    pub(super) fn start_function(
        &self,
        cursor: &mut Cursor<'_>,
        decoder: &mut Decoder<'_>,
    ) -> Result<()> {
        if !decoder.traits().contexts {
            let name = decoder.renamed(*pick(cursor, &self.names)?);
            decoder.start_function(name, 0);
            return Ok(());
        }
        let offset = cursor.offset();
        let StoredContext { frames, uses } = pick(cursor, &self.contexts)?;
        if uses.fetch_add(1, Ordering::Relaxed) >= MAX_USES {
            return Err(Error::limit(MAX_USES.into(), "records for one context").at_offset(offset));
        }
        decoder.piece.store.frames.extend(frames);
        decoder.push(Entry::root(frames[frames.len() - 1].name, 0));
        Ok(())
    }

    pub(super) fn read_functions(
        &mut self,
        cursor: &mut Cursor<'_>,
        decoder: &mut Decoder<'_>,
    ) -> Result<()> {
        let runs = self.take_runs(cursor.rest());
        if runs.len() >= MIN_RUNS && decoder.piece.store.slots.is_empty() {
            if self.read_runs(&runs, decoder).is_ok() {
                cursor.bytes(cursor.rest().len())?;
                return Ok(());
            }
            // Either the offsets or the functions are wrong; reading in order tells which.
            decoder.piece.store.clear();
            decoder.piece.overflowed.clear();
            for context in &mut self.contexts {
                *context.uses.get_mut() = 0;
            }
        }
        self.read_in_order(cursor, decoder)
    }

    /// Cuts the section at some of the places where functions are said to start.
    fn take_runs<'a>(&mut self, section: &'a [u8]) -> Vec<&'a [u8]> {
        let mut runs = Vec::new();
        let mut run_start = 0;
        for start in std::mem::take(&mut self.starts) {
            if (run_start + RUN_BYTES..section.len()).contains(&start) {
                runs.push(&section[run_start..start]);
                run_start = start;
            }
        }
        runs.push(&section[run_start..]);
        runs
    }

    fn read_runs(&self, runs: &[&[u8]], decoder: &mut Decoder<'_>) -> Result<()> {
        let setup = decoder.setup;
        let traits = *decoder.traits();
        let max_items = decoder.max_items;
        let spare_pieces = Spares::<Piece>::default();
        let decode = |(): &mut (), run: &&[u8]| -> Result<Piece> {
            let mut piece = spare_pieces.take();
            piece.reset();
            let mut decoder = Decoder::new(&mut piece, setup);
            decoder.set_traits(traits);
            decoder.max_items = max_items;
            self.read_in_order(&mut Cursor::new(run), &mut decoder)?;
            drop(decoder);
            Ok(piece)
        };
        let whole = &mut *decoder.piece;
        let append = |piece: Result<Piece>| {
            let piece = piece?;
            for slot in &piece.overflowed {
                whole.overflowed.push(whole.store.slots.len() + slot);
            }
            for function in piece.store.iter() {
                whole.store.push(function);
            }
            spare_pieces.give_back(piece);
            check_items(whole.store.slots.len(), max_items)
        };
        let mut runs = runs.iter();
        pgokit_parallel::pipeline(|()| runs.next(), decode, append)
    }

    fn read_in_order(&self, cursor: &mut Cursor<'_>, decoder: &mut Decoder<'_>) -> Result<()> {
        while !cursor.is_empty() {
            decoder.check_items(decoder.piece.store.slots.len())?;
            let head = cursor.uleb()?;
            let root = decoder.entry_count();
            self.start_function(cursor, decoder)?;
            decoder.piece.store.entries[root].count = cursor.uleb()?;
            read::record(cursor, decoder, &self.names, self.has_vtables)?;
            decoder.end_function(head);
        }
        Ok(())
    }
}
