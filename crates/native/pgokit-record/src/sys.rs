//! The system calls for perf events and scheduling, and the ring buffer shared with the kernel.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use memmap2::{MmapOptions, MmapRaw};
use perf_event_open_sys::bindings::{PERF_FLAG_FD_CLOEXEC, perf_event_attr, perf_event_mmap_page};
use perf_event_open_sys::ioctls;
use rustix::time::ClockId;

/// Opens an event for one thread, 0 being the caller, while it runs in user space on one
/// processor. Its records have the times of [`now`].
pub(crate) fn open(mut attributes: perf_event_attr, thread: u32, cpu: u32) -> io::Result<File> {
    attributes.set_exclude_kernel(1);
    attributes.set_exclude_hv(1);
    attributes.set_use_clockid(1);
    attributes.clockid = libc::CLOCK_MONOTONIC;
    attributes.size = size_of::<perf_event_attr>() as u32;
    let thread = thread as i32;
    let cpu = cpu as i32;
    let flags = PERF_FLAG_FD_CLOEXEC.into();
    // SAFETY: the structure is initialised, writable, and as large as it says.
    match unsafe { perf_event_open_sys::perf_event_open(&mut attributes, thread, cpu, -1, flags) } {
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor @ 0.. => Ok(unsafe { File::from_raw_fd(descriptor) }),
        _ => Err(io::Error::last_os_error()),
    }
}

/// The id that the samples of an event carry, and those of the copies that new threads inherit.
pub(crate) fn id(event: &File) -> io::Result<u64> {
    let mut id = 0;
    // SAFETY: the descriptor is open, and the kernel writes one word.
    match unsafe { ioctls::ID(event.as_raw_fd(), &mut id) } {
        0 => Ok(id),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Sends the records of `event` to the ring of `owner`, which is on the same processor.
pub(crate) fn redirect(event: &File, owner: &File) -> io::Result<()> {
    // SAFETY: both descriptors are open, and this request takes no pointer.
    match unsafe { ioctls::SET_OUTPUT(event.as_raw_fd(), owner.as_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Starts an event and all its copies.
pub(crate) fn enable(event: &File) {
    // SAFETY: the descriptor is open, and this request takes no pointer.
    unsafe { ioctls::ENABLE(event.as_raw_fd(), 0) };
}

/// Stops an event and all its copies.
pub(crate) fn disable(event: &File) {
    // SAFETY: as above.
    unsafe { ioctls::DISABLE(event.as_raw_fd(), 0) };
}

/// The time on the clock that records carry.
pub(crate) fn now() -> Duration {
    read_clock(ClockId::Monotonic)
}

/// For how long the calling thread has run.
pub(crate) fn thread_time() -> Duration {
    read_clock(ClockId::ThreadCPUTime)
}

fn read_clock(clock: ClockId) -> Duration {
    let time = rustix::time::clock_gettime(clock);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Asks for the shortest time slice. Since Linux 6.12 such a thread preempts others when it wakes;
/// older schedulers favour a thread that has slept, without being asked. It needs no privilege.
pub(crate) fn wake_promptly() {
    const SHORTEST_SLICE_NS: u64 = 100_000;
    let size = size_of::<libc::sched_attr>();
    // SAFETY: the structure is valid when zeroed, and as large as the calls are told.
    unsafe {
        let mut attributes: libc::sched_attr = std::mem::zeroed();
        if libc::syscall(libc::SYS_sched_getattr, 0, &raw mut attributes, size, 0) == 0
            && attributes.sched_policy == libc::SCHED_OTHER as u32
        {
            attributes.sched_runtime = SHORTEST_SLICE_NS;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
        }
    }
}

/// How many times the calling thread has left its processor.
pub(crate) fn context_switches() -> libc::c_long {
    // SAFETY: the structure is valid when zeroed.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage
    };
    usage.ru_nvcsw + usage.ru_nivcsw
}

/// The records of one processor.
pub(crate) struct Ring {
    pub(crate) event: File,
    /// One page of control fields, then the data.
    memory: MmapRaw,
    page: usize,
}

impl Ring {
    /// Maps `size` bytes of data, a power of two.
    pub(crate) fn new(event: File, size: usize) -> io::Result<Self> {
        let page = rustix::param::page_size();
        let memory = MmapOptions::new()
            .len(page + size.max(page))
            .map_raw(&event)?;
        Ok(Self {
            event,
            memory,
            page,
        })
    }

    /// Moves the waiting records to the end of `out`.
    pub(crate) fn drain(&mut self, out: &mut Vec<u8>) {
        let control = self.memory.as_mut_ptr().cast::<perf_event_mmap_page>();
        // SAFETY: the mapping starts with this structure and outlives the references. The
        // kernel accesses both aligned fields atomically.
        let (head, tail) = unsafe {
            (
                AtomicU64::from_ptr(&raw mut (*control).data_head),
                AtomicU64::from_ptr(&raw mut (*control).data_tail),
            )
        };
        let end = head.load(Ordering::Acquire);
        let start = tail.load(Ordering::Relaxed);
        let size = self.memory.len() - self.page;
        let offset = start as usize % size;
        let length = (end.wrapping_sub(start) as usize).min(size);
        let until_wrap = length.min(size - offset);
        for (offset, length) in [(offset, until_wrap), (0, length - until_wrap)] {
            // SAFETY: this lies within the data, and the kernel leaves it alone until the tail moves.
            out.extend_from_slice(unsafe {
                std::slice::from_raw_parts(self.memory.as_ptr().add(self.page + offset), length)
            });
        }
        tail.store(end, Ordering::Release);
    }
}
