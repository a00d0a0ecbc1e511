//! One compilation unit, and what reading any part of it needs.

use std::ops::Range;
use std::rc::Rc;

use gimli::{EndianSlice, LittleEndian, SectionId};

use crate::Error;
use crate::elf::Elf;

pub(super) type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// A unit's entries and the sections that they point into.
pub(super) struct Unit<'a> {
    pub(super) sections: Rc<gimli::Dwarf<Reader<'a>>>,
    pub(super) inner: gimli::Unit<Reader<'a>>,
    /// For a split unit this is false, and references cannot leave it.
    pub(super) in_main_file: bool,
}

impl<'a> Unit<'a> {
    pub(super) fn get(&self) -> gimli::UnitRef<'_, Reader<'a>> {
        self.inner.unit_ref(&self.sections)
    }
}

/// Reads the sections that say where code comes from, and none that only describe data.
pub(super) fn section<'a>(elf: &Elf<'a>, id: SectionId, split: bool) -> Result<Reader<'a>, Error> {
    use SectionId::*;
    let name = match id {
        DebugAranges | DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames
        | DebugTypes => None,
        _ if split => id.dwo_name(),
        _ => Some(id.name()),
    };
    // A package's index is checked against the size of every section that it covers.
    let name = name.or(id.dwo_name().filter(|_| split));
    Ok(EndianSlice::new(
        name.map_or(Ok(&[][..]), |name| elf.section(name))?,
        LittleEndian,
    ))
}

/// The entry of `sorted` that starts last at or before `address`, if it holds that address.
pub(super) fn covering<T>(sorted: &[(Range<u64>, T)], address: u64) -> Option<&(Range<u64>, T)> {
    let before = &sorted[..sorted.partition_point(|entry| entry.0.start <= address)];
    before.last().filter(|entry| address < entry.0.end)
}

/// Sorts by address. Of functions that the linker folded into one, the first stays.
pub(super) fn sort_ranges<T>(ranges: &mut Vec<(Range<u64>, T)>) {
    ranges.sort_by_key(|entry| entry.0.start);
    ranges.dedup_by_key(|entry| entry.0.start);
}
