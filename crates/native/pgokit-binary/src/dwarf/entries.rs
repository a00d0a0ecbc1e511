//! Finding subprogram entries, and the names that they inherit.

use std::ops::Range;

use gimli::{DebuggingInformationEntry, UnitOffset, UnitRef};

use super::unit::{Reader, Unit};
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

/// The subprograms that have code, be it only inlined.
pub(super) fn definitions(unit: &Unit<'_>) -> gimli::Result<Vec<UnitOffset>> {
    let mut found = Vec::new();
    let mut entries = unit.inner.entries_raw(None)?;
    while !entries.is_empty() {
        let offset = entries.next_offset();
        let Some(abbreviation) = entries.read_abbreviation()? else {
            continue;
        };
        let specs = abbreviation.attributes();
        entries.skip_attributes(specs)?;
        let declares = specs
            .iter()
            .any(|spec| spec.name() == gimli::DW_AT_declaration);
        found.extend(
            (abbreviation.tag() == gimli::DW_TAG_subprogram && !declares).then_some(offset),
        );
    }
    Ok(found)
}

pub(super) fn subprograms(unit: &Unit<'_>) -> gimli::Result<Vec<(Range<u64>, UnitOffset)>> {
    let mut found = Vec::new();
    let mut entries = unit.inner.entries_raw(None)?;
    let mut entry = DebuggingInformationEntry::null();
    while !entries.is_empty() {
        let mut at_entry = entries.clone();
        let Some(abbreviation) = entries.read_abbreviation()? else {
            continue;
        };
        let specs = abbreviation.attributes();
        entries.skip_attributes(specs)?;
        let places = |name| matches!(name, gimli::DW_AT_low_pc | gimli::DW_AT_ranges);
        if abbreviation.tag() == gimli::DW_TAG_subprogram && specs.iter().any(|s| places(s.name()))
        {
            at_entry.read_entry(&mut entry)?;
            ranges(unit.get(), &entry, |range| {
                found.push((range, entry.offset()))
            })?;
        }
    }
    Ok(found)
}
