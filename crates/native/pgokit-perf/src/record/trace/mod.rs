//! Branch records in software.
//!
//! Now and then a running thread is stopped with `ptrace`, and its next thousands of instructions
//! are interpreted on a private copy of its registers and memory. The thread then goes on from
//! where it was, and takes the very branches that the interpreter noted. Stepping the thread
//! itself would cost a hundred times as much for each instruction.

mod decode;
mod integer;
mod machine;
mod memory;
#[cfg(test)]
mod tests;
mod vector;

use std::path::Path;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use nix::errno::Errno;
use nix::libc::{self, user_regs_struct};
use nix::sys::ptrace::{self, Options, regset::NT_PRFPREG};
use nix::sys::signal::Signal;
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::{Pid, gettid};

use crate::Branch;
use machine::{Code, Flags, Machine};

/// The first thousands cost most, since the pages that they touch must be fetched.
const INSTRUCTIONS: usize = 8000;
/// The share of the time for which a thread is kept stopped. In a virtual machine it loses about
/// as much again in getting back up to speed.
const BUDGET: f64 = 0.011;
/// What waking up costs a thread.
const WAKING: Duration = Duration::from_micros(30);
const MAX_INTERVAL: Duration = Duration::from_millis(250);
/// How long a thread gets to stop. It takes microseconds unless it has no processor.
const PATIENCE: Duration = Duration::from_millis(50);
const PAUSE: Duration = Duration::from_micros(50);
/// Decoded code is dropped when there is more than this of it.
const MAX_BLOCKS: usize = 1 << 16;

/// The branches of one process, newest first.
pub(super) type Trace = (u32, Vec<Branch>);

pub(super) struct Tracer {
    machine: Machine,
    code: HashMap<u32, Code>,
    next: Instant,
    turn: usize,
}

impl Tracer {
    pub(super) fn new() -> Option<Self> {
        Some(Self {
            machine: Machine::new(),
            code: HashMap::default(),
            next: Instant::now(),
            turn: 0,
        })
    }

    /// Says that a process's code has changed.
    pub(super) fn forget(&mut self, pid: u32) {
        self.code.remove(&pid);
    }

    /// Spends up to `period` tracing the `busy` threads, each given with its process, in turn.
    pub(super) fn trace(&mut self, busy: &[(u32, u32)], period: Duration) -> Vec<Trace> {
        if self
            .code
            .values()
            .map(|code| code.len() + 16)
            .sum::<usize>()
            > MAX_BLOCKS
        {
            self.code.clear();
        }
        let (end, mut traces) = (Instant::now() + period, Vec::new());
        let work = || {
            while self.next < end && !busy.is_empty() {
                std::thread::sleep(self.next.saturating_duration_since(Instant::now()));
                // A stride with no small factor visits the samples in no particular rhythm.
                self.turn = self.turn.wrapping_add(7919);
                let (pid, thread) = busy[self.turn % busy.len()];
                self.next = Instant::now() + 80 * PAUSE;
                if is_running(thread) {
                    let Some(branches) = self.burst(pid, Pid::from_raw(thread as i32)) else {
                        break;
                    };
                    traces.extend((!branches.is_empty()).then_some((pid, branches)));
                }
            }
            gettid()
        };
        // When a thread ends, the kernel lets go of what it traces and passes on any signal that
        // was held. So whatever goes wrong, ending this one leaves the program as it would be.
        let tracer = std::thread::scope(|scope| {
            std::thread::Builder::new()
                .spawn_scoped(scope, work)
                .ok()?
                .join()
                .ok()
        });
        // That happens just after it can be joined. Until then a parent's `wait` would see the stop.
        while tracer.is_some_and(|id| Path::new(&format!("/proc/self/task/{id}")).exists()) {
            std::thread::sleep(PAUSE);
        }
        std::thread::sleep(end.saturating_duration_since(Instant::now()));
        traces
    }

    /// Gives nothing if the thread may still be attached.
    fn burst(&mut self, pid: u32, thread: Pid) -> Option<Vec<Branch>> {
        let (start, mut branches) = (Instant::now(), Vec::new());
        let mut registers = stop(thread)?;
        if (registers.orig_rax as i64) < 0 {
            self.load(thread, &registers)?;
            self.machine.run(
                self.code.entry(pid).or_default(),
                INSTRUCTIONS,
                &mut branches,
            );
        } else if registers.rax as i64 == -(Errno::EINTR as i64) {
            // A few system calls fail on any stop. This has the kernel repeat the call instead,
            // unless a signal of the program's own has come too.
            const RESTART_IF_NO_HANDLER: i64 = -514;
            registers.rax = RESTART_IF_NO_HANDLER as u64;
            ptrace::setregs(thread, registers).ok()?;
        }
        // Detaching is not timed, since the thread that it wakes may take our processor.
        self.next = Instant::now() + (start.elapsed() + WAKING).div_f64(BUDGET).min(MAX_INTERVAL);
        ptrace::detach(thread, None).ok()?;
        branches.reverse();
        Some(branches)
    }

    fn load(&mut self, thread: Pid, r: &user_regs_struct) -> Option<()> {
        let machine = &mut self.machine;
        let registers = [
            r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.r8, r.r9, r.r10, r.r11,
            r.r12, r.r13, r.r14, r.r15,
        ];
        machine.registers[..16].copy_from_slice(&registers);
        machine.registers[usize::from(decode::FS_BASE)] = r.fs_base;
        machine.next = r.rip;
        let flag = |bit: u32| r.eflags >> bit & 1 != 0;
        machine.flags = Flags {
            carry: flag(0),
            low_byte: (!flag(2)).into(),
            zero: flag(6),
            sign: flag(7),
            overflow: flag(11),
        };
        let words = ptrace::getregset::<NT_PRFPREG>(thread).ok()?.xmm_space;
        for (vector, words) in machine.vectors.iter_mut().zip(words.chunks(4)) {
            words
                .iter()
                .zip(vector.chunks_mut(4))
                .for_each(|(word, bytes)| bytes.copy_from_slice(&word.to_le_bytes()));
        }
        // The upper halves cannot be read this way, so they are unknown until they are written.
        machine.known_upper_halves = 0;
        machine.memory.reset(thread);
        Some(())
    }
}

fn is_running(thread: u32) -> bool {
    let status = std::fs::read(format!("/proc/{thread}/task/{thread}/stat")).unwrap_or_default();
    status
        .rsplit(|&byte| byte == b')')
        .next()
        .is_some_and(|rest| rest.starts_with(b" R"))
}

/// Stops a thread, and gives its registers unless it stopped for a reason of its own.
fn stop(thread: Pid) -> Option<user_regs_struct> {
    ptrace::seize(thread, Options::empty())
        .and_then(|()| ptrace::interrupt(thread))
        .ok()?;
    // The status is only looked at: an exit is for the parent to collect, and a signal must stay held.
    let flags = WaitPidFlag::WSTOPPED
        | WaitPidFlag::WEXITED
        | WaitPidFlag::WNOHANG
        | WaitPidFlag::WNOWAIT
        | WaitPidFlag::__WALL;
    let start = Instant::now();
    loop {
        match waitid(Id::Pid(thread), flags).ok()? {
            WaitStatus::PtraceEvent(_, Signal::SIGTRAP, libc::PTRACE_EVENT_STOP) => {
                return ptrace::getregs(thread).ok();
            }
            WaitStatus::StillAlive if start.elapsed() < PAUSE => std::hint::spin_loop(),
            WaitStatus::StillAlive if start.elapsed() < PATIENCE => std::thread::sleep(PAUSE),
            _ => return None,
        }
    }
}
