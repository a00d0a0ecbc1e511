//! `ptrace`, and the system calls around it.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_long};
use std::io;
use std::mem::{offset_of, zeroed};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

/// The id of a thread. That of a process is its first thread's.
pub(super) type Tid = libc::pid_t;

const PROGRAM_COUNTER: usize = offset_of!(libc::user_regs_struct, rip);

/// What happened to a traced thread. After all but the first, it waits to be resumed.
#[derive(Clone, Copy)]
pub(super) enum Event {
    Ended(ExitStatus),
    /// It is about to get this signal.
    Signal(c_int),
    /// It has made a thread or a process.
    Spawned,
    /// It has become another program.
    Executed,
    /// Job control has stopped its process.
    Suspended,
    /// It is new, was interrupted, or may go on after job control.
    Paused,
}

/// How a thread goes on.
#[derive(Clone, Copy)]
pub(super) enum Resume {
    Continue,
    Step,
    /// It stays stopped until job control continues it.
    Listen,
    Detach,
}

fn check(result: c_long) -> io::Result<c_long> {
    if result == -1 {
        return Err(io::Error::last_os_error());
    }
    Ok(result)
}

/// The kernel's own call, which unlike the C library's never returns data in place of a status.
///
/// # Safety
/// Where `request` takes `data` for a pointer, that must be valid for it.
unsafe fn ptrace(request: impl Into<i64>, tid: Tid, address: usize, data: usize) -> io::Result<()> {
    // SAFETY: the caller vouches for the pointer.
    check(unsafe {
        libc::syscall(
            libc::SYS_ptrace,
            request.into(),
            c_long::from(tid),
            address,
            data,
        )
    })
    .map(drop)
}

fn wait_for(tid: Tid, flags: c_int) -> io::Result<(Tid, c_int)> {
    let mut status = 0;
    loop {
        // SAFETY: the kernel writes one integer.
        match check(unsafe { libc::waitpid(tid, &mut status, flags) }.into()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return Ok((result? as Tid, status)),
        }
    }
}

/// Starts `command` as this thread's tracee. Its first event, a SIGCONT, comes before its first
/// instruction.
pub(super) fn spawn_stopped(command: &mut Command) -> io::Result<Tid> {
    let before_exec = || {
        // A signal before `exec` would stop the child while `spawn` still waits for it.
        // SAFETY: the set is valid when zeroed, and the request takes no pointer.
        unsafe {
            let mut blocked = zeroed();
            libc::sigfillset(&mut blocked);
            libc::sigdelset(&mut blocked, libc::SIGTRAP);
            libc::sigprocmask(libc::SIG_SETMASK, &blocked, std::ptr::null_mut());
            ptrace(libc::PTRACE_TRACEME, 0, 0, 0)
        }
    };
    // SAFETY: the closure only makes system calls.
    let child = unsafe { command.pre_exec(before_exec) }.spawn()?.id() as Tid;
    seize(child).inspect_err(|_| kill(child, libc::SIGKILL))?;
    Ok(child)
}

/// Attaches anew to a child that has stopped after `exec`. Only `PTRACE_SEIZE` lets job control
/// work, and lets us release a process that is running.
fn seize(child: Tid) -> io::Result<()> {
    const KERNEL_SIGSET_BYTES: usize = 8;
    const OPTIONS: c_int = libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK
        | libc::PTRACE_O_TRACEEXEC
        | libc::PTRACE_O_EXITKILL;
    wait_for(child, 0)?;
    // SAFETY: the set is valid when zeroed and larger than the kernel's. No other pointer is passed.
    unsafe {
        let mut inherited: libc::sigset_t = zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut inherited);
        let inherited = &raw const inherited as usize;
        ptrace(
            libc::PTRACE_SETSIGMASK,
            child,
            KERNEL_SIGSET_BYTES,
            inherited,
        )?;
        ptrace(libc::PTRACE_DETACH, child, 0, libc::SIGSTOP as usize)?;
        wait_for(child, libc::WUNTRACED)?;
        ptrace(libc::PTRACE_SEIZE, child, 0, OPTIONS as usize)?;
    }
    wait_for(child, 0)?;
    kill(child, libc::SIGCONT);
    resume(child, Resume::Continue, 0)
}

/// The next event of any tracee of this thread.
pub(super) fn wait() -> io::Result<(Tid, Event)> {
    let (tid, status) = wait_for(-1, libc::__WALL | libc::__WNOTHREAD)?;
    let signal = libc::WSTOPSIG(status);
    let event = match status >> 16 {
        _ if !libc::WIFSTOPPED(status) => Event::Ended(ExitStatus::from_raw(status)),
        0 => Event::Signal(signal),
        libc::PTRACE_EVENT_EXEC => Event::Executed,
        libc::PTRACE_EVENT_STOP if signal == libc::SIGTRAP => Event::Paused,
        libc::PTRACE_EVENT_STOP => Event::Suspended,
        _ => Event::Spawned,
    };
    Ok((tid, event))
}

/// Lets a thread go on, and gives it `signal` unless that is 0.
pub(super) fn resume(tid: Tid, how: Resume, signal: c_int) -> io::Result<()> {
    let request = match how {
        Resume::Continue => libc::PTRACE_CONT,
        Resume::Step => libc::PTRACE_SINGLESTEP,
        Resume::Listen => libc::PTRACE_LISTEN,
        Resume::Detach => libc::PTRACE_DETACH,
    };
    // SAFETY: these requests take no pointer.
    unsafe { ptrace(request, tid, 0, signal as usize) }
}

pub(super) fn interrupt(tid: Tid) -> io::Result<()> {
    // SAFETY: the request takes no pointer.
    unsafe { ptrace(libc::PTRACE_INTERRUPT, tid, 0, 0) }
}

/// The new thread after [`Event::Spawned`], or the thread's former id after [`Event::Executed`].
pub(super) fn other_tid(tid: Tid) -> io::Result<Tid> {
    let mut message = 0u64;
    // SAFETY: the kernel writes one word.
    unsafe { ptrace(libc::PTRACE_GETEVENTMSG, tid, 0, &raw mut message as usize)? };
    Ok(message as Tid)
}

/// The address of the `int3` that raised the thread's SIGTRAP, if one did.
pub(super) fn breakpoint_address(tid: Tid) -> io::Result<Option<u64>> {
    let mut next = 0u64;
    // SAFETY: the structure is valid when zeroed. The kernel fills it, and then writes one word.
    unsafe {
        let mut info: libc::siginfo_t = zeroed();
        ptrace(libc::PTRACE_GETSIGINFO, tid, 0, &raw mut info as usize)?;
        if info.si_code != libc::SI_KERNEL {
            return Ok(None);
        }
        ptrace(
            libc::PTRACE_PEEKUSER,
            tid,
            PROGRAM_COUNTER,
            &raw mut next as usize,
        )?;
    }
    Ok(next.checked_sub(1))
}

pub(super) fn jump(tid: Tid, address: u64) -> io::Result<()> {
    // SAFETY: the request takes no pointer.
    unsafe {
        ptrace(
            libc::PTRACE_POKEUSER,
            tid,
            PROGRAM_COUNTER,
            address as usize,
        )
    }
}

/// This is async-signal-safe. A process that is gone needs no signal, so errors are dropped.
pub(super) fn kill(process: Tid, signal: c_int) {
    // SAFETY: the call takes no pointer.
    unsafe { libc::kill(process, signal) };
}

/// Whether `error` only says that the thread has been killed. Its end is then its next event.
pub(super) fn is_gone(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ESRCH)
}
