//! Counts by address, under the contexts that a profile is keyed by.

use std::collections::{BTreeMap, BTreeSet};

use address_profile::AddressCounts;
use pgokit_binary::{Binary, FunctionId};

use crate::symbolizer::Frame;

#[derive(Default)]
pub(crate) struct LineContext {
    pub(crate) counts: AddressCounts,
    /// Whether the last frame was inlined into the one before it.
    pub(crate) inlined: bool,
}

pub(crate) type FrameContexts =
    indexmap::IndexMap<Vec<Frame>, LineContext, foldhash::fast::RandomState>;

pub(crate) enum Contexts {
    Flat(AddressCounts),
    /// By source frames, outermost first. The last is the function that the counts lie in.
    Frames(FrameContexts),
    /// With probes: by the addresses of the calls that lead to the out-of-line function.
    Calls(BTreeMap<Vec<u64>, AddressCounts>),
}

impl Contexts {
    pub(crate) fn all_counts(&self) -> Box<dyn Iterator<Item = &AddressCounts> + '_> {
        match self {
            Self::Flat(counts) => Box::new([counts].into_iter()),
            Self::Frames(contexts) => Box::new(contexts.values().map(|context| &context.counts)),
            Self::Calls(contexts) => Box::new(contexts.values()),
        }
    }

    /// The functions that any range, branch or call touches.
    pub(crate) fn functions(&self, binary: &mut Binary<'_>) -> BTreeSet<FunctionId> {
        let mut addresses = Vec::new();
        for counts in self.all_counts() {
            addresses.extend(counts.ranges().keys().map(|range| range.0));
            addresses.extend(counts.branches().keys().flat_map(|(from, to)| [from, to]));
        }
        if let Self::Calls(contexts) = self {
            addresses.extend(contexts.keys().flatten().copied());
        }
        addresses.sort_unstable();
        addresses.dedup();
        binary.prefetch(addresses.iter().copied());
        addresses
            .into_iter()
            .filter_map(|address| binary.function_at(address))
            .collect()
    }
}
