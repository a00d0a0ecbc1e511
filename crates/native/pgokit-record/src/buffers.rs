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
use crate::switches::Switches;
use crate::sys::{self, Ring};
use crate::tracer::{Budget, Start, Tracer, Wakeup};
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
    switches: Switches,
    max_backlog: usize,
    contents: Mutex<Contents>,
}

struct Contents {
    ring: Ring,
    backlog: Backlog,
    /// The latest timer sample, until the reader has looked at it.
    last_sample: Option<Start>,
}

/// The events that own one processor's rings.
pub(crate) struct Owners<'a> {
    pub(crate) cpu: u32,
    pub(crate) records: &'a File,
    pub(crate) switches: &'a File,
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
fn owner_attributes() -> abi::perf_event_attr {
    let mut attributes = abi::perf_event_attr {
        type_: abi::PERF_TYPE_SOFTWARE,
        config: abi::PERF_COUNT_SW_DUMMY.into(),
        ..Default::default()
    };
    attributes.set_disabled(1);
    attributes
}

/// Maps rings of one size: the largest that the limit on locked memory allows for all.
fn map_rings(cpus: &[u32], options: &Options) -> Result<Vec<(Ring, Switches)>, Error> {
    let mut backwards = owner_attributes();
    backwards.set_write_backward(1);
    // Nobody waits for this ring, so the kernel should try to wake them as seldom as it can.
    backwards.set_watermark(1);
    backwards.__bindgen_anon_2.wakeup_watermark = u32::MAX;
    let open = |attributes, cpu| {
        let opened = sys::open(attributes, std::process::id(), cpu);
        opened.map_err(|error| KernelSettings::read().explain(error, options.sampling_rate()))
    };
    let mut size = RING_SIZE;
    loop {
        let mut rings = Vec::new();
        for &cpu in cpus {
            match (
                Ring::new(open(owner_attributes(), cpu)?, size),
                Switches::new(open(backwards, cpu)?, size / 8),
            ) {
                (Ok(ring), Ok(switches)) => rings.push((ring, switches)),
                (Err(error), _) | (_, Err(error)) if size <= MIN_RING_SIZE => {
                    return Err(ErrorKind::Buffer(error).into());
                }
                _ => break,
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
        for ((ring, switches), &cpu) in map_rings(&cpus, options)?.into_iter().zip(&cpus) {
            let buffer = Arc::new(Buffer {
                cpu,
                event: ring.event.try_clone()?,
                max_backlog: MAX_BACKLOG / cpus.len(),
                switches,
                contents: Mutex::new(Contents {
                    ring,
                    backlog: Backlog::default(),
                    last_sample: None,
                }),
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

    pub(crate) fn owners(&self) -> impl Iterator<Item = Owners<'_>> {
        self.all.iter().map(|buffer| Owners {
            cpu: buffer.cpu,
            records: &buffer.event,
            switches: &buffer.switches.event,
        })
    }

    /// How many context switches have been recorded.
    pub(crate) fn switch_count(&self) -> u64 {
        self.all.iter().map(|buffer| buffer.switches.count()).sum()
    }

    /// All that the processors have produced since the last call.
    pub(crate) fn take(&self) -> impl Iterator<Item = Backlog> {
        self.all.iter().map(|buffer| {
            let mut contents = buffer.lock();
            contents.drain(&self.tracer);
            std::mem::take(&mut contents.backlog)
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
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    /// Moves the ring's records to the backlog.
    fn drain(&mut self, tracer: &Tracer) {
        let old_length = self.backlog.records.len();
        self.ring.drain(&mut self.backlog.records);
        let new = &self.backlog.records[old_length..];
        self.backlog.size += new.len();
        let mut last_sample = None;
        for (record, _) in records(new) {
            match record.kind() {
                abi::PERF_RECORD_MMAP2 => tracer.forget(record.word(0).unwrap_or(0) as u32),
                abi::PERF_RECORD_SAMPLE => last_sample = Some(record),
                _ => {}
            }
        }
        if let Some(sample) = last_sample {
            self.last_sample = Start::of(&sample);
        }
    }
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
        let wakeup = Wakeup::now();
        let mut contents = self.buffer.lock();
        if contents.backlog.size > self.buffer.max_backlog {
            return;
        }
        contents.drain(&self.tracer);
        let last_sample = contents.last_sample.take();
        drop(contents);

        let now = wakeup.time;
        let is_affordable = self.budget.earn(now);
        let Some(start) = last_sample else { return };
        if !is_affordable
            || !self.tracer.is_on.load(Relaxed)
            || self.schedule.at(now) == Counted::Burst
        {
            return;
        }
        let pid = start.pid;
        let time = start.time;
        let before = sys::thread_time();
        if let Some(branches) =
            self.tracer
                .trace(start, self.buffer.cpu, &self.buffer.switches, wakeup)
        {
            let backlog = &mut self.buffer.lock().backlog;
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
