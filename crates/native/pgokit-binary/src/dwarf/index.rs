//! Which unit and subprogram hold an address, and what they are called.

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::HashMap;
use gimli::{AttributeValue, UnitHeader, UnitOffset, UnitType};

use super::entries::{self, Description};
use super::files::{Files, SourceFile};
use super::lines::Lines;
use super::split;
use super::unit::{Reader, Unit, covering, section, sort_ranges};
use crate::elf::Elf;
use crate::{Error, ErrorKind, Image, Producer};

/// Real chains are an inlined copy, its abstract origin and that one's declaration.
const MAX_REFERENCES: usize = 16;

/// A unit that holds sampled code.
pub(super) struct Loaded<'a> {
    pub(super) unit: Rc<Unit<'a>>,
    pub(super) producer: Producer,
    /// Every range of every subprogram, by address.
    subprograms: Vec<(Range<u64>, UnitOffset)>,
    lines: Option<Lines>,
}

/// The debug entry of a function's out-of-line copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Subprogram {
    pub(super) unit: usize,
    pub(super) offset: UnitOffset,
}

pub(crate) struct Dwarf<'a> {
    sections: Rc<gimli::Dwarf<Reader<'a>>>,
    headers: Vec<UnitHeader<Reader<'a>>>,
    /// The code of each unit, by address.
    spans: Vec<(Range<u64>, usize)>,
    parsed: HashMap<usize, Rc<Unit<'a>>>,
    loaded: HashMap<usize, Loaded<'a>>,
    descriptions: HashMap<(usize, UnitOffset), Description<'a>>,
    files: HashMap<usize, Files>,
    split: split::Finder<'a>,
    /// Linkers leave the ranges of discarded code at or near 0.
    lowest_address: u64,
}

impl<'a> Dwarf<'a> {
    pub(crate) fn new(elf: &Elf<'a>, image: &'a Image, lowest_address: u64) -> Result<Self, Error> {
        let mut dwarf = Self {
            sections: Rc::new(gimli::Dwarf::load(|id| section(elf, id, false))?),
            headers: Vec::new(),
            spans: Vec::new(),
            parsed: HashMap::default(),
            loaded: HashMap::default(),
            descriptions: HashMap::default(),
            files: HashMap::default(),
            split: split::Finder::new(image)?,
            lowest_address: lowest_address.max(1),
        };
        let mut units = dwarf.sections.units();
        let mut offset = 0;
        let damaged = |offset, cause: gimli::Error| ErrorKind::Dwarf {
            offset,
            cause: cause.to_string(),
        };
        while let Some(header) = units.next().map_err(|e| damaged(offset, e))? {
            dwarf.add_unit(header).map_err(|e| damaged(offset, e))?;
            offset += header.length_including_self();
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

    fn add_unit(&mut self, header: UnitHeader<Reader<'a>>) -> gimli::Result<()> {
        let index = self.headers.len();
        self.headers.push(header);
        if matches!(
            header.type_(),
            UnitType::Type { .. } | UnitType::SplitType { .. }
        ) {
            return Ok(());
        }
        let unit = self.sections.unit(header)?;
        let mut ranges = self.sections.unit_ranges(&unit)?;
        while let Some(range) = ranges.next()? {
            if range.begin >= self.lowest_address {
                self.spans.push((range.begin..range.end, index));
            }
        }
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub(crate) fn missing_split_files(&self) -> &[PathBuf] {
        &self.split.missing
    }

    pub(super) fn damaged(&self, unit: usize) -> impl Fn(gimli::Error) -> Error + use<> {
        let offset = self.headers[unit].offset().0;
        move |cause| {
            let cause = cause.to_string();
            ErrorKind::Dwarf { offset, cause }.into()
        }
    }

    fn parse(&mut self, index: usize) -> gimli::Result<Rc<Unit<'a>>> {
        if let Some(unit) = self.parsed.get(&index) {
            return Ok(unit.clone());
        }
        let inner = self.sections.unit(self.headers[index])?;
        let unit = Rc::new(Unit {
            sections: self.sections.clone(),
            inner,
            in_main_file: true,
        });
        self.parsed.insert(index, unit.clone());
        Ok(unit)
    }

    pub(super) fn load(&mut self, index: usize) -> Result<&Loaded<'a>, Error> {
        if !self.loaded.contains_key(&index) {
            let damaged = self.damaged(index);
            let skeleton = self.parse(index).map_err(&damaged)?;
            let unit = self
                .split
                .find(&skeleton, &damaged)?
                .map_or(skeleton, Rc::new);
            let producer = entries::producer(&unit).map_err(&damaged)?;
            let mut subprograms = entries::subprograms(&unit).map_err(&damaged)?;
            subprograms.retain(|entry| entry.0.start >= self.lowest_address);
            sort_ranges(&mut subprograms);
            self.loaded.insert(
                index,
                Loaded {
                    unit,
                    producer,
                    subprograms,
                    lines: None,
                },
            );
        }
        Ok(&self.loaded[&index])
    }

    /// The subprogram whose code holds `address`.
    pub(crate) fn subprogram_at(&mut self, address: u64) -> Result<Option<Subprogram>, Error> {
        let Some(&(_, unit)) = covering(&self.spans, address) else {
            return Ok(None);
        };
        let found = covering(&self.load(unit)?.subprograms, address);
        Ok(found.map(|&(_, offset)| Subprogram { unit, offset }))
    }

    fn units_with_code(&self) -> std::collections::BTreeSet<usize> {
        self.spans.iter().map(|span| span.1).collect()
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
            .describe(of.unit, unit, of.offset)
            .map_err(self.damaged(of.unit))?;
        Ok(description.name())
    }

    /// Supplies the linkage name of a function whose entry has none.
    pub(crate) fn add_linkage_name(&mut self, of: Subprogram, name: &'a [u8]) -> Result<(), Error> {
        self.name(of)?;
        if let Some(description) = self.descriptions.get_mut(&(of.unit, of.offset)) {
            description.linkage_name.get_or_insert(name);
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

    /// The line and discriminator of `address`, which lies in `of`.
    pub(crate) fn line(&mut self, of: Subprogram, address: u64) -> Result<(u32, u32), Error> {
        if let Some(lines) = &self.load(of.unit)?.lines {
            return Ok(lines.find(address));
        }
        // The line table of a split unit stays in the main file.
        let lines = self
            .parse(of.unit)
            .and_then(|unit| Lines::read(&unit, self.lowest_address));
        let lines = lines.map_err(self.damaged(of.unit))?;
        let found = lines.find(address);
        self.loaded
            .entry(of.unit)
            .and_modify(|loaded| loaded.lines = Some(lines));
        Ok(found)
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
                    gimli::DW_AT_name => found.short_name = found.short_name.or_else(text),
                    gimli::DW_AT_decl_line => {
                        found.line = found.line.or(attribute.udata_value().map(|n| n as u32));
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
