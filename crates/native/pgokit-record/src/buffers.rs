//! A ring buffer for each processor, and the thread that empties it and makes its traces.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use perf_event_open_sys::bindings as abi;
use pgokit_perf::Branch;
use pgokit_perf::data::Record;
use rustix::event::{PollFd, PollFlags};
use rustix::thread::{CpuSet, sched_setaffinity};

use crate::bursts::{Counted, Schedule};
use crate::error::KernelSettings;
use crate::sys::{self, Ring};
use crate::tracer::{Budget, Start, Tracer};
use crate::{Error, ErrorKind, Options, process};

/// A user may lock 516 KiB for each processor by default, so this leaves room for other recordings.
const RING_SIZE: usize = 128 << 10;
const MIN_RING_SIZE: usize = 8 << 10;
/// How much may wait for the session, over all processors. Beyond it the rings fill up, and the
/// kernel counts what it loses.
const MAX_BACKLOG: usize = 16 << 20;

/// What a processor has produced since the session last looked.
#[derive(Default)]
pub(crate) struct Backlog {
    pub(crate) records: Vec<u8>,
    pub(crate) traces: Vec<Trace>,
    size: usize,
}

pub(crate) struct Trace {
    pub(crate) time: Duration,
    pub(crate) pid: u32,
    /// Newest first.
    pub(crate) branches: Vec<Branch>,
}

struct Buffer {
    cpu: u32,
    /// The ring's event again, to wait on without the lock.
    event: File,
    max_backlog: usize,
    contents: Mutex<(Ring, Backlog)>,
}

pub(crate) struct Buffers {
    all: Vec<Arc<Buffer>>,
    pub(crate) tracer: Arc<Tracer>,
    pub(crate) schedule: Arc<Schedule>,
    readers: Vec<JoinHandle<()>>,
    /// Closing it ends the readers.
    stop: Option<PipeWriter>,
}

/// The records in `bytes`, each with its own bytes. The kernel writes only whole ones.
pub(crate) fn records(mut bytes: &[u8]) -> impl Iterator<Item = (Record<'_>, &[u8])> {
    std::iter::from_fn(move || {
        let record = Record::parse(bytes).ok()?;
        let own = bytes.split_off(..record.size())?;
        Some((record, own))
    })
}

/// An event that counts nothing and only owns a ring, so that the ring outlives any one thread of
/// the program.
fn open_owner(cpu: u32) -> io::Result<File> {
    let mut attributes = abi::perf_event_attr {
        type_: abi::PERF_TYPE_SOFTWARE,
        config: abi::PERF_COUNT_SW_DUMMY.into(),
        ..Default::default()
    };
    attributes.set_disabled(1);
    sys::open(attributes, std::process::id(), cpu)
}

/// Maps rings of one size: the largest that the limit on locked memory allows for all.
fn map_rings(cpus: &[u32], options: &Options) -> Result<Vec<Ring>, Error> {
    let mut size = RING_SIZE;
    loop {
        let mut rings = Vec::new();
        for &cpu in cpus {
            let explain = |error| KernelSettings::read().explain(error, options.sampling_rate());
            match Ring::new(open_owner(cpu).map_err(explain)?, size) {
                Ok(ring) => rings.push(ring),
                Err(error) if size <= MIN_RING_SIZE => return Err(ErrorKind::Buffer(error).into()),
                Err(_) => break,
            }
        }
        if rings.len() == cpus.len() {
            return Ok(rings);
        }
        size /= 2;
    }
}

impl Buffers {
    pub(crate) fn start(options: &Options) -> Result<Self, Error> {
        let cpus = process::cpus();
        let (stopped, stop) = io::pipe()?;
        let stopped = Arc::new(stopped);
        let mut buffers = Self {
            all: Vec::new(),
            tracer: Arc::new(Tracer::new(options)),
            schedule: Arc::default(),
            readers: Vec::new(),
            stop: Some(stop),
        };
        for (ring, &cpu) in map_rings(&cpus, options)?.into_iter().zip(&cpus) {
            let buffer = Arc::new(Buffer {
                cpu,
                event: ring.event.try_clone()?,
                max_backlog: MAX_BACKLOG / cpus.len(),
                contents: Mutex::new((ring, Backlog::default())),
            });
            let reader = Reader {
                buffer: buffer.clone(),
                tracer: buffers.tracer.clone(),
                schedule: buffers.schedule.clone(),
                budget: Budget::new(options),
            };
            let stopped = stopped.clone();
            let thread = std::thread::Builder::new()
                .name(format!("reader {cpu}"))
                .stack_size(512 << 10);
            buffers
                .readers
                .push(thread.spawn(move || reader.run(&stopped))?);
            buffers.all.push(buffer);
        }
        Ok(buffers)
    }

    /// Each processor, with the event that owns its ring.
    pub(crate) fn owners(&self) -> impl Iterator<Item = (u32, &File)> {
        self.all.iter().map(|buffer| (buffer.cpu, &buffer.event))
    }

    /// All that the processors have produced since the last call.
    pub(crate) fn take(&self) -> impl Iterator<Item = Backlog> {
        self.all.iter().map(|buffer| {
            let (ring, backlog) = &mut *buffer.lock();
            drain(ring, backlog, &self.tracer);
            std::mem::take(backlog)
        })
    }
}

impl Drop for Buffers {
    fn drop(&mut self) {
        self.stop = None;
        for reader in self.readers.drain(..) {
            _ = reader.join();
        }
    }
}

impl Buffer {
    fn lock(&self) -> MutexGuard<'_, (Ring, Backlog)> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Moves the ring's records to the backlog. Gives the last as the start of a trace, if it is one.
fn drain(ring: &mut Ring, backlog: &mut Backlog, tracer: &Tracer) -> Option<Start> {
    let old_length = backlog.records.len();
    ring.drain(&mut backlog.records);
    backlog.size += backlog.records.len() - old_length;
    let mut last = None;
    for (record, _) in records(&backlog.records[old_length..]) {
        if record.kind() == abi::PERF_RECORD_MMAP2 {
            tracer.forget(record.word(0).unwrap_or(0) as u32);
        }
        last = Some(record);
    }
    Start::of(&last.filter(|record| record.kind() == abi::PERF_RECORD_SAMPLE)?)
}

struct Reader {
    buffer: Arc<Buffer>,
    tracer: Arc<Tracer>,
    schedule: Arc<Schedule>,
    budget: Budget,
}

impl Reader {
    fn run(mut self, stopped: &PipeReader) {
        // Outside our cpuset this fails. The thread then still empties the ring, but takes no traces.
        let cpu = self.buffer.cpu as usize;
        if cpu < CpuSet::MAX_CPU {
            let mut only = CpuSet::new();
            only.set(cpu);
            _ = sched_setaffinity(None, &only);
        }
        sys::wake_promptly();
        loop {
            let mut waiting = [
                PollFd::new(&self.buffer.event, PollFlags::IN),
                PollFd::new(stopped, PollFlags::IN),
            ];
            _ = rustix::event::poll(&mut waiting, None);
            // Should the ring's event hang up, the session's own rounds still empty it.
            if !waiting[1].revents().is_empty() || waiting[0].revents().contains(PollFlags::HUP) {
                return;
            }
            self.wake();
        }
    }

    fn wake(&mut self) {
        let switches = sys::context_switches();
        let woken = sys::now();
        let start = {
            let (ring, backlog) = &mut *self.buffer.lock();
            if backlog.size > self.buffer.max_backlog {
                return;
            }
            drain(ring, backlog, &self.tracer)
        };
        let is_affordable = self.budget.earn(woken);
        let Some(start) = start else { return };
        if !is_affordable
            || !self.tracer.is_on.load(Relaxed)
            || self.schedule.at(woken) == Counted::Burst
        {
            return;
        }
        let pid = start.pid;
        let time = start.time;
        let before = sys::thread_time();
        let traced = self.tracer.trace(start, self.buffer.cpu, woken, switches);
        if let Some(branches) = traced {
            let backlog = &mut self.buffer.lock().1;
            backlog.size += size_of_val(&branches[..]);
            backlog.traces.push(Trace {
                time,
                pid,
                branches,
            });
        }
        self.budget.spend(sys::thread_time() - before);
    }
}
