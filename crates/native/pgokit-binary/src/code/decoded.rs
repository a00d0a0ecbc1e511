//! The instructions of one symbol, indexed by address.

use std::ops::Range;

use super::Instruction;

const WINDOW_BYTES: u64 = 64;

/// The instructions that start in 64 bytes of code.
#[derive(Clone, Copy, Default)]
struct Window {
    /// A bit for each byte at which one starts.
    starts: u64,
    /// How many start in earlier windows.
    earlier: usize,
}

/// In a large binary a binary search misses the cache at every step: it was 14% of a conversion.
/// Counting the bits below an address finds its instruction with one miss.
pub(super) struct Decoded {
    start: u64,
    instructions: Box<[Instruction]>,
    windows: Box<[Window]>,
}

impl Decoded {
    /// `instructions` are those that were decoded from `range`, by address.
    pub(super) fn new(instructions: Vec<Instruction>, range: Range<u64>) -> Self {
        // The instruction behind a lock prefix may start just at the range's end.
        let count = (range.end - range.start) / WINDOW_BYTES + 1;
        let mut windows = vec![Window::default(); count as usize];
        for instruction in &instructions {
            let offset = instruction.address - range.start;
            windows[(offset / WINDOW_BYTES) as usize].starts |= 1 << (offset % WINDOW_BYTES);
        }
        let mut earlier = 0;
        for window in &mut windows {
            window.earlier = earlier;
            earlier += window.starts.count_ones() as usize;
        }
        Self {
            start: range.start,
            instructions: instructions.into(),
            windows: windows.into(),
        }
    }

    /// The instructions that start before `address`, and the others.
    #[inline]
    pub(super) fn split_at(&self, address: u64) -> (&[Instruction], &[Instruction]) {
        let offset = address.saturating_sub(self.start);
        let index = usize::try_from(offset / WINDOW_BYTES).unwrap_or(usize::MAX);
        let Some(window) = self.windows.get(index) else {
            return (&self.instructions, &[]);
        };
        let below = window.starts & ((1 << (offset % WINDOW_BYTES)) - 1);
        self.instructions
            .split_at(window.earlier + below.count_ones() as usize)
    }
}
