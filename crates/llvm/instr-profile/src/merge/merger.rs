//! Reading inputs into a sum.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use pgokit_fs::FailureMode;

use super::input::{Input, Loaded};
use super::notice::{Notice, Warning};
use super::options::MergeOptions;
use super::sum::{Scope, Sum};
use super::traces::{TraceSample, priorities};
use crate::error::{Error, ErrorKind, Result};
use crate::format::partial::{self, History, Partial};
use crate::format::read::{Buffer, Decoded, Decoder};
use crate::model::kind::Kind;
use crate::model::profile::Profile;
use crate::model::version::IndexVersion;

type Notify<'a> = dyn FnMut(Notice) + Send + 'a;

/// Adds up profiles in any mix of encodings and versions.
///
/// Records with the same name and hash add up. If their shapes differ, the first one stays. An input
/// that fails leaves the sum as it was.
#[derive(Debug)]
pub struct Merger {
    decoder: Decoder,
    state: State,
}

/// All that has been added.
#[derive(Debug)]
struct State {
    options: MergeOptions,
    scope: Scope,
    sum: Sum,
    kind: Kind,
    source_version: Option<IndexVersion>,
    binary_ids: BTreeSet<Vec<u8>>,
    traces: TraceSample,
    /// With those that were empty, and those behind partial results.
    inputs_read: u64,
}

/// How the inputs of one call fared.
#[derive(Default)]
struct Outcomes {
    inputs: u64,
    failed: u64,
    empty: u64,
    bytes: u64,
}

impl Merger {
    /// An empty sum.
    pub fn new(options: MergeOptions) -> Self {
        Self::with_scope(options, Scope::Whole)
    }

    fn with_scope(mut options: MergeOptions, scope: Scope) -> Self {
        Self {
            decoder: Decoder::new(&options.read),
            state: State {
                scope,
                sum: Sum::new(scope, std::mem::take(&mut options.renames)),
                kind: Kind::default(),
                source_version: None,
                binary_ids: BTreeSet::new(),
                traces: TraceSample::new(options.max_traces, options.max_trace_length),
                inputs_read: 0,
                options,
            },
        }
    }

    /// Adds one input.
    pub fn add(&mut self, input: Input<'_>) -> Result<Vec<Warning>> {
        let loaded = input.load(&self.decoder, &mut Buffer::default());
        let name = loaded.name.as_deref();
        let added = loaded
            .content
            .and_then(|content| self.state.add(content, loaded.weight, name));
        added.map_err(|error| in_input(error, name))
    }

    /// Adds a profile that is in memory, with every count multiplied by `weight`.
    pub fn add_profile(&mut self, profile: &Profile, weight: u64) -> Result<Vec<Warning>> {
        self.state.add_profile(profile, weight, None)?;
        Ok(self.state.sum.take_warnings())
    }

    /// Adds many inputs, which are read on several threads.
    ///
    /// `notify` hears of every input that is damaged, and of all warnings, in the order of the
    /// inputs. Then [`MergeOptions::failure_mode`] says whether the result is an error.
    pub fn add_all<'r>(
        &mut self,
        inputs: impl IntoIterator<Item = Input<'r>, IntoIter: Send>,
        mut notify: impl FnMut(Notice) + Send,
    ) -> Result<()> {
        self.add_inputs(&mut inputs.into_iter().fuse(), &mut notify)
    }

    fn add_inputs(
        &mut self,
        inputs: &mut (dyn Iterator<Item = Input<'_>> + Send),
        notify: &mut Notify<'_>,
    ) -> Result<()> {
        let Self { decoder, state } = self;
        let mut outcomes = Outcomes::default();
        pgokit_parallel::pipeline(
            |_| inputs.next(),
            |buffer: &mut Buffer, input: Input<'_>| input.load(decoder, buffer),
            |loaded| state.add_loaded(loaded, &mut outcomes, notify),
        )?;
        let Outcomes {
            inputs,
            failed,
            empty,
            ..
        } = outcomes;
        if inputs == 0 {
            return Err(ErrorKind::NoInputs.into());
        }
        if empty > 0 {
            notify(Notice::Empty(empty));
        }
        let is_failure = match state.options.failure_mode {
            FailureMode::Any => failed > 0,
            // Other parts of the merge may have good inputs.
            FailureMode::All => state.inputs_read == 0 && state.scope == Scope::Whole,
            FailureMode::Warn => false,
        };
        if is_failure {
            let failed = if failed == 0 { inputs } else { failed };
            return Err(ErrorKind::TooManyFailures { failed, inputs }.into());
        }
        if failed > 0 {
            notify(Notice::Skipped { failed, inputs });
        }
        Ok(())
    }

    /// The sum, filtered as the options say.
    pub fn finish(self) -> Profile {
        self.finish_with(&mut drop)
    }

    pub(super) fn finish_with(self, notify: &mut dyn FnMut(Notice)) -> Profile {
        // The layouts take as much memory as the sum, and are done with.
        drop(self.decoder);
        let options = self.state.options.clone();
        let (mut profile, sum, _) = self.state.into_parts();
        profile.records = sum.into_records();
        if !options.keep_vtable_names {
            profile.vtable_names.clear();
        }
        if !options.filter.is_empty() {
            let names =
                |profile: &Profile| profile.records.chunk_by(|a, b| a.name == b.name).count();
            let before = names(&profile);
            profile.retain_matching(options.filter);
            notify(Notice::Filtered {
                before,
                after: names(&profile),
            });
        }
        if options.sparse {
            profile.drop_uncovered();
        }
        profile
    }
}

fn in_input(error: Error, name: Option<&Path>) -> Error {
    match name {
        Some(name) => error.in_file(name),
        None => error,
    }
}

impl State {
    fn add_loaded(
        &mut self,
        loaded: Loaded,
        outcomes: &mut Outcomes,
        notify: &mut Notify<'_>,
    ) -> Result<()> {
        outcomes.inputs += 1;
        outcomes.bytes += loaded.bytes;
        self.options.progress.report(outcomes.bytes, None);
        let name = loaded.name.as_deref();
        let is_partial = matches!(loaded.content, Ok(Decoded::Partial(_)));
        let error = match loaded
            .content
            .and_then(|content| self.add(content, loaded.weight, name))
        {
            Ok(warnings) => {
                for warning in warnings {
                    let input = loaded.name.clone();
                    notify(Notice::Function { input, warning });
                }
                return Ok(());
            }
            Err(error) => in_input(error, name),
        };
        let output = self.options.output.as_deref();
        let is_fatal = match error.kind() {
            ErrorKind::Empty => {
                outcomes.empty += 1;
                self.inputs_read += 1;
                return Ok(());
            }
            ErrorKind::Io(_) => true,
            // The first kind wins, and a part does not know which that is.
            ErrorKind::Incompatible { .. } if is_partial || self.scope == Scope::Part => true,
            _ => name.is_some_and(|name| !FailureMode::Warn.may_skip(name, output)),
        };
        if is_fatal {
            return Err(error);
        }
        outcomes.failed += 1;
        notify(Notice::Unreadable(error));
        Ok(())
    }

    fn add(&mut self, content: Decoded, weight: u64, name: Option<&Path>) -> Result<Vec<Warning>> {
        match content {
            Decoded::Profile(profile) => self.add_profile(&profile, weight, name)?,
            Decoded::Raw(mut raw) => {
                for trace in &mut raw.rest.traces {
                    trace.weight = weight;
                }
                self.add_profile(&raw.rest, weight, name)?;
                for run in &raw.runs {
                    self.sum.add_run(run, weight);
                }
            }
            Decoded::Partial(partial) => {
                let profile = partial.profile;
                self.admit(&profile, partial.inputs_read)?;
                self.traces
                    .add(profile.traces, &partial.priorities, profile.traces_seen);
                for (record, history) in profile.records.iter().zip(partial.histories) {
                    self.sum.add_record(record, history, weight);
                }
            }
        }
        Ok(self.sum.take_warnings())
    }

    fn add_profile(&mut self, profile: &Profile, weight: u64, name: Option<&Path>) -> Result<()> {
        self.admit(profile, 1)?;
        let priorities = priorities(&profile.traces, profile.traces_seen, name);
        self.traces
            .add(profile.traces.clone(), &priorities, profile.traces_seen);
        for record in &profile.records {
            self.sum.add_record(record, History::default(), weight);
        }
        Ok(())
    }

    /// Checks that a profile of this kind may be added, and takes over what holds for all of it.
    /// Nothing can fail after this.
    fn admit(&mut self, profile: &Profile, inputs: u64) -> Result<()> {
        self.kind = self.kind.merged(profile.kind)?;
        self.source_version = self.source_version.max(profile.source_version);
        self.inputs_read = self.inputs_read.saturating_add(inputs);
        self.binary_ids.extend(profile.binary_ids.iter().cloned());
        self.sum
            .vtable_names
            .extend(profile.vtable_names.iter().cloned());
        self.sum.reserve(profile.records.len());
        Ok(())
    }

    /// A profile without its records, the sum that has those, and the priorities of the traces.
    fn into_parts(mut self) -> (Profile, Sum, Vec<f64>) {
        let traces_seen = self.traces.seen;
        let (priorities, traces) = self.traces.finish();
        let profile = Profile {
            kind: self.kind,
            binary_ids: self.binary_ids.into_iter().collect(),
            vtable_names: std::mem::take(&mut self.sum.vtable_names),
            traces,
            traces_seen,
            source_version: self.source_version,
            ..Profile::default()
        };
        (profile, self.sum, priorities)
    }
}

/// Adds up just some of the inputs, for a later merge to finish.
///
/// If a list of inputs is cut into runs, and each is added up by one of these, then merging their
/// results in order gives what merging the whole list gives. The options for sparseness, filtering
/// and vtable names take effect only in that last merge.
#[derive(Debug)]
pub struct PartialMerger(Merger);

impl PartialMerger {
    /// An empty sum.
    pub fn new(options: MergeOptions) -> Self {
        Self(Merger::with_scope(options, Scope::Part))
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
        let inputs_read = self.0.state.inputs_read;
        let (mut profile, sum, priorities) = self.0.state.into_parts();
        let (records, histories) = sum.into_parts();
        profile.records = records;
        let partial = Partial {
            profile,
            histories,
            priorities,
            inputs_read,
        };
        Ok(out.write_all(&partial::encode(&partial))?)
    }
}
