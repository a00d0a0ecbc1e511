//! Which unit and subprogram hold an address, and what they are called.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gimli::{AttributeValue, UnitHeader, UnitOffset, UnitType};

use super::entries::{self, Description};
use super::files::{Files, SourceFile};
use super::lines::Lines;
use super::loading::Loaded;
use super::split;
use super::unit::{Reader, Unit, covering, main_sections};
use crate::elf::Elf;
use crate::{Compiler, Error, ErrorKind, Image, Producer};

/// Real chains are an inlined copy, its abstract origin and that one's declaration.
const MAX_REFERENCES: usize = 16;

/// The debug entry of a function's out-of-line copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Subprogram {
    pub(super) unit: usize,
    pub(super) offset: UnitOffset,
}

pub(crate) struct Dwarf<'a> {
    pub(super) sections: Arc<gimli::Dwarf<Reader<'a>>>,
    pub(super) headers: Vec<UnitHeader<Reader<'a>>>,
    /// The code of each unit, by address.
    spans: Vec<(Range<u64>, usize)>,
    pub(super) parsed: HashMap<usize, Arc<Unit<'a>>>,
    pub(super) loaded: HashMap<usize, Loaded<'a>>,
    pub(super) line_tables: HashMap<usize, Rc<Lines>>,
    descriptions: HashMap<(usize, UnitOffset), Description<'a>>,
    named_units: HashSet<usize>,
    files: HashMap<usize, Files>,
    pub(super) split: split::Finder<'a>,
    /// Linkers leave the ranges of discarded code at or near 0.
    pub(super) lowest_address: u64,
}

impl<'a> Dwarf<'a> {
    pub(crate) fn new(elf: &Elf<'a>, image: &'a Image, lowest_address: u64) -> Result<Self, Error> {
        let mut dwarf = Self {
            sections: Arc::new(main_sections(elf)?),
            headers: Vec::new(),
            spans: Vec::new(),
            parsed: HashMap::default(),
            loaded: HashMap::default(),
            line_tables: HashMap::default(),
            descriptions: HashMap::default(),
            named_units: HashSet::default(),
            files: HashMap::default(),
            split: split::Finder::new(image)?,
            lowest_address: lowest_address.max(1),
        };
        let mut units = dwarf.sections.units();
        let mut offset = 0;
        while let Some(header) = units.next().map_err(damaged_at(offset))? {
            dwarf.headers.push(header);
            offset += header.length_including_self();
        }
        let sections = &*dwarf.sections;
        let code = pgokit_parallel::map(dwarf.headers.clone(), |header| code_of(sections, header));
        for (unit, ranges) in code.into_iter().enumerate() {
            for range in ranges.map_err(dwarf.damaged(unit))? {
                if range.start >= dwarf.lowest_address {
                    dwarf.spans.push((range, unit));
                }
            }
        }
        // Units overlap where the linker kept one of several copies of a function. Each
        // address goes to the unit whose range starts first, then to the first unit.
        dwarf.spans.sort_by_key(|span| span.0.start);
        let mut covered = 0;
        dwarf.spans.retain_mut(|(range, _)| {
            range.start = range.start.max(covered);
            covered = covered.max(range.end);
            !range.is_empty()
        });
        Ok(dwarf)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub(crate) fn missing_split_files(&self) -> &[PathBuf] {
        &self.split.missing
    }

    pub(super) fn damaged(&self, unit: usize) -> impl Fn(gimli::Error) -> Error + use<> {
        damaged_at(self.headers[unit].offset().0)
    }

    /// The unit whose code holds `address`.
    pub(crate) fn unit_at(&self, address: u64) -> Option<usize> {
        covering(&self.spans, address).map(|span| span.1)
    }

    /// The subprogram whose code holds `address`.
    pub(crate) fn subprogram_at(&mut self, address: u64) -> Result<Option<Subprogram>, Error> {
        let Some(unit) = self.unit_at(address) else {
            return Ok(None);
        };
        let found = covering(&self.load(unit)?.subprograms, address);
        Ok(found.map(|&(_, offset)| Subprogram { unit, offset }))
    }

    /// The units that have code, which this loads side by side.
    fn units_with_code(&mut self) -> BTreeSet<usize> {
        let units = self.spans.iter().map(|span| span.1).collect();
        self.prefetch_units(&units);
        units
    }

    /// The name of every function that has code, be it only inlined. This reads all units.
    pub(crate) fn all_names(&mut self) -> Result<Vec<&'a [u8]>, Error> {
        let mut names = Vec::new();
        for unit in self.units_with_code() {
            let damaged = self.damaged(unit);
            for offset in entries::definitions(&self.load(unit)?.unit).map_err(damaged)? {
                names.extend(self.name(Subprogram { unit, offset })?);
            }
        }
        Ok(names)
    }

    /// The start of every range of every subprogram. This reads all units.
    pub(crate) fn all_starts(&mut self) -> Result<Vec<u64>, Error> {
        let mut starts = Vec::new();
        for unit in self.units_with_code() {
            starts.extend(
                self.load(unit)?
                    .subprograms
                    .iter()
                    .map(|entry| entry.0.start),
            );
        }
        Ok(starts)
    }

    pub(crate) fn name(&mut self, of: Subprogram) -> Result<Option<&'a [u8]>, Error> {
        let unit = self.load(of.unit)?.unit.clone();
        let description = self
            .describe(of.unit, &unit, of.offset)
            .map_err(self.damaged(of.unit))?;
        Ok(description.name())
    }

    /// The subprograms, with their addresses, that may lack a linkage name in the unit of `of`: all if
    /// GCC compiled it, and otherwise none. Each unit's are given once.
    pub(crate) fn take_unnamed(&mut self, of: Subprogram) -> Result<Vec<(u64, Subprogram)>, Error> {
        if self.producer(of)?.compiler != Compiler::Gcc || !self.named_units.insert(of.unit) {
            return Ok(Vec::new());
        }
        let all = self.load(of.unit)?.subprograms.iter();
        Ok(all
            .map(|(range, offset)| {
                (
                    range.start,
                    Subprogram {
                        offset: *offset,
                        ..of
                    },
                )
            })
            .collect())
    }

    /// Supplies the linkage name of a function whose entry has none, and of its inlined copies.
    pub(crate) fn add_linkage_name(&mut self, of: Subprogram, name: &'a [u8]) -> Result<(), Error> {
        let damaged = self.damaged(of.unit);
        let entry = self
            .load(of.unit)?
            .unit
            .inner
            .entry(of.offset)
            .map_err(damaged)?;
        let origin = match entry.attr_value(gimli::DW_AT_abstract_origin) {
            Some(AttributeValue::UnitRef(origin)) => Some(origin),
            _ => None,
        };
        for offset in origin.into_iter().chain([of.offset]) {
            self.name(Subprogram { offset, ..of })?;
            if let Some(description) = self.descriptions.get_mut(&(of.unit, offset)) {
                description.linkage_name.get_or_insert(name);
            }
        }
        Ok(())
    }

    pub(crate) fn producer(&mut self, of: Subprogram) -> Result<Producer, Error> {
        Ok(self.load(of.unit)?.producer)
    }

    pub(crate) fn ranges(&mut self, of: Subprogram) -> Result<Vec<Range<u64>>, Error> {
        let damaged = self.damaged(of.unit);
        let lowest = self.lowest_address;
        let unit = self.load(of.unit)?.unit.get();
        let mut ranges = Vec::new();
        let entry = unit.entry(of.offset).map_err(&damaged)?;
        entries::ranges(unit, &entry, |range| ranges.push(range)).map_err(&damaged)?;
        ranges.retain(|range| range.start >= lowest);
        Ok(ranges)
    }

    /// The line of `address`, which lies in `of`; 0 if it has none.
    pub(crate) fn line(&mut self, of: Subprogram, address: u64) -> Result<u32, Error> {
        Ok(self.lines(of.unit)?.at(address).number)
    }

    /// The source file of `address`, which lies in `of`.
    pub(crate) fn file(
        &mut self,
        of: Subprogram,
        address: u64,
    ) -> Result<Option<Rc<SourceFile>>, Error> {
        if !self.files.contains_key(&of.unit) {
            let files = self
                .parse(of.unit)
                .and_then(|unit| Files::read(&unit, self.lowest_address));
            let files = files.map_err(self.damaged(of.unit))?;
            self.files.insert(of.unit, files);
        }
        Ok(self.files[&of.unit].find(address))
    }

    /// Gathers the name and declaration line of an entry of unit number `index`, following
    /// its references.
    pub(super) fn describe(
        &mut self,
        index: usize,
        unit: &Arc<Unit<'a>>,
        mut offset: UnitOffset,
    ) -> gimli::Result<Description<'a>> {
        let key = (index, offset);
        if let Some(known) = self.descriptions.get(&key) {
            return Ok(*known);
        }
        let mut unit = unit.clone();
        let mut found = Description::default();
        let mut is_same_unit = true;
        for _ in 0..MAX_REFERENCES {
            let entry = unit.inner.entry(offset)?;
            let mut next = None;
            let mut this_parameter = None;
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
                    gimli::DW_AT_name if found.linkage_name.is_none() => {
                        found.short_name = found.short_name.or_else(text);
                    }
                    gimli::DW_AT_decl_line => {
                        found.line = found.line.or(attribute.udata_value().map(|n| n as u32));
                    }
                    gimli::DW_AT_decl_file if is_same_unit => {
                        found.file = found.file.or(attribute.udata_value());
                    }
                    gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                        next = Some(attribute.value());
                    }
                    gimli::DW_AT_object_pointer => this_parameter = Some(attribute.value()),
                    _ => {}
                }
            }
            if found.line.is_none() && next.is_none() {
                found.line = line_of_class(&unit, this_parameter)?;
            }
            match next {
                _ if found.linkage_name.is_some() && found.line.is_some() => break,
                Some(AttributeValue::UnitRef(target)) => offset = target,
                Some(AttributeValue::DebugInfoRef(target)) => {
                    if unit.in_main_file {
                        is_same_unit = false;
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

fn damaged_at(offset: usize) -> impl Fn(gimli::Error) -> Error {
    move |cause| {
        let cause = cause.to_string();
        ErrorKind::Dwarf { offset, cause }.into()
    }
}

/// The ranges of a unit's code.
fn code_of<'a>(
    sections: &gimli::Dwarf<Reader<'a>>,
    header: UnitHeader<Reader<'a>>,
) -> gimli::Result<Vec<Range<u64>>> {
    let mut found = Vec::new();
    if matches!(
        header.type_(),
        UnitType::Type { .. } | UnitType::SplitType { .. }
    ) {
        return Ok(found);
    }
    let mut ranges = sections.unit_ranges(&sections.unit(header)?)?;
    while let Some(range) = ranges.next()? {
        found.push(range.begin..range.end);
    }
    Ok(found)
}

/// GCC gives a lambda no line of its own, and counts its offsets from that of the closure's type.
/// That type is what the function's `this` points to.
fn line_of_class<'a>(
    unit: &Unit<'a>,
    this_parameter: Option<AttributeValue<Reader<'a>>>,
) -> gimli::Result<Option<u32>> {
    let mut next = this_parameter;
    for _ in 0..MAX_REFERENCES {
        let Some(AttributeValue::UnitRef(offset)) = next else {
            break;
        };
        let entry = unit.inner.entry(offset)?;
        if let Some(line) = entry.attr(gimli::DW_AT_decl_line) {
            return Ok(line.udata_value().map(|line| line as u32));
        }
        next = entry
            .attr(gimli::DW_AT_type)
            .map(|attribute| attribute.value());
    }
    Ok(None)
}
