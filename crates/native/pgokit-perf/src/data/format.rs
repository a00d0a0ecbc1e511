//! The numbers of `perf_event_open(2)` and of perf's `perf.data-file-format.txt`.

pub(super) const MAGIC: &[u8] = b"PERFILE2";

/// Types of record.
pub(super) mod kind {
    pub(crate) const MMAP: u32 = 1;
    pub(crate) const LOST: u32 = 2;
    pub(crate) const COMM: u32 = 3;
    pub(crate) const FORK: u32 = 7;
    pub(crate) const SAMPLE: u32 = 9;
    pub(crate) const MMAP2: u32 = 10;
    // From here on, those that perf itself adds to the kernel's.
    pub(crate) const HEADER_ATTR: u32 = 64;
    pub(crate) const TRACING_DATA: u32 = 66;
    pub(crate) const BUILD_ID: u32 = 67;
    pub(crate) const FINISHED_ROUND: u32 = 68;
    pub(crate) const AUXTRACE: u32 = 71;
    pub(crate) const HEADER_FEATURE: u32 = 80;
    pub(crate) const COMPRESSED: u32 = 81;
    pub(crate) const COMPRESSED2: u32 = 83;
}

/// Bits of a record's `misc`.
pub(super) mod misc {
    pub(crate) const CPU_MODE: u16 = 7;
    pub(crate) const USER: u16 = 2;
    /// Marks a mapping of data, a name change by `exec`, and a fork that perf made up.
    pub(crate) const FLAG: u16 = 1 << 13;
    pub(crate) const BUILD_ID: u16 = 1 << 14;
}

/// Bits of `sample_type`.
pub(super) mod field {
    pub(crate) const IP: u64 = 1;
    pub(crate) const TID: u64 = 1 << 1;
    pub(crate) const TIME: u64 = 1 << 2;
    pub(crate) const ADDR: u64 = 1 << 3;
    pub(crate) const READ: u64 = 1 << 4;
    pub(crate) const CALLCHAIN: u64 = 1 << 5;
    pub(crate) const ID: u64 = 1 << 6;
    pub(crate) const CPU: u64 = 1 << 7;
    pub(crate) const PERIOD: u64 = 1 << 8;
    pub(crate) const STREAM_ID: u64 = 1 << 9;
    pub(crate) const RAW: u64 = 1 << 10;
    pub(crate) const BRANCH_STACK: u64 = 1 << 11;
    pub(crate) const IDENTIFIER: u64 = 1 << 16;
}

/// Types of event.
pub(super) mod pmu {
    pub(crate) const HARDWARE: u32 = 0;
    pub(crate) const SOFTWARE: u32 = 1;
    pub(crate) const RAW: u32 = 4;
    /// The kernel numbers the PMUs that it finds from here on.
    pub(crate) const FIRST_DYNAMIC: u32 = 6;
}

/// The software event that never fires. With a branch stack, it holds software traces.
pub(super) const SOFTWARE_DUMMY: u32 = 9;
/// The bit of `branch_sample_type` that asks for every taken branch.
pub(super) const BRANCH_ANY: u64 = 1 << 3;
/// Call-chain entries from here up mark a change of context and are no addresses.
pub(super) const FIRST_MARKER: u64 = -4095_i64 as u64;
pub(super) const PROT_EXEC: u32 = 4;
