//! Reading inputs into a sum.

use std::io::{Read, Write};
use std::path::Path;

use super::input::{Input, Label};
use super::jobs::{Job, Jobs};
use super::notice::{Notice, Warning};
use super::stage::Stage;
use super::sum::Sum;
use super::versions::KeepVersion;
use crate::error::{Error, ErrorKind, Result};
use crate::format::decoder::{Decoder, Piece, Setup};
use crate::format::detect::Encoding;
use crate::format::read_options::{DiscriminatorPass, ReadOptions};
use crate::format::text::blocks::Block;
use crate::model::name::{Name, guid_name};
use crate::model::profile::Profile;
use crate::spares::Spares;
use crate::storage::entry::NameId;
use crate::storage::interner::Interner;

/// Hears of each input's outcome in order, and stops the merge by returning an error.
type Report<'a> = dyn FnMut(Label, Result<Vec<Warning>>) -> Result<()> + Send + 'a;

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
    keep: KeepVersion,
    bytes_read: u64,
}

impl Merger {
    /// An empty sum.
    pub fn new(options: ReadOptions) -> Self {
        let names = Interner::default();
        Self {
            renames: intern_renames(&options, &names),
            sum: Sum::new(&options),
            options,
            names,
            keep: KeepVersion::First,
            bytes_read: 0,
        }
    }

    /// An empty sum that keeps this version of each function whose checksums differ. With
    /// [`KeepVersion::Last`] that is not known until the end, so there is no [`Warning`] of it; see
    /// [`Profile::mismatched_samples`].
    pub fn keeping(options: ReadOptions, keep: KeepVersion) -> Self {
        let mut merger = Self::new(options);
        merger.keep = keep;
        merger.sum.keeps_versions = keep != KeepVersion::First;
        merger
    }

    /// Whether any profile has been added.
    pub fn has_input(&self) -> bool {
        self.sum.has_input
    }

    pub(super) fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    /// Adds one encoded profile, with every count multiplied by `weight`.
    pub fn add(&mut self, reader: impl Read + Send, weight: u64) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        let mut input = [Input::reader(reader).weight(weight)].into_iter();
        self.read(&mut input, &mut |_, outcome| {
            warnings = outcome?;
            Ok(())
        })?;
        Ok(warnings)
    }

    /// Adds a profile that is in memory, with every count multiplied by `weight`.
    pub fn add_profile(&mut self, profile: &Profile, weight: u64) -> Result<Vec<Warning>> {
        let setup = Setup {
            names: &self.names,
            options: &self.options,
            renames: &self.renames,
        };
        let mut piece = Piece::default();
        Decoder::new(&mut piece, setup).copy_profile(profile);
        let mut stage = Stage::default();
        stage.take_in(Ok(piece))?;
        stage.add_to(&mut self.sum, weight, &self.names)
    }

    /// Adds many profiles, which is quicker than adding them one by one. Only one is open at a time.
    ///
    /// [`ReadOptions::failure_mode`] says whether an unreadable input is skipped. `notify` hears of
    /// those and of all warnings, in the order of the inputs.
    pub fn add_all<'r>(
        &mut self,
        inputs: impl IntoIterator<Item = Input<'r>, IntoIter: Send>,
        mut notify: impl FnMut(Notice) + Send,
    ) -> Result<()> {
        self.add_inputs(&mut inputs.into_iter().fuse(), &mut notify)
    }

    fn add_inputs<'r>(
        &mut self,
        inputs: &mut (dyn Iterator<Item = Input<'r>> + Send),
        notify: &mut (dyn FnMut(Notice) + Send),
    ) -> Result<()> {
        let failure_mode = self.options.failure_mode;
        let output = self.options.output.clone();
        let may_skip = |label: &Label, error: &Error| {
            // Of two kinds of profile, we cannot tell which is the wrong one.
            let is_of_other_kind = matches!(
                error.kind(),
                ErrorKind::Incompatible { .. } | ErrorKind::MovedLines { .. }
            );
            let name = label.name.as_deref().unwrap_or(Path::new(""));
            !label.is_required
                && !is_of_other_kind
                && failure_mode.may_skip(name, output.as_deref())
        };
        let mut seen = 0;
        let mut skipped = 0;
        self.read(inputs, &mut |label, outcome| {
            seen += 1;
            match outcome {
                Ok(warnings) => {
                    for warning in warnings {
                        let input = label.name.clone();
                        notify(Notice::Function { input, warning });
                    }
                }
                Err(error) if may_skip(&label, &error) => {
                    skipped += 1;
                    notify(Notice::Skipped(error));
                }
                Err(error) => return Err(error),
            }
            Ok(())
        })?;
        if seen == 0 {
            return Err(ErrorKind::NoInputs.into());
        }
        if skipped > 0 {
            notify(Notice::SkippedInAll {
                skipped,
                inputs: seen,
            });
        }
        Ok(())
    }

    fn read<'r>(
        &mut self,
        inputs: &mut (dyn Iterator<Item = Input<'r>> + Send),
        report: &mut Report<'_>,
    ) -> Result<()> {
        let setup = Setup {
            names: &self.names,
            options: &self.options,
            renames: &self.renames,
        };
        let mut jobs = Jobs::new(inputs, &self.options, &mut self.bytes_read);
        let spare_pieces = Spares::<Piece>::default();
        let decode = |block: &mut Block, job: Job<Encoding>| {
            let content = job.content.and_then(|encoding| {
                let mut piece = spare_pieces.take();
                piece.reset();
                encoding.decode(block.bytes(), &mut Decoder::new(&mut piece, setup))?;
                Ok(piece)
            });
            block.release();
            Job {
                starts: job.starts,
                is_last: job.is_last,
                content,
            }
        };

        let mut stage = Stage::default();
        let mut current = None;
        let collect = |job: Job<Piece>| {
            if job.starts.is_some() {
                stage.reset();
                current = job.starts;
            }
            // The rest of an input that failed is passed over.
            let Some(label) = current.take() else {
                return Ok(());
            };
            let staged = stage.take_in(job.content);
            let staged = staged.map(|spare| spare_pieces.give_back(spare));
            if staged.is_ok() && !job.is_last {
                current = Some(label);
                return Ok(());
            }
            let mut outcome =
                staged.and_then(|()| stage.add_to(&mut self.sum, label.weight, setup.names));
            if let Some(name) = &label.name {
                outcome = outcome.map_err(|error| error.in_file(name));
            }
            report(label, outcome)
        };
        pgokit_parallel::pipeline(|block| jobs.next(block), decode, collect)
    }

    /// The sum of all that was added.
    pub fn finish(mut self) -> Profile {
        let keeps_all_bits = self.options.discriminator_pass == DiscriminatorPass::Last;
        if !self.renames.is_empty() || !keeps_all_bits {
            self.sum.stored_summary = None;
        }
        self.sum.into_profile(self.names, self.keep)
    }
}

/// Gives the names in the renamings the first ids, and maps each of those to its new one. A GUID is
/// renamed as its name is.
fn intern_renames(options: &ReadOptions, names: &Interner) -> Vec<NameId> {
    let mut session = names.session();
    let mut new_ids: Vec<NameId> = Vec::new();
    for [old, new] in &options.renames {
        let old_id = session.intern(old);
        let guid_id = session.intern(&guid_name(Name(old).guid()));
        let new_id = session.intern(new);
        // Ids that are new stand for themselves.
        new_ids.extend(new_ids.len() as NameId..=old_id.max(guid_id).max(new_id));
        new_ids[old_id as usize] = new_id;
        new_ids[guid_id as usize] = new_id;
    }
    new_ids
}

/// Adds up just some of the inputs, for a later merge to finish. Records whose checksums clash are
/// kept apart instead of dropped.
///
/// If a list of inputs is cut into runs, and each is added up by one of these, then merging their
/// results in order gives exactly what merging the whole list gives.
#[derive(Debug)]
pub struct PartialMerger(Merger);

impl PartialMerger {
    /// An empty sum.
    pub fn new(options: ReadOptions) -> Self {
        let mut merger = Merger::new(options);
        merger.sum.keeps_versions = true;
        Self(merger)
    }

    /// See [`Merger::add`].
    pub fn add(&mut self, reader: impl Read + Send, weight: u64) -> Result<Vec<Warning>> {
        self.0.add(reader, weight)
    }

    /// See [`Merger::add_profile`].
    pub fn add_profile(&mut self, profile: &Profile, weight: u64) -> Result<Vec<Warning>> {
        self.0.add_profile(profile, weight)
    }

    /// See [`Merger::add_all`].
    pub fn add_all<'r>(
        &mut self,
        inputs: impl IntoIterator<Item = Input<'r>, IntoIter: Send>,
        notify: impl FnMut(Notice) + Send,
    ) -> Result<()> {
        self.0.add_all(inputs, notify)
    }

    /// Writes the sum in a format of our own, which any merger takes as an input.
    pub fn write(self, mut out: impl Write) -> Result<()> {
        self.0.sum.write_partial(self.0.names, &mut out)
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

    /// Adds the counts of `other`, by the rules of a [`Merger`]. This copies both profiles, so use
    /// [`Merger::add_profile`] to add up many. After an error nothing has changed.
    pub fn add(&mut self, other: &Profile) -> Result<Vec<Warning>> {
        let mut merger = Merger::new(ReadOptions::new());
        merger.add_profile(self, 1)?;
        let warnings = merger.add_profile(other, 1)?;
        let earlier = self.mismatched_samples();
        *self = merger.finish();
        self.mismatches.samples = self.mismatches.samples.saturating_add(earlier);
        Ok(warnings)
    }
}
