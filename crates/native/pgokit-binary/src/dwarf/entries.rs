//! Finding subprogram entries, and the names that they inherit.

use std::ops::Range;

use gimli::{Abbreviation, DebuggingInformationEntry, DwAt, RawRngListEntry, UnitOffset, UnitRef};

use super::unit::{Reader, Unit};
use super::walk;
use crate::Producer;

#[derive(Clone, Copy, Default)]
pub(super) struct Description<'a> {
    pub(super) linkage_name: Option<&'a [u8]>,
    pub(super) short_name: Option<&'a [u8]>,
    pub(crate) line: Option<u32>,
    /// The index of the declaration's file, unless that lies in another unit.
    pub(super) file: Option<u64>,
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

/// An entry's ranges, empty ones too.
pub(super) fn ranges_with_empty<'a>(
    unit: UnitRef<'_, Reader<'a>>,
    entry: &DebuggingInformationEntry<Reader<'a>>,
    mut each: impl FnMut(Range<u64>),
) -> gimli::Result<()> {
    let list = entry.attr_value(gimli::DW_AT_ranges);
    let Some(mut list) = list.map_or(Ok(None), |list| unit.attr_ranges(list))? else {
        if let Some(start) = entry.attr_value(gimli::DW_AT_low_pc)
            && let Some(start) = unit.attr_address(start)?
        {
            each(start..start);
        }
        return ranges(unit, entry, each);
    };
    // gimli skips empty ranges, so each passes through it a byte longer.
    while let Some(mut raw) = list.next_raw()? {
        let extra = match &mut raw {
            RawRngListEntry::AddressOrOffsetPair { end, .. }
            | RawRngListEntry::OffsetPair { end, .. }
            | RawRngListEntry::StartEnd { end, .. }
            | RawRngListEntry::StartLength { length: end, .. }
            | RawRngListEntry::StartxLength { length: end, .. } => {
                *end = end.wrapping_add(1);
                1
            }
            _ => 0,
        };
        if let Some(range) = list.convert_raw(raw)? {
            each(range.begin..range.end - extra);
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
