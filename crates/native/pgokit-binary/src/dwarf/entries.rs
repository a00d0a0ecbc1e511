//! Finding subprogram entries, and the names that they inherit.

use std::ops::Range;
use std::rc::Rc;

use gimli::{AttributeValue, DebuggingInformationEntry, UnitOffset, UnitRef};

use super::{Dwarf, Reader, Unit};
use crate::Compiler;

/// Real chains are an inlined copy, its abstract origin and that one's declaration.
const MAX_REFERENCES: usize = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Description<'a> {
    linkage_name: Option<&'a [u8]>,
    short_name: Option<&'a [u8]>,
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

pub(super) fn compiler(unit: &Unit<'_>) -> gimli::Result<Compiler> {
    let root = unit.inner.entry(unit.inner.root_offset())?;
    let producer = root.attr_value(gimli::DW_AT_producer);
    let producer = producer.and_then(|value| unit.get().attr_string(value).ok());
    Ok(match producer.map(|text| text.slice()) {
        Some(text) if text.starts_with(b"GNU ") => Compiler::Gcc,
        Some(text) if memchr::memmem::find(text, b"rustc").is_some() => Compiler::Rustc,
        _ => Compiler::Other,
    })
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

impl<'a> Dwarf<'a> {
    /// Gathers the name and declaration line of an entry of unit number `index`, following
    /// its references.
    pub(super) fn describe(
        &mut self,
        index: usize,
        mut unit: Rc<Unit<'a>>,
        mut offset: UnitOffset,
    ) -> gimli::Result<Description<'a>> {
        let key = (index, offset);
        if let Some(known) = self.descriptions.get(&key) {
            return Ok(*known);
        }
        let mut found = Description::default();
        for _ in 0..MAX_REFERENCES {
            let entry = unit.inner.entry(offset)?;
            let mut next = None;
            for attribute in entry.attrs() {
                let text = || {
                    unit.get()
                        .attr_string(attribute.value())
                        .ok()
                        .map(|s| s.slice())
                };
                match attribute.name() {
                    gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                        found.linkage_name = found.linkage_name.or_else(text);
                    }
                    gimli::DW_AT_name => found.short_name = found.short_name.or_else(text),
                    gimli::DW_AT_decl_line => {
                        found.line = found.line.or(attribute.udata_value().map(|n| n as u32));
                    }
                    gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                        next = Some(attribute.value());
                    }
                    _ => {}
                }
            }
            match next {
                _ if found.linkage_name.is_some() && found.line.is_some() => break,
                Some(AttributeValue::UnitRef(target)) => offset = target,
                Some(AttributeValue::DebugInfoRef(target)) => {
                    if unit.in_main_file {
                        let after = self.headers.partition_point(|h| h.offset().0 <= target.0);
                        unit = self.parse(after.saturating_sub(1))?;
                    }
                    match target.to_unit_offset(&unit.inner.header) {
                        Some(target) => offset = target,
                        None => break,
                    }
                }
                _ => break,
            }
        }
        self.descriptions.insert(key, found);
        Ok(found)
    }
}
