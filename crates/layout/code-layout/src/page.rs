//! Pages of memory.

use std::ops::RangeInclusive;

/// On a fault, Linux also maps the cached pages of the aligned window of this size around it.
pub(crate) const FAULT_AROUND: PageSize = PageSize::LARGE;
/// On a fault that misses the cache, Linux reads this much, unless the device asks for more.
pub(crate) const READ_AHEAD: PageSize = PageSize(128 << 10);

/// The size of a page: a power of two.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PageSize(u64);

impl PageSize {
    /// 4 KiB: the usual page, and crossgen2's on x86 and arm.
    pub const SMALL: Self = Self(4 << 10);
    /// 16 KiB: the page of Apple's arm64 machines and of recent Android devices.
    pub const MEDIUM: Self = Self(16 << 10);
    /// 64 KiB: crossgen2's page on x64 and arm64.
    pub const LARGE: Self = Self(64 << 10);

    /// `None` unless `bytes` is a power of two.
    pub fn new(bytes: u64) -> Option<Self> {
        bytes.is_power_of_two().then_some(Self(bytes))
    }

    /// The size in bytes.
    pub fn bytes(self) -> u64 {
        self.0
    }

    /// The numbers of the pages of `size` bytes at `address`. Empty code counts as one byte.
    pub(crate) fn span(self, address: u64, size: u64) -> RangeInclusive<u64> {
        address / self.0..=address.saturating_add(size.saturating_sub(1)) / self.0
    }
}

/// How many pages `spans` cover together.
pub(crate) fn count_pages(mut spans: Vec<RangeInclusive<u64>>) -> u64 {
    spans.sort_unstable_by_key(|span| *span.start());
    let mut pages = 0;
    let mut first_uncounted = 0;
    for span in spans {
        let end = span.end().saturating_add(1);
        pages += end.saturating_sub(first_uncounted.max(*span.start()));
        first_uncounted = first_uncounted.max(end);
    }
    pages
}
