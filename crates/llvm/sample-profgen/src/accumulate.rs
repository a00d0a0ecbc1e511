//! Adding counts.

/// Counts stop at their maximum.
pub(crate) trait Accumulate {
    fn accumulate(&mut self, count: u64);
}

impl Accumulate for u64 {
    #[inline]
    fn accumulate(&mut self, count: u64) {
        *self = self.saturating_add(count);
    }
}
