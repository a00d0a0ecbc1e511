//! The last context switches of the program's threads on one processor.
//!
//! They show whether a thread has run since it was sampled. The kernel writes them backwards into
//! a ring of their own, newest first, over the oldest. So however often a program switches, nobody
//! needs to wake up for them, and they crowd out no samples.
//!
//! Each record still costs the program some 0.4 µs, so a session stops them if they are too many.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::sync::atomic::{Ordering, fence};
use std::time::Duration;

use memmap2::{MmapOptions, MmapRaw};
use perf_event_open_sys::bindings as abi;

/// A record is its header, the process and thread, and the time.
const RECORD_WORDS: usize = 3;

pub(crate) struct Switches {
    pub(crate) event: File,
    /// One page of control fields, then the data.
    memory: MmapRaw,
    page: usize,
}

impl Switches {
    /// Maps `size` bytes of data, a power of two. A ring that we cannot write to is overwritten.
    pub(crate) fn new(event: File, size: usize) -> io::Result<Self> {
        let page = rustix::param::page_size();
        let memory = MmapOptions::new()
            .len(page + size.max(page))
            .map_raw_read_only(&event)?;
        Ok(Self {
            event,
            memory,
            page,
        })
    }

    /// Where the newest record starts. It counts down from 0.
    fn head(&self) -> u64 {
        let control = self.memory.as_ptr().cast::<abi::perf_event_mmap_page>();
        // SAFETY: the mapping starts with this structure.
        let head = unsafe { (&raw const (*control).data_head).read_volatile() };
        fence(Ordering::Acquire);
        head
    }

    /// How many records have been written in all.
    pub(crate) fn count(&self) -> u64 {
        self.head().wrapping_neg() / (8 * RECORD_WORDS as u64)
    }

    /// The word that lies `index` words after the start of the newest record.
    fn word(&self, head: u64, index: usize) -> u64 {
        let size = self.memory.len() - self.page;
        let offset = (head as usize).wrapping_add(8 * index) % size;
        // SAFETY: records are aligned to words, so this one lies within the mapping.
        unsafe {
            self.memory
                .as_ptr()
                .add(self.page + offset)
                .cast::<u64>()
                .read_volatile()
        }
    }

    /// When `thread` left this processor, unless it has come back since or that was long ago. The
    /// caller runs on the processor, so no record is written meanwhile unless it is preempted.
    pub(crate) fn left_at(&self, thread: u32) -> Option<Duration> {
        const RECORDS_TO_SEARCH: usize = 64;
        let head = self.head();
        for start in (0..RECORDS_TO_SEARCH).map(|record| record * RECORD_WORDS) {
            let header = self.word(head, start);
            if header as u32 != abi::PERF_RECORD_SWITCH {
                return None;
            }
            if (self.word(head, start + 1) >> 32) as u32 == thread {
                let is_out = (header >> 32) as u32 & abi::PERF_RECORD_MISC_SWITCH_OUT != 0;
                return is_out.then(|| Duration::from_nanos(self.word(head, start + 2)));
            }
        }
        None
    }
}

/// Tells whether records of switches cost the program too much.
#[derive(Default)]
pub(crate) struct Cost {
    /// The records beyond what the time so far allows.
    excess: f64,
    count: u64,
}

impl Cost {
    /// Takes the number of records so far, and for how long the program's threads have run since
    /// the last call.
    pub(crate) fn is_too_high(&mut self, count: u64, run_time: Duration) -> bool {
        /// About 0.2% of the time.
        const AFFORDABLE_A_SECOND: f64 = 5000.0;
        /// A program may be restless for a moment, as when it starts its threads.
        const TOLERATED_EXCESS: f64 = 5000.0;
        let new = count - std::mem::replace(&mut self.count, count);
        self.excess += new as f64 - AFFORDABLE_A_SECOND * run_time.as_secs_f64();
        self.excess = self.excess.max(0.0);
        let is_too_high = self.excess > TOLERATED_EXCESS;
        if is_too_high {
            self.excess = 0.0;
        }
        is_too_high
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lasting_flood_of_switches_is_too_much() {
        let second = Duration::from_secs(1);
        let mut cost = Cost::default();
        assert!(
            !cost.is_too_high(3000, Duration::ZERO),
            "threads that start"
        );
        assert!(!cost.is_too_high(7000, second), "a server");
        assert!(
            cost.is_too_high(27_000, second),
            "two threads that take turns"
        );
    }
}
