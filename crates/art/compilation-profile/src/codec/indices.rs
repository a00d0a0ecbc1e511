//! Lists of 16-bit indices.

use pgokit_parse::Cursor;

use super::put::Put;
use crate::error::{Error, Result};

/// How a list of indices is spelled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Coding {
    /// Each as it is.
    Plain,
    /// The first, then differences, which may be zero or wrap around.
    Delta,
    /// The first, then differences, which must ascend.
    StrictDelta,
}

/// Decodes one list of indices, value by value.
pub(super) struct IndexDecoder {
    /// The last index, or 0 if values are not differences.
    base: u16,
    base_mask: u16,
    /// The least that the next index may be; it stays 0 if they need not ascend.
    least: u32,
    least_mask: u32,
}

impl IndexDecoder {
    pub(super) fn new(coding: Coding) -> Self {
        Self {
            base: 0,
            base_mask: if coding == Coding::Plain { 0 } else { u16::MAX },
            least: 0,
            least_mask: if coding == Coding::StrictDelta {
                u32::MAX
            } else {
                0
            },
        }
    }

    /// Masks stand in for tests of the coding, since this is the innermost loop of a merge.
    #[inline]
    pub(super) fn next(&mut self, value: u16) -> Result<u16> {
        let index = self.base.wrapping_add(value);
        if u32::from(index) < self.least {
            return Err(Error::malformed(
                "a list repeats an index or runs past 65535",
            ));
        }
        self.base = index & self.base_mask;
        self.least = (u32::from(index) + 1) & self.least_mask;
        Ok(index)
    }
}

/// Replaces `indices` with the next `count` of `input`.
pub(super) fn read(
    input: &mut Cursor<'_>,
    count: u16,
    coding: Coding,
    indices: &mut Vec<u16>,
) -> Result<()> {
    let start = input.offset();
    let mut decoder = IndexDecoder::new(coding);
    let (values, _) = input.bytes(2 * usize::from(count))?.as_chunks();
    indices.resize(values.len(), 0);
    for (index, &value) in indices.iter_mut().zip(values) {
        let decoded = decoder.next(u16::from_le_bytes(value));
        *index = decoded.map_err(|error| error.near(start))?;
    }
    Ok(())
}

/// Appends ascending `indices`.
pub(super) fn write(out: &mut Vec<u8>, indices: impl Iterator<Item = u32>, coding: Coding) {
    let mut base = 0;
    for index in indices {
        out.u16((index - base) as u16);
        if coding != Coding::Plain {
            base = index;
        }
    }
}
