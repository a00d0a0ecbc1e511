//! How profiles lie in memory.
//!
//! A function is one run of fixed-size [`Entry`]s in a canonical order, and all runs share one
//! vector. Adding two functions is then a walk along two sorted runs, nothing recurses on the
//! depth of inlining, and nothing is allocated per record.

mod combine;
mod entry;
mod forest;
mod interner;
mod store;
mod table;

pub(crate) use combine::{Rule, Trouble, combine};
pub(crate) use entry::{Entry, Frame, Kind, Meta, NameId, records, subtree};
pub(crate) use forest::{Forest, Normalizer};
pub(crate) use interner::{Interner, Session};
pub(crate) use store::{Store, View};
pub(crate) use table::Table;

/// Gets memory into the cache by reading `values` and doing nothing with them.
///
/// Large profiles spend most of their time on cache misses. In a loop as bare as this one the
/// processor waits for many at once, where the real work would wait for each in turn.
#[inline]
pub(crate) fn warm(values: impl Iterator<Item = u32>) {
    std::hint::black_box(values.fold(0, u32::wrapping_add));
}

/// [`warm`]s the cache lines of a name of usual length.
#[inline]
pub(crate) fn touch_name(name: &[u8]) -> u32 {
    let Some(last) = name.len().checked_sub(1) else {
        return 0;
    };
    u32::from(name[0] ^ name[last / 2] ^ name[last])
}
