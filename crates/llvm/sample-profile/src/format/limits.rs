//! Bounds on what is read, and so on what is written.

use crate::error::{Error, Result};
use crate::storage::entry::Entry;

/// Any file may inflate to this much: enough for a context of 65,536 frames, and little enough
/// that every command gets by with 32 MiB.
const ALWAYS_INFLATED: usize = 320 << 10;
/// Past this the ratio is stricter, since what is inflated takes ten times its size once decoded.
const LARGE_INFLATED: usize = 32 << 20;

/// Bounds far above real profiles. Reading stops with an error past them, and writing never
/// makes a file that reading would refuse under the same limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    depth: usize,
    pub(crate) function_bytes: usize,
    pub(crate) inflated_bytes: usize,
    inflation_ratio: usize,
    pub(crate) surplus_items: usize,
    copies_per_byte: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            depth: 1 << 17,
            function_bytes: 256 << 20,
            inflated_bytes: 512 << 20,
            inflation_ratio: 200,
            surplus_items: 1 << 20,
            copies_per_byte: 64,
        }
    }
}

impl Limits {
    /// No limits but memory, for input that is trusted.
    pub fn none() -> Self {
        Self {
            depth: Entry::MAX_DEPTH,
            function_bytes: usize::MAX,
            inflated_bytes: usize::MAX,
            inflation_ratio: usize::MAX,
            surplus_items: usize::MAX,
            copies_per_byte: usize::MAX,
        }
    }

    /// Frames in a context, and levels of inlining. The default is 131,072.
    #[must_use]
    pub fn depth(mut self, depth: usize) -> Self {
        self.depth = depth.min(Entry::MAX_DEPTH);
        self
    }

    /// The text of one function, with its header. The default is 256 MiB.
    #[must_use]
    pub fn function_bytes(mut self, bytes: usize) -> Self {
        self.function_bytes = bytes;
        self
    }

    /// All compressed sections of one file, inflated. The default is 512 MiB.
    #[must_use]
    pub fn inflated_bytes(mut self, bytes: usize) -> Self {
        self.inflated_bytes = bytes;
        self
    }

    /// How many times its own size a file's sections may inflate to. The default is 200. Any ratio
    /// will do up to 320 KiB. Past 32 MiB, only a fifth of this one will.
    #[must_use]
    pub fn inflation_ratio(mut self, ratio: usize) -> Self {
        self.inflation_ratio = ratio;
        self
    }

    /// By how much the items in one table or function may outnumber the bytes of their file.
    /// Distinct items do not compress that well. The default is 1,048,576.
    #[must_use]
    pub fn surplus_items(mut self, items: usize) -> Self {
        self.surplus_items = items;
        self
    }

    /// How many counts a merge may copy into base profiles for each byte of its inputs, beyond the
    /// 65,536 that it always may. The default is 64.
    #[must_use]
    pub fn copies_per_byte(mut self, copies: usize) -> Self {
        self.copies_per_byte = copies;
        self
    }

    #[inline]
    pub(crate) fn allows_depth(&self, depth: usize) -> bool {
        depth <= self.depth
    }

    /// Checks the length of a context, or the depth of an inlinee.
    #[inline]
    pub(crate) fn check_depth(&self, depth: usize) -> Result<()> {
        if !self.allows_depth(depth) {
            let unit = "frames in a context or levels of inlining";
            return Err(Error::limit(self.depth, unit));
        }
        Ok(())
    }

    pub(crate) fn function_too_long(&self) -> Error {
        Error::limit(self.function_bytes, "bytes of text for one function")
    }

    fn ratio_for(&self, inflated: usize) -> usize {
        if inflated > LARGE_INFLATED {
            self.inflation_ratio / 5
        } else {
            self.inflation_ratio
        }
    }

    /// The least size of a file whose sections inflate to `inflated` bytes.
    pub(crate) fn min_file_len(&self, inflated: usize) -> usize {
        if inflated <= ALWAYS_INFLATED {
            return 0;
        }
        inflated.div_ceil(self.ratio_for(inflated).max(1))
    }

    pub(crate) fn check_inflated(&self, inflated: usize, file_len: usize) -> Result<()> {
        if inflated > self.inflated_bytes {
            let unit = "inflated bytes in one file";
            return Err(Error::limit(self.inflated_bytes, unit));
        }
        if file_len < self.min_file_len(inflated) {
            let unit = "inflated bytes for each byte of the file";
            return Err(Error::limit(self.ratio_for(inflated), unit));
        }
        Ok(())
    }

    pub(crate) fn max_copies(&self, input_bytes: u64) -> usize {
        let bytes = usize::try_from(input_bytes).unwrap_or(usize::MAX);
        bytes.saturating_mul(self.copies_per_byte).max(1 << 16)
    }
}
