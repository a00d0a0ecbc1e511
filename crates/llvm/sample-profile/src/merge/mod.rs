//! Adding up any number of profiles, in memory that follows the result.
//!
//! Inputs are cut into jobs (`jobs`), which threads decode at once. The pieces then go, in order,
//! into a table for their own file (`stage`), so that a file that turns out bad leaves no trace,
//! and from there into the running `sum`.

mod jobs;
mod stage;
mod sum;
mod versions;

use std::fmt;
use std::io::{self, Read, Write};

use self::jobs::{Job, Jobs};
use self::stage::Stage;
use self::sum::Sum;
use crate::error::Result;
use crate::format::text::{self, Block};
use crate::format::{Decoder, Piece, Setup, partial};
use crate::model::guid_name;
use crate::parallel::{Pool, pipeline};
use crate::storage::{Interner, NameId};
use crate::{Context, Name, Profile, ReadOptions};

/// One input of [`Merger::add_all`].
#[derive(Debug)]
pub struct Input<L, R> {
    label: L,
    weight: u64,
    reader: io::Result<R>,
}

impl<L, R> Input<L, R> {
    /// An input whose counts are multiplied by `weight`. `label` comes back with its outcome,
    /// and so does a failure to open it.
    pub fn new(label: L, reader: io::Result<R>, weight: u64) -> Self {
        Self {
            label,
            weight,
            reader,
        }
    }
}

/// What was lost in adding a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// A count stopped at `u64::MAX`.
    Overflow,
    /// The function, or an inlinee of it, has another checksum than in an earlier input, and
    /// was left out.
    ChecksumMismatch,
}

/// Trouble that does not stop a merge.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// What happened.
    pub kind: WarningKind,
    /// To which function.
    pub function: Context,
}

impl fmt::Display for Warning {
    /// A context of more than 4 KiB is cut short.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = io::Cursor::new([0; 4096]);
        let rest = self.function.write_text(&mut text).map_or("...", |()| "");
        let shown = String::from_utf8_lossy(&text.get_ref()[..text.position() as usize]);
        let cause = match self.kind {
            WarningKind::Overflow => "Counter overflow",
            WarningKind::ChecksumMismatch => "Function hash mismatch",
        };
        write!(f, "{shown}{rest}: {cause}")
    }
}

/// Adds up profiles in any mix of encodings.
///
/// Order matters only where inputs disagree: a record keeps the checksum and the attributes of
/// its first source. An input that fails leaves the sum as it was.
#[derive(Debug)]
pub struct Merger {
    options: ReadOptions,
    names: Interner,
    /// The new id of each name that `options` mentions.
    renames: Vec<NameId>,
    sum: Sum,
}

impl Merger {
    /// An empty sum.
    pub fn new(options: ReadOptions) -> Self {
        let (names, mut renames) = (Interner::default(), Vec::new());
        let mut session = names.session();
        for [old, new] in &options.renames {
            let ids = [&**old, &guid_name(Name(old).guid()), new].map(|name| session.intern(name));
            renames.extend(renames.len() as NameId..=ids.into_iter().max().unwrap_or(0));
            ids[..2]
                .iter()
                .for_each(|&old| renames[old as usize] = ids[2]);
        }
        drop(session);
        Self {
            options,
            names,
            renames,
            sum: Sum::default(),
        }
    }

    /// An empty sum of just some of the inputs, for [`write_partial`](Self::write_partial).
    /// Records whose checksums clash are kept apart instead of dropped.
    pub fn for_part(options: ReadOptions) -> Self {
        Self {
            sum: Sum::keeping_versions(),
            ..Self::new(options)
        }
    }

    /// Whether any profile has been added.
    pub fn has_input(&self) -> bool {
        self.sum.traits.is_some()
    }

    /// Adds one profile, with every count multiplied by `weight`.
    pub fn add(&mut self, reader: impl Read + Send, weight: u64) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        self.add_all([Input::new((), Ok(reader), weight)], |(), outcome| {
            outcome.map(|found| warnings = found)
        })?;
        Ok(warnings)
    }

    /// Adds many profiles, which is quicker than adding them one by one. Only one is open at a time.
    ///
    /// `report` gets each input's outcome in order, and stops the merge by returning an error.
    pub fn add_all<L: Send, R: Read + Send, E: Send>(
        &mut self,
        inputs: impl IntoIterator<Item = Input<L, R>, IntoIter: Send>,
        mut report: impl FnMut(L, Result<Vec<Warning>>) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let Self {
            options,
            names,
            renames,
            sum,
        } = self;
        let inputs = inputs.into_iter().map(|input| {
            Input::new(
                input.label,
                input.reader.map(pgokit_parse::text::decode),
                input.weight,
            )
        });
        let (mut jobs, pieces) = (Jobs::new(inputs, options.limits), Pool::<Piece>::default());
        let decode = |block: &mut Block, job: Job<L>| {
            let piece = job.decode.and_then(|decode| {
                let mut piece = pieces.take();
                piece.reset();
                decode.unwrap_or(text::read)(
                    block.bytes(),
                    &mut Decoder::new(
                        &mut piece,
                        Setup {
                            names,
                            options,
                            renames,
                        },
                    ),
                )?;
                Ok(piece)
            });
            block.release();
            (job.start, piece, job.is_last)
        };
        let (mut stage, mut current) = (Stage::default(), None);
        pipeline(
            |block| jobs.next(block),
            decode,
            |(start, piece, is_last)| {
                if start.is_some() {
                    stage.reset();
                    current = start;
                }
                // The rest of an input that failed is passed over.
                let Some((label, weight)) = current.take() else {
                    return Ok(());
                };
                match stage.take_in(piece).map(|spare| pieces.give(spare)) {
                    Ok(()) if is_last => report(label, stage.add_to(sum, weight, names)),
                    Ok(()) => {
                        current = Some((label, weight));
                        Ok(())
                    }
                    Err(error) => report(label, Err(error)),
                }
            },
        )
    }

    /// The sum of all that was added.
    pub fn finish(mut self) -> Profile {
        self.sum.resolve_versions();
        let (symbols, stored_summary) = (
            std::mem::take(&mut self.sum.symbols),
            self.sum.stored_summary.take(),
        );
        let stored_summary = stored_summary.filter(|_| self.renames.is_empty());
        Profile {
            symbols,
            stored_summary,
            ..self.sum.into_layers(self.names).pop().unwrap_or_default()
        }
    }

    /// Writes the sum so far in a format of our own, which any merger takes as an input.
    ///
    /// If a list of inputs is cut into runs, and each is added up by [`for_part`](Self::for_part),
    /// then merging those results in order gives exactly what merging the whole list gives.
    pub fn write_partial(mut self, mut out: impl Write) -> Result<()> {
        let (traits, symbols) = (self.sum.traits, std::mem::take(&mut self.sum.symbols));
        partial::write(
            &self.sum.into_layers(self.names),
            traits,
            &symbols,
            &mut out,
        )
    }
}

impl Profile {
    /// Reads a profile in any encoding. Counts that overflow saturate; to hear of that, or to set
    /// [`ReadOptions`], use a [`Merger`].
    pub fn read(reader: impl Read + Send) -> Result<Self> {
        let mut merger = Merger::new(ReadOptions::new());
        merger.add(reader, 1)?;
        Ok(merger.finish())
    }
}
