//! Execution counts by address: a profile before it has names and lines.

use address_profile::{AddressProfile, Usage};
use pgokit_binary::Binary;
use pgokit_perf::Event;

use crate::contexts::Contexts;
use crate::symbolizer::Symbolizer;
use crate::{Error, Options, group};

/// Takes the events of a recording, and keeps counts for one binary. Its memory follows the
/// number of distinct branches, addresses and call stacks.
#[derive(Debug)]
pub struct Collector<'a> {
    addresses: address_profile::Collector<'a>,
    options: Options,
}

impl<'a> Collector<'a> {
    /// A mapping is of the binary if it has its build id or, where the recording has none, if
    /// the last part of its path is one of `file_names`.
    pub fn new(binary: Binary<'a>, file_names: &[&[u8]], options: &Options) -> Self {
        Self {
            addresses: address_profile::Collector::new(binary, file_names, &options.counting()),
            options: options.clone(),
        }
    }

    /// Takes the next event.
    pub fn add(&mut self, event: Event<'_>) {
        self.addresses.add(event);
    }

    /// Ends the recording. Branch records are used if it has any, and timer samples otherwise.
    pub fn finish(self) -> Result<Counts<'a>, Error> {
        Counts::new(self.addresses.finish()?, &self.options)
    }
}

/// How often each stretch of a binary's code ran and each of its branches was taken, by calling
/// context if the samples had call stacks; for timer samples, only
/// [on request](Options::timer_contexts).
pub struct Counts<'a> {
    pub(crate) symbols: Symbolizer<'a>,
    pub(crate) contexts: Contexts,
    pub(crate) options: Options,
    pub(crate) usage: Usage,
    pub(crate) has_stacks: bool,
}

impl<'a> Counts<'a> {
    /// Groups counts by the contexts that a sample profile has. They should have been counted with
    /// [`Options::counting`].
    pub fn new(addresses: AddressProfile<'a>, options: &Options) -> Result<Self, Error> {
        let has_contexts = addresses.has_contexts();
        Self::group(addresses, has_contexts, options)
    }

    /// With `has_contexts`, counts that have no callers become contexts of one frame.
    pub(crate) fn group(
        addresses: AddressProfile<'a>,
        has_contexts: bool,
        options: &Options,
    ) -> Result<Self, Error> {
        let usage = addresses.usage().clone();
        let has_stacks = addresses.has_stacks();
        let (binary, mut by_calls) = addresses.into_contexts();
        let mut symbols = Symbolizer::new(binary, options);
        let contexts = if !has_contexts {
            Contexts::Flat(by_calls.next().unwrap_or_default().1)
        } else if symbols.binary.uses_probes() {
            group::by_calls(by_calls, options)
        } else {
            group::by_frames(by_calls, &mut symbols, options, usage.source)
        };
        symbols.binary.check()?;
        Ok(Self {
            symbols,
            contexts,
            options: options.clone(),
            usage,
            has_stacks,
        })
    }

    /// Whether the counts are by calling context.
    pub fn has_contexts(&self) -> bool {
        !matches!(self.contexts, Contexts::Flat(_))
    }

    /// What became of the recording's samples.
    pub fn usage(&self) -> &Usage {
        &self.usage
    }
}

impl std::fmt::Debug for Counts<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Counts")
            .field("usage", &self.usage)
            .finish_non_exhaustive()
    }
}
