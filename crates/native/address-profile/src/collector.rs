//! Counting a recording's samples for one binary.

use pgokit_binary::Binary;
use pgokit_perf::Event;

use crate::counter::Counter;
use crate::recording::Recording;
use crate::{AddressProfile, Error, Options};

/// Takes the events of a recording, and keeps counts for one binary. Its memory follows the
/// number of distinct branches, addresses and call stacks.
pub struct Collector<'a> {
    recording: Recording,
    counter: Counter<'a>,
}

impl<'a> Collector<'a> {
    /// A mapping is of the binary if it has its build id or, where the recording has none, if its
    /// path or the last part of that is one of `names`.
    pub fn new(binary: Binary<'a>, names: &[&[u8]], options: &Options) -> Self {
        Self {
            recording: Recording::new(options),
            counter: Counter::new(binary, names, options),
        }
    }

    /// Takes the next event.
    pub fn add(&mut self, event: Event<'_>) {
        self.recording
            .add(event, std::iter::once(&mut self.counter));
    }

    /// Ends the recording. Branch records are used if it has any, and timer samples otherwise.
    pub fn finish(self) -> Result<AddressProfile<'a>, Error> {
        self.counter
            .finish(self.recording.usage, &self.recording.processes)
    }
}

impl std::fmt::Debug for Collector<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Collector")
            .field("usage", &self.recording.usage)
            .finish_non_exhaustive()
    }
}
