//! Standing in for the program: its signals, and what it would have inherited without us.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::time::Duration;

use foldhash::HashMap;

use crate::witness::{Witness, all_signals, set_mask};
use crate::{Error, ErrorKind, sys};

/// Signals that are about this process's own faults and children, and those of job control, which
/// must stop the recorder with the program for a shell to see the job as stopped.
const LEFT_ALONE: [c_int; 13] = [
    libc::SIGKILL,
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGILL,
    libc::SIGFPE,
    libc::SIGTRAP,
    libc::SIGSYS,
    libc::SIGCHLD,
    libc::SIGSTOP,
    libc::SIGTSTP,
    libc::SIGTTIN,
    libc::SIGTTOU,
    libc::SIGCONT,
];
/// How long a sender gets to reach the other processes of the group, as a service manager does one
/// by one.
const GRACE: Duration = Duration::from_millis(20);

/// Where the handler writes, or −1.
static PIPE: AtomicI32 = AtomicI32::new(-1);

// Rust's runtime ignores SIGPIPE and opens closed standard streams before `main`, so how they were
// inherited can be seen only earlier.
static WAS_SIGPIPE_IGNORED: AtomicBool = AtomicBool::new(false);
static WAS_CLOSED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_INHERITANCE: extern "C" fn() = note_inheritance;

extern "C" fn note_inheritance() {
    WAS_SIGPIPE_IGNORED.store(
        exchange(libc::SIGPIPE, None).sa_sigaction == libc::SIG_IGN,
        SeqCst,
    );
    for (stream, was_closed) in (0..).zip(&WAS_CLOSED) {
        // SAFETY: the call takes no pointer.
        was_closed.store(unsafe { libc::fcntl(stream, libc::F_GETFD) } == -1, SeqCst);
    }
}

/// Gives a signal's action, and sets a new one if there is one. This is async-signal-safe.
fn exchange(signal: c_int, new: Option<&libc::sigaction>) -> libc::sigaction {
    // SAFETY: the structure is valid when zeroed, and our only handler is async-signal-safe.
    unsafe {
        let mut old = std::mem::zeroed();
        libc::sigaction(
            signal,
            new.map_or(std::ptr::null(), std::ptr::from_ref),
            &mut old,
        );
        old
    }
}

fn action(handler: libc::sighandler_t) -> libc::sigaction {
    // SAFETY: the structure is valid when zeroed.
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    action.sa_sigaction = handler;
    action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
    action
}

/// A signal as the handler saw it.
struct Caught {
    signal: c_int,
    time: Duration,
    /// What `sigqueue` sent with it.
    value: Option<usize>,
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid structure, and all calls are async-signal-safe.
    unsafe {
        let errno = *libc::__errno_location();
        let code = (*info).si_code;
        // A closed pipe or a limit of ours is none of the program's business.
        let is_own = if code <= 0 {
            (*info).si_pid() == libc::getpid()
        } else {
            signal == libc::SIGXCPU
        };
        if !is_own {
            let words = [
                signal as u64,
                sys::now().as_nanos() as u64,
                u64::from(code == libc::SI_QUEUE),
                (*info).si_value().sival_ptr as u64,
            ];
            libc::write(
                PIPE.load(SeqCst),
                words.as_ptr().cast(),
                size_of_val(&words),
            );
        }
        *libc::__errno_location() = errno;
    }
}

fn read_caught(pipe: &mut PipeReader) -> Option<Caught> {
    let mut words = [[0; 8]; 4];
    pipe.read_exact(words.as_flattened_mut()).ok()?;
    let [signal, time, is_queued, value] = words.map(u64::from_ne_bytes);
    Some(Caught {
        signal: signal as c_int,
        time: Duration::from_nanos(time),
        value: (is_queued != 0).then_some(value as usize),
    })
}

/// Has this process's signals until it is dropped.
pub(crate) struct StandIn {
    old_actions: Vec<(c_int, libc::sigaction)>,
    mask: libc::sigset_t,
    caught: PipeReader,
    _writer: PipeWriter,
}

impl StandIn {
    pub(crate) fn install() -> Result<Self, Error> {
        let (caught, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&writer, true).map_err(io::Error::from)?;
        if PIPE
            .compare_exchange(-1, writer.as_raw_fd(), SeqCst, SeqCst)
            .is_err()
        {
            return Err(ErrorKind::SignalsTaken.into());
        }
        // While SIGCHLD is ignored, the kernel throws the program's exit status away.
        let mut old_actions = vec![(
            libc::SIGCHLD,
            exchange(libc::SIGCHLD, Some(&action(libc::SIG_DFL))),
        )];
        let handler = action(handle as *const () as libc::sighandler_t);
        for signal in (1..32).chain(libc::SIGRTMIN()..=libc::SIGRTMAX()) {
            if !LEFT_ALONE.contains(&signal) {
                old_actions.push((signal, exchange(signal, Some(&handler))));
            }
        }
        let mask = set_mask(&all_signals());
        set_mask(&mask);
        Ok(Self {
            old_actions,
            mask,
            caught,
            _writer: writer,
        })
    }

    /// Has the program start with what this process started with.
    pub(crate) fn prepare(&self, command: &mut Command) {
        let mut inherited = Vec::new();
        for (signal, old) in &self.old_actions {
            let is_ignored = match *signal {
                libc::SIGPIPE => WAS_SIGPIPE_IGNORED.load(SeqCst),
                _ => old.sa_sigaction == libc::SIG_IGN,
            };
            inherited.push((
                *signal,
                if is_ignored {
                    libc::SIG_IGN
                } else {
                    libc::SIG_DFL
                },
            ));
        }
        let mask = self.mask;
        let restore = move || {
            for &(signal, disposition) in &inherited {
                exchange(signal, Some(&action(disposition)));
            }
            for (stream, was_closed) in (0..).zip(&WAS_CLOSED) {
                if was_closed.load(SeqCst) {
                    // SAFETY: nothing in the child uses the descriptor before `exec`.
                    unsafe { libc::close(stream) };
                }
            }
            set_mask(&mask);
            Ok(())
        };
        // SAFETY: the closure makes only async-signal-safe calls.
        unsafe { command.pre_exec(restore) };
    }

    /// Starts a thread that is given each signal. It ends when this is dropped.
    fn listen(&self, mut each: impl FnMut(Caught) + Send + 'static) -> io::Result<()> {
        let mut pipe = self.caught.try_clone()?;
        let mut unblocked = self.mask;
        for &(signal, _) in &self.old_actions {
            // SAFETY: the set is valid.
            unsafe { libc::sigdelset(&mut unblocked, signal) };
        }
        std::thread::Builder::new()
            .name("signals".into())
            .spawn(move || {
                // A signal that we inherited as blocked must reach the program all the same.
                set_mask(&unblocked);
                while let Some(caught) = read_caught(&mut pipe) {
                    each(caught);
                }
            })?;
        Ok(())
    }

    /// Calls `stop` for the signals that ask a process to end. Under `nohup`, SIGHUP is not one.
    pub(crate) fn on_termination(&self, stop: impl Fn() + Send + 'static) -> io::Result<()> {
        let mut ending = vec![libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];
        let is_heard = |(signal, old): &(c_int, libc::sigaction)| {
            *signal == libc::SIGHUP && old.sa_sigaction != libc::SIG_IGN
        };
        if self.old_actions.iter().any(is_heard) {
            ending.push(libc::SIGHUP);
        }
        self.listen(move |caught| {
            if ending.contains(&caught.signal) {
                stop();
            }
        })
    }

    /// Calls `send` with each signal, and its value, that the program `pid` has not had itself.
    pub(crate) fn relay(
        &self,
        pid: u32,
        mut witness: Witness,
        send: impl Fn(c_int, Option<usize>) + Send + 'static,
    ) -> io::Result<()> {
        // When the witness last reported each signal. Two that come close together are one to it.
        let mut witnessed = HashMap::default();
        self.listen(move |caught| {
            std::thread::sleep((caught.time + GRACE).saturating_sub(sys::now()));
            let received = witness.ask().unwrap_or(0);
            for signal in (1..=128).filter(|signal| received >> (signal - 1) & 1 != 0) {
                witnessed.insert(signal, sys::now());
            }
            let went_to_group = witnessed
                .get(&caught.signal)
                .is_some_and(|&time| time + GRACE / 2 >= caught.time);
            // SAFETY: the calls take no pointers.
            let is_in_group = unsafe { libc::getpgid(pid as i32) == libc::getpgrp() };
            if !(went_to_group && is_in_group) {
                send(caught.signal, caught.value);
            }
        })
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        for (signal, old) in &self.old_actions {
            exchange(*signal, Some(old));
        }
        PIPE.store(-1, SeqCst);
    }
}

/// Sends a signal as `kill` does or, with a value, as `sigqueue` does.
pub(crate) fn send(pid: u32, signal: c_int, value: Option<usize>) {
    // SAFETY: the value is passed along, and never followed as a pointer.
    unsafe {
        match value {
            Some(value) => libc::sigqueue(
                pid as i32,
                signal,
                libc::sigval {
                    sival_ptr: value as *mut c_void,
                },
            ),
            None => libc::kill(pid as i32, signal),
        };
    }
}
