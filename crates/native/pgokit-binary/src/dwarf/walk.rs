//! Finding a few entries among the millions of a large unit.

use gimli::{Abbreviation, UnitOffset};

use super::unit::Unit;

/// The offsets of the entries whose abbreviation `is_wanted`.
///
/// Most abbreviations have a code of one byte and only attributes of fixed size. Once that size is
/// known, such an entry is passed over in one step, which makes the walk twice as fast.
pub(super) fn find(
    unit: &Unit<'_>,
    is_wanted: impl Fn(&Abbreviation) -> bool,
) -> gimli::Result<Vec<UnitOffset>> {
    let header = &unit.inner.header;
    let root = unit.inner.root_offset();
    let bytes = header.range_from(root..)?.slice();
    // By its first byte, the size of an entry that is not wanted; 0 if it has to be read.
    let mut sizes = [0_usize; 256];
    // Code 0 ends a list of children.
    sizes[0] = 1;
    let mut was_met = [false; 256];
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(&first_byte) = bytes.get(at) {
        let first_byte = usize::from(first_byte);
        if sizes[first_byte] > 0 {
            at += sizes[first_byte];
            continue;
        }
        let offset = UnitOffset(root.0 + at);
        let mut entry = unit.inner.entries_raw(Some(offset))?;
        if let Some(abbreviation) = entry.read_abbreviation()? {
            let attributes = abbreviation.attributes();
            entry.skip_attributes(attributes)?;
            if is_wanted(abbreviation) {
                found.push(offset);
            } else if first_byte < 0x80 && !std::mem::replace(&mut was_met[first_byte], true) {
                let size: Option<usize> = attributes.iter().map(|spec| spec.size(header)).sum();
                sizes[first_byte] = size.map_or(0, |size| 1 + size);
            }
        }
        at = entry.next_offset().0 - root.0;
    }
    if at > bytes.len() {
        return Err(gimli::Error::OffsetOutOfBounds((root.0 + at) as u64));
    }
    Ok(found)
}
