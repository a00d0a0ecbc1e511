//! The bitmaps of every method flag but hot.
//!
//! Each has one bit for each method id of the dex, lowest bit first. They follow one another in the
//! order of their flags, and only the end of the last is padded to a byte. With five method ids,
//! start-up method 1 and post-start-up methods 0 and 4:
//!
//! ```text
//! bit     0 1 2 3 4   5 6 7 8 9   10 to 15
//!         0 1 0 0 0   1 0 0 0 1   padding      = 0x22 0x02
//!         start-up    post-start-up
//! ```

use std::io::{self, Write};

use pgokit_parse::Cursor;

use super::budget::Meter;
use crate::error::Result;
use crate::model::bits::Bits;
use crate::model::entry::Entry;

/// The bits of `flags` that have a bitmap.
fn bits_with_bitmaps(flags: u16) -> impl Iterator<Item = usize> {
    (1..16).filter(move |bit| flags >> bit & 1 == 1)
}

/// The bytes that the bitmaps of `flags` take.
pub(super) fn size(entry: &Entry, flags: u16) -> u64 {
    let bitmaps = u64::from((flags >> 1).count_ones());
    (bitmaps * u64::from(entry.fingerprint.method_ids.unwrap_or(0))).div_ceil(8)
}

pub(super) fn read(
    input: &mut Cursor<'_>,
    entry: &mut Entry,
    flags: u16,
    meter: &mut Meter,
) -> Result<()> {
    let bytes = input.bytes(usize::try_from(size(entry, flags)).unwrap_or(usize::MAX))?;
    meter.charge(bytes.len())?;
    let methods = entry.fingerprint.method_ids.unwrap_or(0) as usize;
    for (number, bit) in bits_with_bitmaps(flags).enumerate() {
        entry.mark(bit, Bits::from_bitmap(bytes, number * methods, methods));
    }
    Ok(())
}

/// Writes a block at a time, since a boot profile's bitmaps are far larger than the profile is in
/// memory. The caller has checked [`size`] against the limit.
pub(super) fn write(out: &mut impl Write, entry: &Entry, flags: u16) -> io::Result<()> {
    const BLOCK: usize = 4096;
    let size = size(entry, flags) as usize;
    let methods = entry.fingerprint.method_ids.unwrap_or(0) as usize;
    let set_bits_of = |(number, bit): (usize, usize)| {
        let members = entry.planes.get(bit).into_iter().flat_map(Bits::iter);
        members.map(move |method| number * methods + method as usize)
    };
    let mut set_bits = bits_with_bitmaps(flags)
        .enumerate()
        .flat_map(set_bits_of)
        .peekable();
    for start in (0..size).step_by(BLOCK) {
        let mut block = [0; BLOCK];
        while let Some(at) = set_bits.next_if(|at| at / 8 < start + BLOCK) {
            block[at / 8 - start] |= 1 << (at % 8);
        }
        out.write_all(&block[..BLOCK.min(size - start)])?;
    }
    Ok(())
}
