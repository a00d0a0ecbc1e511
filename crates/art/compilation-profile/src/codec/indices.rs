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
    coding: Coding,
    last: Option<u16>,
}

impl IndexDecoder {
    pub(super) fn new(coding: Coding) -> Self {
        Self { coding, last: None }
    }

    #[inline]
    pub(super) fn next(&mut self, value: u16) -> Result<u16> {
        let index = match self.last {
            Some(last) if self.coding != Coding::Plain => last.wrapping_add(value),
            _ => value,
        };
        if self.coding == Coding::StrictDelta && self.last >= Some(index) {
            return Err(Error::malformed(
                "a list repeats an index or runs past 65535",
            ));
        }
        self.last = Some(index);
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
    indices.clear();
    for &value in input.bytes(2 * usize::from(count))?.as_chunks().0 {
        let index = decoder.next(u16::from_le_bytes(value));
        indices.push(index.map_err(|error| error.near(start))?);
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
