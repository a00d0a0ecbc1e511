//! The perf events of a recording. Threads and processes inherit them from whoever starts them.

use std::fs::File;
use std::io;

use foldhash::HashMap;
use perf_event_open_sys::bindings::{self as abi, perf_event_attr};
use pgokit_perf::data::Layout;
use rustix::io::Errno;

use crate::buffers::Buffers;
use crate::error::{KernelSettings, is};
use crate::{Error, ErrorKind, Options, bursts, process, sys, tracer};

/// What an event is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The timer, at the chosen frequency.
    Steady,
    /// The timer, for [`bursts`].
    Burst,
    /// Hardware branch records.
    Branches,
    /// Only mappings, forks and exits, for as long as it is open whether the timer is used.
    /// Without branch records the steady event reports those.
    Tracking,
    /// Only context switches, for traces.
    Switches,
}

/// When events start to count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Begin {
    AtOnce,
    AtExec,
}

pub(crate) struct Events {
    options: Options,
    begin: Begin,
    purposes: Vec<Purpose>,
    /// Kernels before 5.12 cannot report build ids.
    has_build_ids: bool,
    open: Vec<(Purpose, File)>,
    pub(crate) by_id: HashMap<u64, Purpose>,
}

/// The fields of the records of one event.
pub(crate) fn layout(purpose: Purpose, options: &Options) -> Layout {
    let attributes = attributes(purpose, options);
    Layout::new(attributes.sample_type, attributes.branch_sample_type)
}

fn attributes(purpose: Purpose, options: &Options) -> perf_event_attr {
    let mut attributes = perf_event_attr::default();
    let mut fields = abi::PERF_SAMPLE_IDENTIFIER
        | abi::PERF_SAMPLE_IP
        | abi::PERF_SAMPLE_TID
        | abi::PERF_SAMPLE_TIME;
    if options.stacks {
        fields |= abi::PERF_SAMPLE_CALLCHAIN;
        attributes.set_exclude_callchain_kernel(1);
    }
    attributes.type_ = abi::PERF_TYPE_SOFTWARE;
    match purpose {
        Purpose::Steady | Purpose::Burst => {
            let period = if purpose == Purpose::Burst {
                bursts::PERIOD
            } else {
                options.period()
            };
            attributes.config = abi::PERF_COUNT_SW_CPU_CLOCK.into();
            attributes.__bindgen_anon_1.sample_period = period.as_nanos() as u64;
            if options.can_trace() {
                fields |= abi::PERF_SAMPLE_REGS_USER;
                attributes.sample_regs_user = tracer::REGISTERS;
                attributes.__bindgen_anon_2.wakeup_events = options.samples_per_wakeup();
            }
        }
        Purpose::Branches => {
            fields |= abi::PERF_SAMPLE_BRANCH_STACK;
            attributes.type_ = abi::PERF_TYPE_HARDWARE;
            attributes.config = abi::PERF_COUNT_HW_BRANCH_INSTRUCTIONS.into();
            attributes.branch_sample_type =
                (abi::PERF_SAMPLE_BRANCH_ANY | abi::PERF_SAMPLE_BRANCH_USER).into();
            attributes.__bindgen_anon_1.sample_freq = options.sampling_rate().into();
            attributes.set_freq(1);
        }
        Purpose::Tracking => attributes.config = abi::PERF_COUNT_SW_DUMMY.into(),
        Purpose::Switches => {
            fields = abi::PERF_SAMPLE_TID | abi::PERF_SAMPLE_TIME;
            attributes.config = abi::PERF_COUNT_SW_DUMMY.into();
            attributes.set_context_switch(1);
            attributes.set_write_backward(1);
        }
    }
    attributes.sample_type = fields.into();
    attributes.set_sample_id_all(1);
    attributes.set_inherit(1);
    attributes
}

impl Events {
    pub(crate) fn new(options: &Options, begin: Begin, buffers: &Buffers) -> Result<Self, Error> {
        if let Some(limit) = process::max_sample_rate()
            && limit < options.sampling_rate().into()
        {
            return Err(ErrorKind::Frequency(limit).into());
        }
        let mut purposes = vec![Purpose::Steady];
        if bursts::is_useful(options.period()) {
            purposes.push(Purpose::Burst);
        }
        if options.can_trace() {
            purposes.push(Purpose::Switches);
        }
        let mut trial = attributes(Purpose::Branches, options);
        trial.set_disabled(1);
        if options.branch_records
            && buffers
                .owners()
                .all(|owners| sys::open(trial, 0, owners.cpu).is_ok())
        {
            purposes.extend([Purpose::Branches, Purpose::Tracking]);
        }
        Ok(Self {
            options: *options,
            begin,
            purposes,
            has_build_ids: true,
            open: Vec::new(),
            by_id: HashMap::default(),
        })
    }

    pub(crate) fn has_branches(&self) -> bool {
        self.purposes.contains(&Purpose::Branches)
    }

    /// Records a thread, 0 being the caller, and all that it starts from now on.
    pub(crate) fn add_thread(&mut self, thread: u32, buffers: &Buffers) -> io::Result<()> {
        for owners in buffers.owners() {
            for purpose in self.purposes.clone() {
                let mut opened = sys::open(self.attributes(purpose), thread, owners.cpu);
                if self.has_build_ids
                    && opened
                        .as_ref()
                        .is_err_and(|error| is(error, &[Errno::INVAL]))
                {
                    self.has_build_ids = false;
                    opened = sys::open(self.attributes(purpose), thread, owners.cpu);
                }
                let event = opened?;
                let owner = if purpose == Purpose::Switches {
                    owners.switches
                } else {
                    owners.records
                };
                sys::redirect(&event, owner)?;
                self.by_id.insert(sys::id(&event)?, purpose);
                self.open.push((purpose, event));
            }
        }
        Ok(())
    }

    pub(crate) fn explain(&self, error: io::Error) -> Error {
        KernelSettings::read()
            .explain(error, self.options.sampling_rate())
            .into()
    }

    fn attributes(&self, purpose: Purpose) -> perf_event_attr {
        let mut attributes = attributes(purpose, &self.options);
        if purpose == Purpose::Burst {
            attributes.set_disabled(1);
        } else if self.begin == Begin::AtExec {
            attributes.set_disabled(1);
            attributes.set_enable_on_exec(1);
        }
        let tracker = if self.has_branches() {
            Purpose::Tracking
        } else {
            Purpose::Steady
        };
        if purpose == tracker {
            attributes.set_mmap(1);
            attributes.set_mmap2(1);
            attributes.set_build_id(self.has_build_ids.into());
            attributes.set_comm(1);
            attributes.set_comm_exec(1);
            attributes.set_task(1);
        }
        attributes
    }

    /// Stops the events with this purpose, until a thread runs `exec`. Closing them would make each
    /// later switch between two threads dearer, since the kernel would no longer take their events
    /// for copies of each other and leave them running.
    pub(crate) fn disable(&self, purpose: Purpose) {
        for (_, event) in self.open.iter().filter(|event| event.0 == purpose) {
            sys::disable(event);
        }
    }

    /// Hands over the events with this purpose. Dropping them ends them in every thread.
    pub(crate) fn take(&mut self, purpose: Purpose) -> Vec<File> {
        let taken = self.open.extract_if(.., |event| event.0 == purpose);
        taken.map(|(_, event)| event).collect()
    }
}
