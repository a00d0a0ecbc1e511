//! Bounds on what is read.

/// Bounds far above real profiles, past which reading stops with an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub(crate) stream_bytes: usize,
    pub(crate) inflated_bytes: usize,
    pub(crate) records_per_counter: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            stream_bytes: 512 << 20,
            inflated_bytes: 512 << 20,
            records_per_counter: 64,
        }
    }
}

impl Limits {
    /// No limits but memory, for input that is trusted.
    pub fn none() -> Self {
        Self {
            stream_bytes: usize::MAX,
            inflated_bytes: usize::MAX,
            records_per_counter: usize::MAX,
        }
    }

    /// The size of an input that is not a regular file, and so may have no end. The default is
    /// 512 MiB.
    #[must_use]
    pub fn stream_bytes(mut self, bytes: usize) -> Self {
        self.stream_bytes = bytes;
        self
    }

    /// One section of names or of debug info, inflated. The default is 512 MiB.
    #[must_use]
    pub fn inflated_bytes(mut self, bytes: usize) -> Self {
        self.inflated_bytes = bytes;
        self
    }

    /// How many records of a raw profile may claim each counter or bitmap byte, on average. The
    /// default is 64.
    #[must_use]
    pub fn records_per_counter(mut self, records: usize) -> Self {
        self.records_per_counter = records;
        self
    }
}
