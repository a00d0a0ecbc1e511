//! Passing on the signals that ask a program to end, so that the trace outlives it.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use super::sys::{self, Tid};

const SIGNALS: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

static TARGET: AtomicI32 = AtomicI32::new(0);

extern "C" fn forward(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // The terminal signals the whole foreground group, so the program has those already.
    // SAFETY: the kernel passes a valid structure to a handler with `SA_SIGINFO`.
    if unsafe { (*info).si_code } != libc::SI_KERNEL {
        sys::kill(TARGET.load(SeqCst), signal);
    }
}

/// Holds the earlier actions, and puts them back when dropped.
pub(super) struct Forwarding([libc::sigaction; SIGNALS.len()]);

impl Forwarding {
    pub(super) fn to(process: Tid) -> Self {
        TARGET.store(process, SeqCst);
        // SAFETY: the structures are valid when zeroed, and the handler is async-signal-safe.
        Self(SIGNALS.map(|signal| unsafe {
            let mut new: libc::sigaction = std::mem::zeroed();
            new.sa_sigaction = forward as *const () as libc::sighandler_t;
            new.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            let mut old = std::mem::zeroed();
            libc::sigaction(signal, &new, &mut old);
            old
        }))
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        for (signal, old) in SIGNALS.into_iter().zip(&self.0) {
            // SAFETY: the kernel gave us this action.
            unsafe { libc::sigaction(signal, old, std::ptr::null_mut()) };
        }
    }
}
