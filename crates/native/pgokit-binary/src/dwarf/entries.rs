//! Finding subprogram entries, and the names that they inherit.

use std::ops::Range;

use gimli::{Abbreviation, DebuggingInformationEntry, DwAt, UnitOffset, UnitRef};

use super::unit::{Reader, Unit};
use super::walk;
use crate::Producer;

#[derive(Clone, Copy, Default)]
pub(super) struct Description<'a> {
    pub(super) linkage_name: Option<&'a [u8]>,
    pub(super) short_name: Option<&'a [u8]>,
    pub(crate) line: Option<u32>,
}

impl<'a> Description<'a> {
    pub(crate) fn name(&self) -> Option<&'a [u8]> {
        self.linkage_name
            .or(self.short_name)
            .filter(|name| !name.is_empty())
    }
}

pub(super) fn ranges<'a>(
    unit: UnitRef<'_, Reader<'a>>,
    entry: &DebuggingInformationEntry<Reader<'a>>,
    mut each: impl FnMut(Range<u64>),
) -> gimli::Result<()> {
    let mut ranges = match unit.die_ranges(entry) {
        // Some linkers mark discarded code with the highest address.
        Err(gimli::Error::AddressOverflow) => return Ok(()),
        ranges => ranges?,
    };
    while let Some(range) = ranges.next()? {
        if range.begin < range.end {
            each(range.begin..range.end);
        }
    }
    Ok(())
}

pub(super) fn producer(unit: &Unit<'_>) -> gimli::Result<Producer> {
    let root = unit.inner.entry(unit.inner.root_offset())?;
    let value = root.attr_value(gimli::DW_AT_producer);
    let text = value.and_then(|value| unit.get().attr_string(value).ok());
    let text = text.map(|text| text.to_string_lossy()).unwrap_or_default();
    Ok(Producer::parse(&text))
}

fn has_attribute(abbreviation: &Abbreviation, name: DwAt) -> bool {
    let mut attributes = abbreviation.attributes().iter();
    attributes.any(|attribute| attribute.name() == name)
}

/// The subprograms that have code, be it only inlined.
pub(super) fn definitions(unit: &Unit<'_>) -> gimli::Result<Vec<UnitOffset>> {
    walk::find(unit, |abbreviation| {
        abbreviation.tag() == gimli::DW_TAG_subprogram
            && !has_attribute(abbreviation, gimli::DW_AT_declaration)
    })
}

/// Every range of every subprogram.
pub(super) fn subprograms(unit: &Unit<'_>) -> gimli::Result<Vec<(Range<u64>, UnitOffset)>> {
    let offsets = walk::find(unit, |abbreviation| {
        abbreviation.tag() == gimli::DW_TAG_subprogram
            && (has_attribute(abbreviation, gimli::DW_AT_low_pc)
                || has_attribute(abbreviation, gimli::DW_AT_ranges))
    })?;
    let mut found = Vec::new();
    let mut entry = DebuggingInformationEntry::null();
    for offset in offsets {
        unit.inner
            .entries_raw(Some(offset))?
            .read_entry(&mut entry)?;
        ranges(unit.get(), &entry, |range| found.push((range, offset)))?;
    }
    Ok(found)
}
