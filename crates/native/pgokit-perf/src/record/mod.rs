//! Sampling running programs with `perf_event_open`.
//!
//! Only user-space code is sampled, which any user may do to their own processes unless the
//! system forbids perf events outright. Threads and processes that start later are followed.

mod error;
mod process;
mod sys;
#[cfg_attr(
    not(all(target_arch = "x86_64", target_env = "gnu")),
    path = "no_trace.rs"
)]
mod trace;

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use perf_event_open_sys::bindings::{self as abi, perf_event_attr};
use pgokit_parse::Cursor;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;

use crate::data::order::Rounds;
use crate::data::records::{BRANCH_ANY, Decoder, EXIT, Layout, MMAP2, Record, SAMPLE, field};
use crate::{Event, Sample};
pub use error::Error;
use error::{Limits, is};
use sys::Ring;
use trace::Tracer;

/// What to record. Start from the default and change fields.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Samples for each second that a thread runs.
    pub frequency: u32,
    /// Whether to follow frame pointers for a call stack.
    pub stacks: bool,
    /// Whether to use the processor's branch records, if it has them.
    pub branches: bool,
    /// Whether to add [`Event::Trace`]s to timer samples, on x86-64. Each stops a running thread
    /// with `ptrace` for about a millisecond, which can cut a system call short just as
    /// a signal does. No other thread of the caller may wait for children during a poll.
    pub traces: bool,
}

impl Default for Settings {
    fn default() -> Self {
        // A prime, so that sampling does not fall into step with periodic work. In a virtual machine
        // each sample costs the program some 50 µs.
        Self {
            frequency: 251,
            stacks: false,
            branches: true,
            traces: false,
        }
    }
}

/// A recording in progress. Call [`poll`](Self::poll) in a loop, then [`finish`](Self::finish).
pub struct Recorder {
    rings: Vec<Ring>,
    /// Events that write to another's ring. They only need to stay open.
    _shared: Vec<File>,
    layout: Layout,
    rounds: Rounds<Box<[u8]>>,
    decoder: Decoder,
    buffer: Vec<u8>,
    tracer: Option<Tracer>,
    /// The process and thread of each sample of the last round.
    busy: Vec<(u32, u32)>,
    /// A process that was running already, with its executable and its mappings, until those
    /// are reported.
    attached: Option<(u32, Vec<u8>, Vec<u8>)>,
}

fn attributes(
    settings: &Settings,
    with_branches: bool,
    at_exec: bool,
) -> (perf_event_attr, Layout) {
    let mut attributes = perf_event_attr::default();
    let mut fields = field::IP | field::TID | field::TIME;
    if settings.stacks {
        fields |= field::CALLCHAIN;
        attributes.set_exclude_callchain_kernel(1);
    }
    if with_branches {
        fields |= field::BRANCH_STACK;
        attributes.type_ = abi::PERF_TYPE_HARDWARE;
        attributes.config = abi::PERF_COUNT_HW_BRANCH_INSTRUCTIONS.into();
        attributes.branch_sample_type = BRANCH_ANY | u64::from(abi::PERF_SAMPLE_BRANCH_USER);
    } else {
        attributes.type_ = abi::PERF_TYPE_SOFTWARE;
        attributes.config = abi::PERF_COUNT_SW_CPU_CLOCK.into();
    }
    attributes.sample_type = fields;
    attributes.__bindgen_anon_1.sample_freq = settings.frequency.into();
    attributes.set_freq(1);
    attributes.set_inherit(1);
    attributes.set_disabled(at_exec.into());
    attributes.set_enable_on_exec(at_exec.into());
    attributes.set_exclude_kernel(1);
    attributes.set_exclude_hv(1);
    attributes.set_mmap(1);
    attributes.set_mmap2(1);
    attributes.set_build_id(1);
    attributes.set_comm(1);
    attributes.set_comm_exec(1);
    attributes.set_task(1);
    attributes.set_sample_id_all(1);
    let branch_filter = attributes.branch_sample_type;
    (
        attributes,
        Layout {
            fields,
            read_format: 0,
            branch_filter,
            has_trailer: true,
        },
    )
}

impl Recorder {
    /// Records every program that the calling thread starts from now on, from its `exec`.
    pub fn for_children(settings: &Settings) -> Result<Self, Error> {
        Self::open(settings, &[0], true)
    }

    /// Records a running process, and the processes that it starts from now on. This takes one
    /// file descriptor for each thread and processor.
    pub fn attach(pid: u32, settings: &Settings) -> Result<Self, Error> {
        let about_process = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => Error::NoProcess(pid),
            io::ErrorKind::PermissionDenied => Error::NotOwner(pid),
            _ => Error::Io(error),
        };
        let executable = fs::read_link(format!("/proc/{pid}/exe")).map_err(about_process)?;
        let executable = crate::event::without_deleted(executable.as_os_str().as_bytes()).to_vec();
        let mut recorder = Self::open(
            settings,
            &process::threads(pid).map_err(about_process)?,
            false,
        )?;
        let maps = fs::read(format!("/proc/{pid}/maps")).map_err(about_process)?;
        recorder.attached = Some((pid, executable, maps));
        Ok(recorder)
    }

    fn open(settings: &Settings, threads: &[u32], at_exec: bool) -> Result<Self, Error> {
        let with =
            |branches| Self::open_as(attributes(settings, branches, at_exec), settings, threads);
        let with_branches = settings.branches.then(|| with(true).ok()).flatten();
        with_branches.map_or_else(|| with(false), Ok)
    }

    fn open_as(
        (mut attributes, layout): (perf_event_attr, Layout),
        settings: &Settings,
        threads: &[u32],
    ) -> Result<Self, Error> {
        let (mut rings, mut shared) = (Vec::new(), Vec::new());
        for cpu in process::cpus() {
            let mut ring: Option<Ring> = None;
            for &thread in threads {
                let mut opened = sys::open(attributes, thread, cpu);
                // Kernels before 5.12 cannot report build ids.
                if opened
                    .as_ref()
                    .is_err_and(|error| is(error, &[Errno::INVAL]))
                {
                    attributes.set_build_id(0);
                    opened = sys::open(attributes, thread, cpu);
                }
                match (opened, &ring) {
                    (Err(error), _) if is(&error, &[Errno::SRCH]) => {}
                    (Err(error), _) => {
                        return Err(Limits::read().explain(error, settings.frequency));
                    }
                    (Ok(event), None) => ring = Some(Ring::new(event).map_err(Error::Buffer)?),
                    (Ok(event), Some(ring)) => {
                        ring.share_with(&event)?;
                        shared.push(event);
                    }
                }
            }
            rings.extend(ring);
        }
        let tracer = (settings.traces && !layout.has_all_branches())
            .then(Tracer::new)
            .flatten();
        let (rounds, decoder) = (Rounds::new(), Decoder::default());
        Ok(Self {
            rings,
            _shared: shared,
            layout,
            rounds,
            decoder,
            buffer: Vec::new(),
            tracer,
            busy: Vec::new(),
            attached: None,
        })
    }

    /// Whether samples come with branch records, and not from the timer.
    pub fn has_branches(&self) -> bool {
        self.layout.has_all_branches()
    }

    /// Whether traces will be tried beside the samples.
    pub fn has_traces(&self) -> bool {
        self.tracer.is_some()
    }

    /// Waits until a buffer is half full, a signal arrives or `timeout` has passed, and hands
    /// events to `sink`. The newest are held back until their order is certain.
    pub fn poll(
        &mut self,
        timeout: Duration,
        mut sink: impl FnMut(Event<'_>),
    ) -> Result<(), Error> {
        if let Some(tracer) = self.tracer.as_mut().filter(|_| !self.busy.is_empty()) {
            let traces = tracer.trace(&self.busy, timeout);
            self.drain(false, &mut sink)?;
            for (pid, branches) in &traces {
                sink(Event::Trace(Sample {
                    pid: Some(*pid),
                    branches,
                    ..Sample::default()
                }));
            }
            return Ok(());
        }
        let mut waiting: Vec<_> = self
            .rings
            .iter()
            .map(|ring| PollFd::new(&ring.event, PollFlags::IN))
            .collect();
        match rustix::event::poll(&mut waiting, Timespec::try_from(timeout).ok().as_ref()) {
            // An event whose thread has ended never blocks, though others still use its ring.
            Ok(1..)
                if waiting
                    .iter()
                    .all(|event| !event.revents().contains(PollFlags::IN)) =>
            {
                std::thread::sleep(timeout);
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(code) => return Err(Error::Io(code.into())),
        }
        self.drain(false, sink)
    }

    /// Hands the remaining events to `sink`, and stops recording.
    pub fn finish(mut self, sink: impl FnMut(Event<'_>)) -> Result<(), Error> {
        self.drain(true, sink)
    }

    fn drain(&mut self, last: bool, mut sink: impl FnMut(Event<'_>)) -> Result<(), Error> {
        if let Some((pid, executable, maps)) = self.attached.take() {
            let mut mappings: Vec<_> = process::mappings(pid, &maps).collect();
            mappings.sort_by_key(|mapping| mapping.path != executable);
            sink(Event::Exec { pid });
            mappings.into_iter().map(Event::Map).for_each(&mut sink);
        }
        self.buffer.clear();
        self.busy.clear();
        self.rings
            .iter_mut()
            .for_each(|ring| ring.drain(&mut self.buffer));
        let mut input = Cursor::new(&self.buffer);
        while !input.is_empty() {
            let (bytes, record) = (input.rest(), Record::read(&mut input)?);
            let mut body = record.body.clone();
            match (record.kind, &mut self.tracer) {
                (SAMPLE, Some(_)) => self
                    .busy
                    .extend(body.u64().and_then(|_| Ok((body.u32()?, body.u32()?)))),
                (MMAP2, Some(tracer)) => body.u32().into_iter().for_each(|pid| tracer.forget(pid)),
                _ => {}
            }
            if record.is_wanted() || record.kind == EXIT {
                let bytes = &bytes[..bytes.len() - input.rest().len()];
                self.rounds.push(self.layout.time(&record), bytes.into());
            }
        }
        for bytes in self.rounds.end(last) {
            let mut record = Record::read(&mut Cursor::new(&bytes))?;
            if record.kind == EXIT {
                // Every thread reports its end, and the first one may be outlived by others.
                let ids = record
                    .body
                    .u64()
                    .and_then(|pids| Ok((pids as u32, record.body.u32()?)));
                if let Ok((pid, thread)) = ids
                    && pid == thread
                    && process::is_gone(pid)
                {
                    sink(Event::Exit { pid });
                }
                continue;
            }
            self.decoder
                .decode(&self.layout, record)?
                .into_iter()
                .for_each(&mut sink);
        }
        Ok(())
    }
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Recorder")
            .field("layout", &self.layout)
            .finish_non_exhaustive()
    }
}
