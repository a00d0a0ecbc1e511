//! Positions in tables.

use std::num::NonZeroU32;

/// An index that takes four bytes even in an `Option`, which keeps the tables that every sample
/// touches small enough for the processor's cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(NonZeroU32);

impl Id {
    pub(crate) const fn of(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}
