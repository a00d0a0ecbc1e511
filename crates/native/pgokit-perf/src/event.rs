//! What a recording holds.

use std::time::Duration;

/// One thing that happened to the recorded processes. Events come in order of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Code was mapped.
    Map(Mapping<'a>),
    /// A new process started with a copy of its parent's mappings.
    Fork {
        /// The old process.
        parent: u32,
        /// The new one.
        child: u32,
    },
    /// A process dropped its mappings to run another program, which it maps next.
    Exec {
        /// The process.
        pid: u32,
    },
    /// A process is gone, so what is known of it can be dropped. Only live recordings say so.
    Exit {
        /// The process.
        pid: u32,
    },
    /// Each sample stands for this much running time. It comes before the samples, if it is known.
    Interval(Duration),
    /// A sample was taken.
    Sample(Sample<'a>),
    /// A stretch of execution was traced in software; only its process and branches are set. It
    /// comes beside timer samples, and starts at one of them.
    Trace(Sample<'a>),
    /// This many records did not fit the kernel's buffer.
    Lost(u64),
}

/// An executable mapping of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mapping<'a> {
    /// The process.
    pub pid: u32,
    /// Its first address.
    pub address: u64,
    /// Its length.
    pub size: u64,
    /// The file offset of its first byte.
    pub offset: u64,
    /// The file, without the kernel's ` (deleted)`.
    pub path: &'a [u8],
    /// The file's build id, if the recording has it. Old recordings pad it with zeros.
    pub build_id: Option<&'a [u8]>,
}

impl<'a> Mapping<'a> {
    /// A mapping of the file at `path`, from `offset` on, to `addresses`. It has no build id.
    pub fn new(pid: u32, addresses: std::ops::Range<u64>, offset: u64, path: &'a [u8]) -> Self {
        Self {
            pid,
            address: addresses.start,
            size: addresses.end.saturating_sub(addresses.start),
            offset,
            path: without_deleted(path),
            build_id: None,
        }
    }
}

/// A branch that was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Branch {
    /// The branch instruction.
    pub from: u64,
    /// Its target.
    pub to: u64,
}

impl Branch {
    /// The branch at `from`, which led to `to`.
    #[inline]
    pub fn new(from: u64, to: u64) -> Self {
        Self { from, to }
    }
}

/// Where a thread was at one moment. Addresses are those of the running process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample<'a> {
    /// The process, if known. Some script formats give the thread instead.
    pub pid: Option<u32>,
    /// The next instruction, if known.
    pub address: Option<u64>,
    /// That instruction and then the return addresses, innermost first; may be empty.
    pub stack: &'a [u64],
    /// The last branches, newest first; may be empty.
    pub branches: &'a [Branch],
    /// How many equal samples this stands for.
    pub count: u64,
}

impl Default for Sample<'_> {
    fn default() -> Self {
        Self {
            pid: None,
            address: None,
            stack: &[],
            branches: &[],
            count: 1,
        }
    }
}

/// What a reader passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// Lines of a script that were not understood, or only in part.
    pub lines: u64,
    /// The number of the first such line.
    pub first_line: Option<u64>,
    /// Samples of other events than the recording's main one, such as page faults.
    pub other_samples: u64,
}

/// The interval of a clock event with this period. The kernel's timers take no less than 10 µs, so a
/// smaller period says nothing.
pub(crate) fn clock_interval(period: u64) -> Option<Duration> {
    (period >= 10_000).then(|| Duration::from_nanos(period))
}

pub(crate) fn without_deleted(path: &[u8]) -> &[u8] {
    path.strip_suffix(b" (deleted)").unwrap_or(path)
}
