//! The events of a recording, and the choice of those whose samples make the profile.

use std::time::Duration;

use foldhash::HashMap;
use pgokit_parse::Cursor;

use super::format::{SOFTWARE_DUMMY, pmu};
use super::records::{Layout, Record};
use crate::Error;
use crate::event::clock_interval;
use crate::event_name::{base_name, is_incident};

/// What becomes of an event's samples.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Samples,
    Traces,
    PassedOver,
}

/// One `perf_event_attr`.
struct Attributes<'a> {
    pmu: u32,
    /// The low half of `config`. The high half only tells kinds of core apart.
    config: u32,
    is_sampled: bool,
    /// The running time between two samples, if that follows from the period.
    interval: Option<Duration>,
    layout: Layout,
    name: Option<&'a [u8]>,
    role: Role,
}

impl Attributes<'_> {
    fn holds_traces(&self) -> bool {
        (self.pmu, self.config) == (pmu::SOFTWARE, SOFTWARE_DUMMY) && self.layout.has_all_branches()
    }

    /// Whether `config` has a meaning of the PMU's own.
    fn is_raw(&self) -> bool {
        self.pmu == pmu::RAW || self.pmu >= pmu::FIRST_DYNAMIC
    }

    /// How well its samples show where a program runs. `None` for faults, misses and the like, and
    /// for events with branch records, which are all used.
    fn rank(&self) -> Option<u8> {
        match (self.pmu, self.config) {
            _ if !self.is_sampled || self.layout.has_all_branches() => None,
            // Cycles, instructions, branches and reference cycles; the two clocks.
            (pmu::HARDWARE, 0 | 1 | 4 | 9) | (pmu::SOFTWARE, 0 | 1) => Some(1),
            // This may also be a hardware trace, which has no samples of its own.
            _ if self.is_raw() && !self.name.is_some_and(is_incident) => Some(2),
            _ => None,
        }
    }

    /// Whether this is `main` as opened for another kind of core of a hybrid processor. Each kind
    /// has a PMU of its own, and may number the event differently.
    fn is_twin_of(&self, main: &Self) -> bool {
        if !self.is_raw() || !main.is_raw() || self.pmu == main.pmu {
            return false;
        }
        match (self.name, main.name) {
            (Some(ours), Some(its)) => base_name(ours) == base_name(its),
            _ => self.layout == main.layout,
        }
    }
}

#[derive(Default)]
pub(super) struct Events<'a> {
    all: Vec<Attributes<'a>>,
    by_id: HashMap<u64, usize>,
    /// How many events there were when the roles were last given out.
    settled: usize,
}

impl<'a> Events<'a> {
    /// Takes a `perf_event_attr` and the ids that its records carry.
    pub(super) fn add(&mut self, mut attr: Cursor<'_>, mut ids: Cursor<'_>) -> Result<(), Error> {
        const FREQUENCY: u64 = 1 << 10;
        const SAMPLE_ID_ALL: u64 = 1 << 18;
        let pmu = attr.u32()?;
        let _size = attr.u32()?;
        let config = attr.u64()? as u32;
        let period = attr.u64()?;
        let fields = attr.u64()?;
        let read_format = attr.u64()?;
        let flags = attr.u64()?;
        let interval = match (pmu, config) {
            _ if flags & FREQUENCY != 0 => Duration::from_secs(1).checked_div(period as u32),
            (pmu::SOFTWARE, 0 | 1) => clock_interval(period),
            // Cycles, instructions and reference cycles. It is enough that two recordings of one
            // event compare, so these are taken at three to a nanosecond.
            (pmu::HARDWARE, 0 | 1 | 9) => Some(Duration::from_nanos(period.div_ceil(3))),
            _ => None,
        };
        let layout = Layout {
            fields,
            read_format,
            has_trailer: flags & SAMPLE_ID_ALL != 0,
            // The oldest form of the structure ends before the branch filter.
            branch_filter: attr.bytes(24).and_then(|_| attr.u64()).unwrap_or(0),
        };
        while !ids.is_empty() {
            self.by_id.insert(ids.u64()?, self.all.len());
        }
        self.all.push(Attributes {
            pmu,
            config,
            is_sampled: period != 0,
            interval,
            layout,
            name: None,
            role: Role::PassedOver,
        });
        Ok(())
    }

    /// Takes the section `HEADER_EVENT_DESC`, which lists the events in the same order.
    pub(super) fn add_names(&mut self, mut section: Cursor<'a>) -> Result<(), Error> {
        let count = section.u32()? as usize;
        let attr_size = section.u32()? as usize;
        for event in self.all.iter_mut().take(count) {
            section.bytes(attr_size)?;
            let ids = section.u32()? as usize;
            let length = section.u32()? as usize;
            event.name = Some(section.take(length)?.c_str()?);
            section.bytes(ids.saturating_mul(8))?;
        }
        Ok(())
    }

    /// The layout and the role of the event that wrote `record`.
    pub(super) fn of(&mut self, record: &Record<'_>) -> Result<(Layout, Role), Error> {
        /// More events than this are not recorded together, and need not be looked at again.
        const MAX_EVENTS: usize = 1024;
        if self.settled < self.all.len() && self.settled < MAX_EVENTS {
            self.give_roles();
        }
        let Some(first) = self.all.first() else {
            return Err(Error::damaged(
                record.body.offset(),
                "a record comes before any event",
            ));
        };
        let index = first.layout.id(record).and_then(|id| self.by_id.get(&id));
        let event = index.map_or(first, |&index| &self.all[index]);
        Ok((event.layout, event.role))
    }

    /// The running time that a sample without branch records stands for.
    pub(super) fn interval(&self) -> Option<Duration> {
        let is_timer =
            |event: &&Attributes<'_>| event.role == Role::Samples && event.rank().is_some();
        self.all.iter().find(is_timer)?.interval
    }

    fn give_roles(&mut self) {
        self.settled = self.all.len();
        let ranked = self.all.iter().filter(|event| event.rank().is_some());
        let main = ranked.min_by_key(|event| event.rank());
        // The event that is used on each PMU.
        let mut chosen = HashMap::default();
        if let Some(main) = main {
            chosen.insert(main.pmu, main.config);
            for twin in self.all.iter().filter(|event| event.is_twin_of(main)) {
                let config = chosen.entry(twin.pmu).or_insert(twin.config);
                if twin.config == main.config {
                    *config = twin.config;
                }
            }
        }
        for event in &mut self.all {
            event.role = if event.holds_traces() {
                Role::Traces
            } else if event.layout.has_all_branches()
                || chosen.get(&event.pmu) == Some(&event.config)
            {
                Role::Samples
            } else {
                Role::PassedOver
            };
        }
    }
}
