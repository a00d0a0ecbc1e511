//! One compilation unit, and what reading any part of it needs.

use std::ops::Range;
use std::sync::Arc;

use gimli::{EndianSlice, LittleEndian, SectionId};

use crate::Error;
use crate::elf::Elf;

pub(super) type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// A unit's entries and the sections that they point into.
pub(super) struct Unit<'a> {
    pub(super) sections: Arc<gimli::Dwarf<Reader<'a>>>,
    pub(super) inner: gimli::Unit<Reader<'a>>,
    /// For a split unit this is false, and references cannot leave it.
    pub(super) in_main_file: bool,
}

impl<'a> Unit<'a> {
    pub(super) fn get(&self) -> gimli::UnitRef<'_, Reader<'a>> {
        self.inner.unit_ref(&self.sections)
    }
}

/// Reads the sections of a main file that say where code comes from, and none that only describe
/// data.
pub(super) fn main_sections<'a>(elf: &Elf<'a>) -> Result<gimli::Dwarf<Reader<'a>>, Error> {
    use SectionId::*;
    const WANTED: [SectionId; 9] = [
        DebugInfo,
        DebugAbbrev,
        DebugAddr,
        DebugLineStr,
        DebugLine,
        DebugRanges,
        DebugRngLists,
        DebugStr,
        DebugStrOffsets,
    ];
    let contents = elf.sections(&WANTED.map(SectionId::name))?;
    gimli::Dwarf::load(|id| {
        let index = WANTED.iter().position(|&wanted| wanted == id);
        let bytes = index.map_or(&[][..], |index| contents[index]);
        Ok(EndianSlice::new(bytes, LittleEndian))
    })
}

/// Reads a section of a `.dwo` or `.dwp` file. None is left out, since a package's index is checked
/// against the size of every section that it covers.
pub(super) fn split_section<'a>(elf: &Elf<'a>, id: SectionId) -> Result<Reader<'a>, Error> {
    let bytes = match id.dwo_name() {
        Some(name) => elf.section(name)?,
        None => &[],
    };
    Ok(EndianSlice::new(bytes, LittleEndian))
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
