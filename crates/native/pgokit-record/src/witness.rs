//! Telling a signal for this process alone from one for its whole group.
//!
//! Both look the same to their receiver, yet the program has had its own copy of the second. So a
//! child process stands in the same group and does nothing but keep signals pending. What it has
//! received too went to the group.
#![allow(unsafe_code)]

use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;

pub(crate) struct Witness {
    pid: libc::pid_t,
    socket: UnixStream,
}

/// The set of all signals.
pub(crate) fn all_signals() -> libc::sigset_t {
    // SAFETY: the set is valid when zeroed.
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        all
    }
}

/// Sets the calling thread's signal mask, and gives the old one. This is async-signal-safe.
pub(crate) fn set_mask(mask: &libc::sigset_t) -> libc::sigset_t {
    // SAFETY: the set is valid when zeroed.
    unsafe {
        let mut old = std::mem::zeroed();
        libc::pthread_sigmask(libc::SIG_SETMASK, mask, &mut old);
        old
    }
}

impl Witness {
    pub(crate) fn start() -> io::Result<Self> {
        let (ours, its) = UnixStream::pair()?;
        let mask = set_mask(&all_signals());
        // SAFETY: the child makes only async-signal-safe calls, and never returns.
        let pid = unsafe { libc::fork() };
        if pid == 0 {
            testify(its.as_raw_fd(), ours.as_raw_fd());
        }
        let error = io::Error::last_os_error();
        set_mask(&mask);
        if pid < 0 {
            return Err(error);
        }
        // A witness that somebody has stopped must not hold signals up for ever.
        ours.set_read_timeout(Some(std::time::Duration::from_secs(2)))?;
        Ok(Self { pid, socket: ours })
    }

    /// The signals that it has received since it was last asked: bit N − 1 for signal N.
    pub(crate) fn ask(&mut self) -> io::Result<u128> {
        self.socket.write_all(&[0])?;
        let mut answer = [0; 16];
        self.socket.read_exact(&mut answer)?;
        Ok(u128::from_ne_bytes(answer))
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // SAFETY: the process is our child and is not yet collected, so its id is still its own.
        unsafe {
            libc::kill(self.pid, libc::SIGKILL);
            libc::waitpid(self.pid, std::ptr::null_mut(), 0);
        }
    }
}

/// Answers until the other end is closed, which it also is if the recorder is killed.
fn testify(socket: RawFd, other_end: RawFd) -> ! {
    let no_time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: all pointers are to locals, and all calls are async-signal-safe.
    unsafe {
        libc::close(other_end);
        // `killall sampleprof` means the recorder, and must not pass for a signal to the group.
        libc::prctl(libc::PR_SET_NAME, c"signal-witness".as_ptr());
        let mut question = 0_u8;
        while libc::read(socket, (&raw mut question).cast(), 1) == 1 {
            let mut received = 0_u128;
            while let signal @ 1.. =
                libc::sigtimedwait(&all_signals(), std::ptr::null_mut(), &no_time)
            {
                received |= 1 << (signal - 1);
            }
            libc::write(socket, (&raw const received).cast(), size_of::<u128>());
        }
        libc::_exit(0)
    }
}
