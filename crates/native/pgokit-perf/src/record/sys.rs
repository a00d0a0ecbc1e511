//! The perf system calls and the ring buffer that they share with the kernel.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::{MmapOptions, MmapRaw};
use perf_event_open_sys::bindings::{PERF_FLAG_FD_CLOEXEC, perf_event_attr, perf_event_mmap_page};

/// Opens an event for one thread, 0 being the caller, while it runs on one processor.
pub(super) fn open(mut attributes: perf_event_attr, thread: u32, cpu: u32) -> io::Result<File> {
    attributes.size = size_of::<perf_event_attr>() as u32;
    let (thread, cpu, flags) = (thread as i32, cpu as i32, PERF_FLAG_FD_CLOEXEC.into());
    // SAFETY: the structure is initialised, writable, and as large as it says.
    match unsafe { perf_event_open_sys::perf_event_open(&mut attributes, thread, cpu, -1, flags) } {
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor @ 0.. => Ok(unsafe { File::from_raw_fd(descriptor) }),
        _ => Err(io::Error::last_os_error()),
    }
}

/// The records of one processor.
pub(super) struct Ring {
    pub(super) event: File,
    /// One page of control fields, then the data.
    memory: MmapRaw,
    page: usize,
}

impl Ring {
    /// Maps as much as an unprivileged user may lock by default or, failing that, less.
    pub(super) fn new(event: File) -> io::Result<Self> {
        let (page, mut size) = (rustix::param::page_size(), 512 << 10);
        loop {
            match MmapOptions::new()
                .len(page + size.max(page))
                .map_raw(&event)
            {
                Ok(memory) => {
                    return Ok(Self {
                        event,
                        memory,
                        page,
                    });
                }
                Err(error) if size <= 4 * page => return Err(error),
                Err(_) => size /= 2,
            }
        }
    }

    /// Sends the records of another event on the same processor here too.
    pub(super) fn share_with(&self, other: &File) -> io::Result<()> {
        // SAFETY: both descriptors are open, and this request takes no pointer.
        match unsafe {
            perf_event_open_sys::ioctls::SET_OUTPUT(other.as_raw_fd(), self.event.as_raw_fd())
        } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// Moves the waiting records to the end of `out`.
    pub(super) fn drain(&mut self, out: &mut Vec<u8>) {
        let control = self.memory.as_mut_ptr().cast::<perf_event_mmap_page>();
        // SAFETY: the mapping starts with this structure and outlives the references. The
        // kernel accesses both aligned fields atomically.
        let (head, tail) = unsafe {
            (
                AtomicU64::from_ptr(&raw mut (*control).data_head),
                AtomicU64::from_ptr(&raw mut (*control).data_tail),
            )
        };
        let (end, start) = (head.load(Ordering::Acquire), tail.load(Ordering::Relaxed));
        let size = self.memory.len() - self.page;
        let (offset, length) = (
            start as usize % size,
            (end.wrapping_sub(start) as usize).min(size),
        );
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
