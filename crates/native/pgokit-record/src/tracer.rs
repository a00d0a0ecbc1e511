//! Branch records in software.
//!
//! A timer sample carries the thread's registers. Every so many samples the kernel wakes our
//! reader for that processor, which is pinned to it and so preempts the thread before it has run
//! another instruction. While the thread waits for its processor, the reader interprets its next
//! thousands of instructions on a copy of its memory. The thread then takes those very branches.
//!
//! To the program this is an ordinary preemption: there is no `ptrace`, no signal and no code of
//! ours in it. If the thread ran on all the same, because the scheduler did not switch at once or
//! moved it to another processor, its memory no longer fits the registers, and the trace is dropped.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use foldhash::HashMap;
use pgokit_perf::Branch;
use pgokit_perf::data::Record;
use x86_lookahead::{Code, Machine, Registers, Stop};

use crate::remote::Remote;
use crate::switches::Switches;
use crate::{Options, process, sys};

/// `sample_regs_user` for the general registers, `rip` and the flags, from `asm/perf_regs.h`.
pub(crate) const REGISTERS: u64 = 0xff_03ff;

/// After this many instructions the reader checks that the thread is still waiting.
const INSTRUCTIONS_PER_CHECK: usize = 500;
/// What fits one record of a `perf.data` file.
const MAX_BRANCHES: usize = 2700;
/// No thread is kept waiting for much longer than this.
const MAX_DURATION: Duration = Duration::from_millis(2);
/// A thread that is preempted by its sample leaves the processor within some 5 to 40 µs. One that is
/// not runs on until the scheduler's next tick. On a slow machine the limit is three times the
/// shortest delay seen, up to the second figure.
const MAX_DELAY: (Duration, Duration) = (Duration::from_micros(60), Duration::from_micros(300));
/// With this many traces in progress no more start, which bounds memory on large machines.
const MAX_MACHINES: usize = 8;
/// Decoded code is dropped when it takes more bytes than this.
const MAX_CODE_SIZE: usize = 12 << 20;

/// Why a recording with the timer has no traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoTraces {
    /// There is no interpreter for this processor.
    #[error("they need an x86-64 processor")]
    Architecture,
    /// The program's memory may not be read.
    #[error(
        "reading the program's memory is forbidden (process_vm_readv); see the container's seccomp \
         profile and kernel.yama.ptrace_scope"
    )]
    Forbidden,
    /// The program never had to wait for its processor.
    #[error("the scheduler never let the recorder run in the program's place")]
    NeverPreempted,
}

/// What the readers of all processors share for tracing.
pub(crate) struct Tracer {
    /// False while traces are not wanted.
    pub(crate) is_on: AtomicBool,
    /// In instructions.
    length: usize,
    /// False once context switches are no longer recorded.
    pub(crate) has_switches: AtomicBool,
    shared: Mutex<Shared>,
    shortest_delay_ns: AtomicU64,
    tried: AtomicU64,
    taken: AtomicU64,
    is_forbidden: AtomicBool,
}

struct Shared {
    /// Each with room for its branches, since fresh memory is slow to touch.
    idle: Vec<(Machine<Remote>, Vec<x86_lookahead::Branch>)>,
    code: HashMap<u32, Code>,
    /// Grows whenever code is forgotten.
    generation: u64,
}

/// One processor's allowance of time for traces.
pub(crate) struct Budget {
    share: f64,
    /// How long the program runs between two wake-ups.
    interval: Duration,
    earned_until: Duration,
    /// In seconds.
    balance: f64,
}

impl Budget {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            share: options.trace_share(),
            interval: options.period() * options.samples_per_wakeup(),
            earned_until: Duration::ZERO,
            balance: 0.0,
        }
    }

    /// Credits one wake-up, but no more time than has passed. Gives whether a trace is affordable.
    pub(crate) fn earn(&mut self, now: Duration) -> bool {
        const LONGEST_MEMORY: Duration = Duration::from_millis(250);
        let from = self
            .earned_until
            .max(now.saturating_sub(LONGEST_MEMORY.max(self.interval)));
        self.earned_until = now.min(from + self.interval);
        self.balance += self.share * self.earned_until.saturating_sub(from).as_secs_f64();
        self.balance = self.balance.min(MAX_DURATION.as_secs_f64());
        self.balance > 0.0
    }

    pub(crate) fn spend(&mut self, time: Duration) {
        self.balance -= time.as_secs_f64();
    }
}

/// When a reader got its processor.
#[derive(Clone, Copy)]
pub(crate) struct Wakeup {
    pub(crate) time: Duration,
    /// How often it had left it before.
    switches: libc::c_long,
}

impl Wakeup {
    pub(crate) fn now() -> Self {
        let switches = sys::context_switches();
        Self {
            time: sys::now(),
            switches,
        }
    }
}

/// Where a trace starts.
pub(crate) struct Start {
    pub(crate) pid: u32,
    thread: u32,
    pub(crate) time: Duration,
    registers: Registers,
}

impl Start {
    /// Reads a timer sample: its id, address, process and thread, time, and at its end the ABI and
    /// [`REGISTERS`].
    pub(crate) fn of(sample: &Record<'_>) -> Option<Self> {
        const ABI_64: u64 = 2;
        let count = REGISTERS.count_ones() as isize;
        let register = |index: isize| sample.word(index - count).unwrap_or(0);
        let [ax, bx, cx, dx, si, di, bp, sp, ip, flags] =
            std::array::from_fn(|index| register(index as isize));
        if register(-1) != ABI_64 || sample.word(1) != Some(ip) {
            return None;
        }
        let mut registers = Registers::new(ip);
        registers.rflags = flags;
        registers.general[..8].copy_from_slice(&[ax, cx, dx, bx, sp, bp, si, di]);
        for (numbered, index) in registers.general[8..].iter_mut().zip(10..) {
            *numbered = register(index);
        }
        let ids = sample.word(2)?;
        Some(Self {
            pid: ids as u32,
            thread: (ids >> 32) as u32,
            time: Duration::from_nanos(sample.word(3)?),
            registers,
        })
    }
}

impl Tracer {
    pub(crate) fn new(options: &Options) -> Self {
        let idle = std::iter::repeat_with(|| (Machine::new(Remote { thread: 0 }), Vec::new()));
        let shared = Shared {
            idle: idle.take(MAX_MACHINES).collect(),
            code: HashMap::default(),
            generation: 0,
        };
        Self {
            is_on: AtomicBool::new(false),
            length: options.trace_length(),
            has_switches: AtomicBool::new(true),
            shared: Mutex::new(shared),
            shortest_delay_ns: AtomicU64::new(u64::MAX),
            tried: AtomicU64::new(0),
            taken: AtomicU64::new(0),
            is_forbidden: AtomicBool::new(false),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says that a process's code has changed or gone.
    pub(crate) fn forget(&self, pid: u32) {
        let mut shared = self.lock();
        shared.code.remove(&pid);
        shared.generation += 1;
    }

    /// Why no trace was taken, if enough were tried to tell.
    pub(crate) fn failure(&self) -> Option<NoTraces> {
        const ENOUGH_TRIES: u64 = 10;
        if self.taken.load(Relaxed) > 0 {
            None
        } else if self.is_forbidden.load(Relaxed) {
            Some(NoTraces::Forbidden)
        } else {
            (self.tried.load(Relaxed) >= ENOUGH_TRIES).then_some(NoTraces::NeverPreempted)
        }
    }

    /// Whether the thread left the processor right after its sample, and has not come back.
    fn is_held(&self, start: &Start, switches: &Switches, wakeup: Wakeup) -> bool {
        // Without records of switches, the thread is known to wait only while the reader runs. On
        // a busy machine that loses the traces for which the reader had to wait too.
        let left_at = if self.has_switches.load(Relaxed) {
            switches.left_at(start.thread)
        } else {
            (sys::context_switches() == wakeup.switches).then_some(wakeup.time)
        };
        let Some(delay) = left_at.and_then(|time| time.checked_sub(start.time)) else {
            return false;
        };
        self.shortest_delay_ns
            .fetch_min(delay.as_nanos() as u64, Relaxed);
        let shortest = Duration::from_nanos(self.shortest_delay_ns.load(Relaxed));
        delay <= (3 * shortest).clamp(MAX_DELAY.0, MAX_DELAY.1)
    }

    /// The next branches of a thread that was sampled on `cpu`, newest first.
    pub(crate) fn trace(
        &self,
        mut start: Start,
        cpu: u32,
        switches: &Switches,
        wakeup: Wakeup,
    ) -> Option<Vec<Branch>> {
        self.tried.fetch_add(1, Relaxed);
        if rustix::thread::sched_getcpu() != cpu as usize || !self.is_held(&start, switches, wakeup)
        {
            return None;
        }
        let deadline = sys::now() + MAX_DURATION;
        let mut shared = self.lock();
        let (mut machine, mut branches) = shared.idle.pop()?;
        let mut code = shared.code.remove(&start.pid).unwrap_or_default();
        let generation = shared.generation;
        drop(shared);

        machine.memory_mut().thread = start.thread;
        start.registers.fs_base = machine.memory_mut().thread_pointer();
        machine.start(&start.registers);
        branches.clear();
        for _ in 0..self.length.div_ceil(INSTRUCTIONS_PER_CHECK) {
            let certain = branches.len();
            let stop = machine.run(&mut code, INSTRUCTIONS_PER_CHECK, &mut branches);
            if !self.is_held(&start, switches, wakeup) {
                branches.truncate(certain);
                break;
            }
            if stop == Stop::Stuck || branches.len() >= MAX_BRANCHES || sys::now() > deadline {
                break;
            }
        }
        if branches.is_empty() && machine.memory_mut().is_forbidden() {
            self.is_forbidden.store(true, Relaxed);
            code = Code::new();
        }

        let newest_first = branches.iter().take(MAX_BRANCHES).rev();
        let trace: Vec<Branch> = newest_first
            .map(|branch| Branch::new(branch.from, branch.to))
            .collect();

        let mut shared = self.lock();
        shared.idle.push((machine, branches));
        if shared.code.values().map(Code::size).sum::<usize>() + code.size() > MAX_CODE_SIZE {
            shared.code.clear();
        }
        if shared.generation == generation && code.size() <= MAX_CODE_SIZE {
            shared.code.insert(start.pid, code);
        }
        drop(shared);

        if trace.is_empty() || process::processor(start.pid, start.thread) != Some(cpu) {
            return None;
        }
        self.taken.fetch_add(1, Relaxed);
        Some(trace)
    }
}
