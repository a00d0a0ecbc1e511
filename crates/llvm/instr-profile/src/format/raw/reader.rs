//! Reading raw files, with the layouts of the programs seen so far at hand.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::condensed::condense;
use super::header::Sections;
use super::layout::Layout;
use super::run::Run;
use crate::binary::correlation::Correlator;
use crate::error::{Error, ErrorKind, Result};
use crate::format::bytes::Bytes;
use crate::limits::Limits;
use crate::model::kind::Kind;
use crate::model::profile::{Profile, Trace};
use crate::model::version::IndexVersion;

/// The memory for layouts. Past it, the one that was used longest ago is dropped.
const CACHE_BYTES: usize = 96 << 20;
/// The cache is searched from end to end, so it stays short.
const CACHE_LAYOUTS: usize = 512;

/// A raw file that is known to be whole.
pub(crate) struct RawFile {
    /// Everything but the records and the names of vtables.
    pub(crate) rest: Profile,
    /// One for the program, and one for each of its instrumented libraries.
    pub(crate) runs: Vec<Run>,
}

impl RawFile {
    pub(crate) fn into_profile(self) -> Profile {
        let mut profile = self.rest;
        for run in &self.runs {
            run.push_records(&mut profile.records);
            profile
                .vtable_names
                .extend(run.layout.vtable_names.iter().cloned());
        }
        profile
    }
}

#[derive(Debug)]
pub(crate) struct RawReader {
    limits: Limits,
    correlator: Option<Arc<Correlator>>,
    /// The one that was used last comes first.
    layouts: Mutex<VecDeque<Arc<Layout>>>,
}

impl RawReader {
    pub(crate) fn new(limits: Limits, correlator: Option<Arc<Correlator>>) -> Self {
        Self {
            limits,
            correlator,
            layouts: Mutex::default(),
        }
    }

    pub(crate) fn read(&self, file: &[u8]) -> Result<RawFile> {
        self.read_on(Bytes::new(file, "header"), None)
    }

    /// Reads a file of `size` bytes more quickly, if its program is known and nothing is wrong with it.
    pub(crate) fn read_known(
        &self,
        file: &mut dyn Read,
        size: usize,
        memory: &mut Vec<u8>,
    ) -> Option<RawFile> {
        let layouts = Vec::from_iter(self.layouts().iter().cloned());
        let condensed = condense(file, size, &layouts, memory)?;
        let mut bytes = Bytes::new(condensed.bytes, "header");
        let sections = Sections::read_condensed(&mut bytes, &condensed.addresses).ok()?;
        if !condensed.layout.matches_condensed(&sections) {
            return None;
        }
        self.mark_used(&condensed.layout);
        self.read_on(bytes, Some((sections, condensed.layout.clone())))
            .ok()
    }

    /// Reads the profiles at `bytes`. If there is a `first`, then `bytes` is at its value data.
    fn read_on<'a>(
        &self,
        mut bytes: Bytes<'a>,
        mut first: Option<(Sections<'a>, Arc<Layout>)>,
    ) -> Result<RawFile> {
        let mut rest = Profile::default();
        let mut runs = Vec::new();
        let mut first_calls = Vec::new();
        while first.is_some() || !bytes.is_empty() {
            let (mut sections, layout) = match first.take() {
                Some(first) => first,
                None => self.next_profile(&mut bytes)?,
            };
            let dimensions = sections.dimensions;
            rest.kind = rest.kind.merged(dimensions.kind())?;
            rest.version_word = dimensions.version_word;
            rest.source_version = rest
                .source_version
                .max(Some(IndexVersion::of_raw(dimensions.format.version)));
            if dimensions.kind().contains(Kind::TEMPORAL) {
                first_calls.extend(timestamps(&layout, &sections));
            }
            runs.push(Run::read(layout, &sections, &mut bytes)?);
            rest.binary_ids.append(&mut sections.binary_ids);
            bytes.skip_zeros();
        }
        if runs.iter().all(|run| run.layout.functions.is_empty()) {
            rest.kind = rest.kind.without(Kind::FRONT_END);
        }
        if !first_calls.is_empty() {
            first_calls.sort_unstable();
            let keys = first_calls.into_iter().map(|(_, key)| key).collect();
            rest.traces.push(Trace { weight: 1, keys });
            rest.traces_seen = 1;
        }
        Ok(RawFile { rest, runs })
    }

    fn next_profile<'a>(&self, bytes: &mut Bytes<'a>) -> Result<(Sections<'a>, Arc<Layout>)> {
        let sections = Sections::read(bytes)?;
        let layout = self.layout_of(&sections)?;
        Ok((sections, layout))
    }

    fn layouts(&self) -> MutexGuard<'_, VecDeque<Arc<Layout>>> {
        self.layouts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn layout_of(&self, sections: &Sections<'_>) -> Result<Arc<Layout>> {
        let layout = match self.find(sections) {
            Some(layout) => layout,
            None => {
                let decoded = self.decode(sections)?;
                // Another thread may have decoded a run of the same program meanwhile.
                self.find(sections).unwrap_or_else(|| Arc::new(decoded))
            }
        };
        self.mark_used(&layout);
        Ok(layout)
    }

    fn find(&self, sections: &Sections<'_>) -> Option<Arc<Layout>> {
        // The full comparison is long, so it is made without the lock.
        let layouts = self.layouts();
        let likely: Vec<_> = layouts
            .iter()
            .filter(|layout| layout.may_match(sections))
            .cloned()
            .collect();
        drop(layouts);
        likely.into_iter().find(|layout| layout.matches(sections))
    }

    fn mark_used(&self, layout: &Arc<Layout>) {
        let mut layouts = self.layouts();
        if let Some(position) = layouts.iter().position(|other| Arc::ptr_eq(other, layout)) {
            layouts.remove(position);
            layouts.push_front(layout.clone());
            return;
        }
        layouts.push_front(layout.clone());
        let mut size: usize = layouts.iter().map(|layout| layout.size()).sum();
        while layouts.len() > 2
            && (size > CACHE_BYTES || layouts.len() > CACHE_LAYOUTS)
            && let Some(oldest) = layouts.pop_back()
        {
            size -= oldest.size();
        }
    }

    fn decode(&self, sections: &Sections<'_>) -> Result<Layout> {
        if !sections.needs_correlation() {
            return Layout::decode(sections, &self.limits);
        }
        let Some(correlator) = &self.correlator else {
            let is_in_debug_info = sections.dimensions.version_word & Kind::DEBUG_INFO_BIT != 0;
            let place = if is_in_debug_info {
                "debug info"
            } else {
                "binary or debug info"
            };
            return Err(ErrorKind::NeedsCorrelation(place).into());
        };
        let (functions, names) =
            correlator.describe(&sections.dimensions, &sections.binary_ids, &self.limits)?;
        Layout::new(sections, &functions, &names, &self.limits).map_err(|_| {
            Error::binary(
                "the program's records do not fit the profile's counters; is it another build?",
            )
        })
    }
}

/// When each function that ran was first called, with its key.
fn timestamps(layout: &Layout, sections: &Sections<'_>) -> impl Iterator<Item = (u64, u64)> {
    let counters = sections.counters.rest();
    let dimensions = layout.dimensions;
    layout.functions.iter().filter_map(move |function| {
        let end = function.first_counter * dimensions.counter_size();
        let time = dimensions.format.endian.number::<8>(&counters[end - 8..]);
        (time != 0 && time != u64::MAX).then_some((time, function.key))
    })
}
