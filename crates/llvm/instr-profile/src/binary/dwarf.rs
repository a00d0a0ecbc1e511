//! Finding counters in debug info, as LLVM's `DwarfInstrProfCorrelator` does.
//!
//! Each function has a variable `__profc_NAME` whose location is that of its counters. The
//! variable's children are annotations with the function's name, hash and number of counters.

use gimli::{AttributeValue, EndianSlice, Operation, RunTimeEndian, UnitRef};

use super::elf::Elf;
use crate::error::{Error, Result};
use crate::format::bytes::Endian;
use crate::limits::Limits;

type Reader<'a> = EndianSlice<'a, RunTimeEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

const DW_TAG_LLVM_ANNOTATION: gimli::DwTag = gimli::DwTag(0x6000);

/// What is known of one function's counters.
#[derive(Debug, Default)]
pub(super) struct Counters {
    pub(super) address: Option<u64>,
    pub(super) name: Option<Vec<u8>>,
    pub(super) hash: Option<u64>,
    pub(super) count: Option<u64>,
}

pub(super) fn find_counters(elf: &Elf<'_>, limits: &Limits) -> Result<Vec<Counters>> {
    use gimli::SectionId::{
        DebugAbbrev, DebugAddr, DebugInfo, DebugLine, DebugLineStr, DebugStr, DebugStrOffsets,
    };
    let sections = gimli::DwarfSections::load(|id| match id {
        DebugAbbrev | DebugAddr | DebugInfo | DebugLine | DebugLineStr | DebugStr
        | DebugStrOffsets => elf.section(id.name(), limits),
        _ => Ok(Default::default()),
    })?;
    let endian = match elf.endian() {
        Endian::Little => RunTimeEndian::Little,
        Endian::Big => RunTimeEndian::Big,
    };
    let dwarf = sections.borrow(|section| EndianSlice::new(section, endian));
    search(&dwarf).map_err(|error| Error::binary(format!("damaged debug info: {error}")))
}

fn search(dwarf: &gimli::Dwarf<Reader<'_>>) -> gimli::Result<Vec<Counters>> {
    let mut found = Vec::new();
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let unit = unit.unit_ref(dwarf);
        let mut entries = unit.entries();
        // Whether the entries since the last variable of counters have all been annotations.
        let mut is_in_variable = false;
        while let Some(entry) = entries.next_dfs()? {
            if entry.tag() == gimli::DW_TAG_variable && entry.has_children() {
                is_in_variable = text(unit, entry, gimli::DW_AT_name)
                    .is_some_and(|name| name.starts_with(b"__profc_"));
                if is_in_variable {
                    let address = address(unit, entry);
                    found.push(Counters {
                        address,
                        ..Counters::default()
                    });
                }
            } else if entry.tag() != DW_TAG_LLVM_ANNOTATION {
                is_in_variable = false;
            } else if is_in_variable && let Some(counters) = found.last_mut() {
                annotate(counters, unit, entry);
            }
        }
    }
    Ok(found)
}

fn annotate<'a>(counters: &mut Counters, unit: UnitRef<'_, Reader<'a>>, annotation: &Entry<'a>) {
    let number = || {
        annotation
            .attr_value(gimli::DW_AT_const_value)?
            .udata_value()
    };
    match text(unit, annotation, gimli::DW_AT_name).unwrap_or_default() {
        b"Function Name" => {
            counters.name = text(unit, annotation, gimli::DW_AT_const_value).map(<[u8]>::to_vec)
        }
        b"CFG Hash" => counters.hash = number(),
        b"Num Counters" => counters.count = number(),
        _ => {}
    }
}

fn text<'a>(
    unit: UnitRef<'_, Reader<'a>>,
    entry: &Entry<'a>,
    attribute: gimli::DwAt,
) -> Option<&'a [u8]> {
    Some(unit.attr_string(entry.attr_value(attribute)?).ok()?.slice())
}

fn address<'a>(unit: UnitRef<'_, Reader<'a>>, variable: &Entry<'a>) -> Option<u64> {
    let AttributeValue::Exprloc(expression) = variable.attr_value(gimli::DW_AT_location)? else {
        return None;
    };
    match expression.operations(unit.encoding()).next().ok()?? {
        Operation::Address { address } => Some(address),
        Operation::AddressIndex { index } => unit.address(index).ok(),
        _ => None,
    }
}
