//! From the records of all processors to one stream of events, in order of time.

use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use perf_event_open_sys::bindings as abi;
use pgokit_binary::Architecture;
use pgokit_perf::data::{Decoder, Layout, Record, Rounds};
use pgokit_perf::{Event, Sample};

use crate::buffers::{Trace, records};
use crate::bursts::{Counted, Schedule};
use crate::events::{Purpose, layout};
use crate::vetting::{Implausible, Vetting};
use crate::{Error, Options, process};

/// If this many records come before enough samples to judge branch records by, the verdict is due.
const MAX_HELD: usize = 50_000;

/// Where samples come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The processor's records of the last branches.
    BranchRecords,
    /// A timer.
    Timer,
}

enum Item {
    Record(Box<[u8]>),
    Trace(Trace),
}

/// A process that was running before the recording.
pub(crate) struct Existing {
    pub(crate) pid: u32,
    pub(crate) threads: Vec<u32>,
    /// The text of its `maps`.
    pub(crate) maps: Vec<u8>,
}

/// How many threads ended, and how many samples the steady timer took.
#[derive(Clone, Copy, Default)]
pub(crate) struct Activity {
    pub(crate) exits: u32,
    pub(crate) steady_samples: u32,
}

pub(crate) struct Stream {
    purposes: HashMap<u64, Purpose>,
    timer_layout: Layout,
    branches_layout: Layout,
    schedule: Arc<Schedule>,
    rounds: Rounds<Item>,
    decoder: Decoder,
    /// The living threads of each process. The first may end long before the others.
    threads: HashMap<u32, HashSet<u32>>,
    /// While branch records are on trial: the judge, and all that waits for its verdict.
    trial: Option<(Vetting, Vec<Item>)>,
    pub(crate) method: Method,
    pub(crate) rejection: Option<Implausible>,
    pub(crate) activity: Activity,
}

/// The process and the thread that a record of a fork or an exit is about.
pub(crate) fn task_of(record: &Record<'_>) -> Option<(u32, u32)> {
    Some((record.word(0)? as u32, record.word(1)? as u32))
}

impl Stream {
    pub(crate) fn new(
        purposes: HashMap<u64, Purpose>,
        schedule: Arc<Schedule>,
        options: &Options,
    ) -> Self {
        let has_branches = purposes
            .values()
            .any(|&purpose| purpose == Purpose::Branches);
        let architecture = if cfg!(target_arch = "aarch64") {
            Architecture::Aarch64
        } else {
            Architecture::X86_64
        };
        Self {
            purposes,
            timer_layout: layout(Purpose::Steady, options),
            branches_layout: layout(Purpose::Branches, options),
            schedule,
            rounds: Rounds::default(),
            decoder: Decoder::default(),
            threads: HashMap::default(),
            trial: has_branches.then(|| (Vetting::new(architecture), Vec::new())),
            method: if has_branches {
                Method::BranchRecords
            } else {
                Method::Timer
            },
            rejection: None,
            activity: Activity::default(),
        }
    }

    pub(crate) fn is_on_trial(&self) -> bool {
        self.trial.is_some()
    }

    /// Reports a process that has no records of its start.
    pub(crate) fn introduce(&mut self, existing: &Existing, mut sink: impl FnMut(Event<'_>)) {
        let pid = existing.pid;
        self.threads
            .entry(pid)
            .or_default()
            .extend(&existing.threads);
        let mappings = process::mappings(pid, &existing.maps).map(Event::Map);
        for event in std::iter::once(Event::Exec { pid }).chain(mappings) {
            if let Some((vetting, _)) = &mut self.trial {
                vetting.add(&event);
            }
            sink(event);
        }
    }

    /// The event that took `record`, if it is a sample.
    fn purpose(&self, record: &Record<'_>) -> Option<Purpose> {
        if record.kind() != abi::PERF_RECORD_SAMPLE {
            return None;
        }
        self.purposes.get(&record.word(0)?).copied()
    }

    /// Adds one processor's output to this round.
    pub(crate) fn push(&mut self, bytes: &[u8], traces: Vec<Trace>) {
        for (record, bytes) in records(bytes) {
            self.activity.exits += u32::from(record.kind() == abi::PERF_RECORD_EXIT);
            self.activity.steady_samples +=
                u32::from(self.purpose(&record) == Some(Purpose::Steady));
            // The fields up to the time are the same for all events.
            self.rounds
                .push(self.timer_layout.time(&record), Item::Record(bytes.into()));
        }
        for trace in traces {
            self.rounds
                .push(Some(trace.time.as_nanos() as u64), Item::Trace(trace));
        }
    }

    /// Hands `sink` the events whose order is certain now.
    pub(crate) fn end_round(&mut self, mut sink: impl FnMut(Event<'_>)) -> Result<(), Error> {
        let items: Vec<Item> = self.rounds.end_round().collect();
        for item in items {
            if self.trial.is_none() {
                self.emit(&item, &mut sink)?;
            } else if self.hold(item)? {
                self.end_trial(&mut sink)?;
            }
        }
        Ok(())
    }

    /// Hands `sink` all that is left.
    pub(crate) fn finish(&mut self, mut sink: impl FnMut(Event<'_>)) -> Result<(), Error> {
        self.rounds.close();
        self.end_round(&mut sink)?;
        self.end_trial(sink)
    }

    /// Shows an item to the trial and keeps it. Gives whether the verdict is due.
    fn hold(&mut self, item: Item) -> Result<bool, Error> {
        let Item::Record(bytes) = &item else {
            return Ok(false);
        };
        let record = Record::parse(bytes)?;
        let purpose = self.purpose(&record);
        let Some((vetting, held)) = &mut self.trial else {
            return Ok(false);
        };
        if matches!(purpose, Some(Purpose::Steady | Purpose::Burst)) {
            vetting.add_timer_sample();
        } else if let Some(event) = self.decoder.decode(&self.branches_layout, record)? {
            vetting.add(&event);
        }
        held.push(item);
        Ok(vetting.has_seen_enough() || held.len() >= MAX_HELD)
    }

    fn end_trial(&mut self, mut sink: impl FnMut(Event<'_>)) -> Result<(), Error> {
        let Some((vetting, held)) = self.trial.take() else {
            return Ok(());
        };
        self.rejection = vetting.verdict().err();
        if self.rejection.is_some() {
            self.method = Method::Timer;
        }
        for item in held {
            self.emit(&item, &mut sink)?;
        }
        Ok(())
    }

    fn emit(&mut self, item: &Item, mut sink: impl FnMut(Event<'_>)) -> Result<(), Error> {
        let record = match item {
            Item::Record(bytes) => Record::parse(bytes)?,
            Item::Trace(trace) => {
                let mut sample = Sample::default();
                sample.pid = Some(trace.pid);
                sample.branches = &trace.branches;
                sink(Event::Trace(sample));
                return Ok(());
            }
        };
        match (record.kind(), task_of(&record)) {
            (abi::PERF_RECORD_SAMPLE, _) if !self.counts(&record) => return Ok(()),
            (abi::PERF_RECORD_FORK, Some((pid, thread))) => {
                self.threads.entry(pid).or_default().insert(thread);
            }
            (abi::PERF_RECORD_EXIT, Some((pid, thread))) => {
                let living = self.threads.entry(pid).or_default();
                living.remove(&thread);
                if living.is_empty() {
                    self.threads.remove(&pid);
                    sink(Event::Exit { pid });
                }
            }
            _ => {}
        }
        let layout = match self.method {
            Method::BranchRecords => &self.branches_layout,
            Method::Timer => &self.timer_layout,
        };
        if let Some(event) = self.decoder.decode(layout, record)? {
            // Whichever thread ran `exec`, it is the only one now and has the process's id.
            if let Event::Exec { pid } = event {
                self.threads.insert(pid, HashSet::from_iter([pid]));
            }
            sink(event);
        }
        Ok(())
    }

    /// Whether a sample is of the event that was in charge when it was taken.
    fn counts(&self, sample: &Record<'_>) -> bool {
        let purpose = self.purpose(sample);
        if self.method == Method::BranchRecords {
            return purpose == Some(Purpose::Branches);
        }
        let time = Duration::from_nanos(self.timer_layout.time(sample).unwrap_or(0));
        self.schedule.forget_before(time);
        match self.schedule.at(time) {
            Counted::Steady => purpose == Some(Purpose::Steady),
            Counted::Burst => purpose == Some(Purpose::Burst),
            Counted::Neither => false,
        }
    }
}

/// Machines without branch records can test their trial only on records that are made up.
#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    const TIMER_ID: u64 = 1;
    const HARDWARE_ID: u64 = 2;

    /// The method, the rejection, and how many samples came out with branches and without, when
    /// each hardware sample has these branches in `nop; nop; jnz 0x5000`.
    fn judge(branches: Option<&[(u64, u64)]>) -> (Method, Option<Implausible>, [u32; 2]) {
        let code = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&code, [0x90, 0x90, 0x75, 0xfc]).unwrap();
        let purposes = [
            (TIMER_ID, Purpose::Steady),
            (HARDWARE_ID, Purpose::Branches),
        ];
        let mut stream = Stream::new(
            HashMap::from_iter(purposes),
            Arc::default(),
            &Options::new(),
        );
        let existing = Existing {
            pid: 7,
            threads: vec![7],
            maps: format!("5000-6000 r-xp 0 0:0 1 {}", code.path().display()).into(),
        };
        stream.introduce(&existing, |_| {});
        let mut push = |body: Vec<u64>| {
            let header = u64::from(abi::PERF_RECORD_SAMPLE) | (8 * (body.len() as u64 + 1)) << 48;
            let words = std::iter::once(header).chain(body);
            stream.push(
                &words.flat_map(u64::to_le_bytes).collect::<Vec<_>>(),
                Vec::new(),
            );
        };
        for time in 0..300 {
            push(vec![TIMER_ID, 0x5001, 7, time]);
            if let Some(branches) = branches {
                let mut body = vec![HARDWARE_ID, 0x5001, 7, time, branches.len() as u64];
                body.extend(branches.iter().flat_map(|&(from, to)| [from, to, 0]));
                push(body);
            }
        }
        let mut samples = [0, 0];
        let count = |event: Event<'_>| {
            if let Event::Sample(sample) = event {
                samples[usize::from(sample.branches.is_empty())] += 1;
            }
        };
        stream.finish(count).unwrap();
        (stream.method, stream.rejection, samples)
    }

    #[test]
    fn branch_records_that_fit_the_code_are_used() {
        let sound = [(0x5002, 0x5000); 8];
        assert_eq!(judge(Some(&sound)), (Method::BranchRecords, None, [300, 0]));
    }

    #[test]
    fn senseless_branch_records_give_way_to_the_timer_with_nothing_lost() {
        let timer = |why| (Method::Timer, Some(why), [0, 300]);
        for wrong in [(0x5001, 0x5000), (0x5002, 0x5001), (0, 0), (0x9000, 0x5000)] {
            assert_eq!(judge(Some(&[wrong; 8])), timer(Implausible::Misfit(0)));
        }
        assert_eq!(judge(Some(&[])), timer(Implausible::Empty));
        assert_eq!(judge(None), timer(Implausible::Empty));
    }
}
