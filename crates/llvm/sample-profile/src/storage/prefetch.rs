//! Getting memory into the cache ahead of its use.
//!
//! Large profiles spend most of their time on cache misses. In a loop that only reads, the
//! processor waits for many misses at once, where the real work would wait for each in turn.

/// Reads `values` and does nothing with them.
#[inline]
pub(crate) fn prefetch(values: impl Iterator<Item = u32>) {
    std::hint::black_box(values.fold(0, u32::wrapping_add));
}

/// Reads a byte from each cache line of a name of usual length, for [`prefetch`].
#[inline]
pub(crate) fn touch_name(name: &[u8]) -> u32 {
    let Some(last) = name.len().checked_sub(1) else {
        return 0;
    };
    u32::from(name[0] ^ name[last / 2] ^ name[last])
}
