//! What all the binaries of a recording share: the process table and the count of samples.

use pgokit_perf::Event;

use crate::counter::Counter;
use crate::counts::Accumulate;
use crate::processes::Processes;
use crate::{Options, Usage};

pub(crate) struct Recording {
    pub(crate) processes: Processes,
    pub(crate) usage: Usage,
    only_pid: Option<u32>,
    samples_at_last_trace: u64,
}

impl Recording {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            processes: Processes::new(),
            usage: Usage::default(),
            only_pid: options.pid,
            samples_at_last_trace: 0,
        }
    }

    /// An unknown id may be that of a thread, and is given the benefit of the doubt.
    #[inline]
    pub(crate) fn is_wanted(&self, pid: Option<u32>) -> bool {
        match (pid, self.only_pid) {
            (Some(pid), Some(only)) => pid == only || self.processes.get(pid).is_none(),
            _ => true,
        }
    }

    /// Takes the next event, and shows it to `counters`.
    #[inline]
    pub(crate) fn add<'c, 'a: 'c>(
        &mut self,
        event: Event<'_>,
        counters: impl Iterator<Item = &'c mut Counter<'a>>,
    ) {
        match event {
            Event::Sample(sample) if sample.count > 0 => {
                self.usage.samples.accumulate(sample.count);
                if !self.is_wanted(sample.pid) {
                    return self.usage.other_process.accumulate(sample.count);
                }
                for counter in counters {
                    counter.add_sample(&sample, &self.processes);
                }
            }
            Event::Trace(trace) if self.is_wanted(trace.pid) => {
                let samples = self.usage.samples - self.samples_at_last_trace;
                self.samples_at_last_trace = self.usage.samples;
                for counter in counters {
                    counter.add_trace(&trace, samples, &self.processes);
                }
            }
            Event::Map(mapping) => {
                let region = self.processes.map(&mapping);
                let file = self.processes.file(region.file);
                let is_wanted = self.is_wanted(Some(mapping.pid));
                for counter in counters {
                    counter.placement.map(region, file, is_wanted);
                }
            }
            Event::Interval(time) => self.usage.interval = Some(time),
            Event::Lost(count) => self.usage.lost.accumulate(count),
            _ => self.processes.add(&event),
        }
    }
}
