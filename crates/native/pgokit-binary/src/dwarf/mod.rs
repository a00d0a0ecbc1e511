//! DWARF, read one compilation unit at a time.

mod entries;
mod inlines;
mod lines;
mod split;

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::HashMap;
use gimli::{EndianSlice, LittleEndian, SectionId, UnitHeader, UnitOffset, UnitType};

use crate::elf::Elf;
use crate::{Compiler, Error, Image};
pub(crate) use inlines::Inlines;
use lines::Lines;

type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// A unit's entries and the sections that they point into.
struct Unit<'a> {
    sections: Rc<gimli::Dwarf<Reader<'a>>>,
    inner: gimli::Unit<Reader<'a>>,
    /// For a split unit this is false, and references cannot leave it.
    in_main_file: bool,
}

impl<'a> Unit<'a> {
    fn get(&self) -> gimli::UnitRef<'_, Reader<'a>> {
        self.inner.unit_ref(&self.sections)
    }
}

/// A unit that holds sampled code.
struct Loaded<'a> {
    unit: Rc<Unit<'a>>,
    compiler: Compiler,
    /// Every range of every subprogram, by address.
    subprograms: Vec<(Range<u64>, UnitOffset)>,
    lines: Option<Lines>,
}

/// The debug entry of a function's out-of-line copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Subprogram {
    unit: usize,
    offset: UnitOffset,
}

pub(crate) struct Dwarf<'a> {
    sections: Rc<gimli::Dwarf<Reader<'a>>>,
    headers: Vec<UnitHeader<Reader<'a>>>,
    /// The code of each unit, by address.
    spans: Vec<(Range<u64>, usize)>,
    parsed: HashMap<usize, Rc<Unit<'a>>>,
    loaded: HashMap<usize, Loaded<'a>>,
    descriptions: HashMap<(usize, UnitOffset), entries::Description<'a>>,
    split: split::Finder<'a>,
    /// Linkers leave the ranges of discarded code at or near 0.
    lowest_address: u64,
}

/// Reads the sections that say where code comes from, and none that only describe data.
fn section<'a>(elf: &Elf<'a>, id: SectionId, split: bool) -> Result<Reader<'a>, Error> {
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
fn covering<T>(sorted: &[(Range<u64>, T)], address: u64) -> Option<&(Range<u64>, T)> {
    let before = &sorted[..sorted.partition_point(|entry| entry.0.start <= address)];
    before.last().filter(|entry| address < entry.0.end)
}

/// Sorts by address. Of functions that the linker folded into one, the first stays.
fn sort_ranges<T>(ranges: &mut Vec<(Range<u64>, T)>) {
    ranges.sort_by_key(|entry| entry.0.start);
    ranges.dedup_by_key(|entry| entry.0.start);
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
            split: split::Finder::new(image)?,
            lowest_address: lowest_address.max(1),
        };
        let (mut units, mut offset) = (dwarf.sections.units(), 0);
        let damaged = |offset, cause: gimli::Error| Error::Dwarf {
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

    fn damaged(&self, unit: usize) -> impl Fn(gimli::Error) -> Error + use<> {
        let offset = self.headers[unit].offset().0;
        move |cause| Error::Dwarf {
            offset,
            cause: cause.to_string(),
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

    fn load(&mut self, index: usize) -> Result<&Loaded<'a>, Error> {
        if !self.loaded.contains_key(&index) {
            let damaged = self.damaged(index);
            let skeleton = self.parse(index).map_err(&damaged)?;
            let unit = self
                .split
                .find(&skeleton, &damaged)?
                .map_or(skeleton, Rc::new);
            let compiler = entries::compiler(&unit).map_err(&damaged)?;
            let mut subprograms = entries::subprograms(&unit).map_err(&damaged)?;
            subprograms.retain(|entry| entry.0.start >= self.lowest_address);
            sort_ranges(&mut subprograms);
            self.loaded.insert(
                index,
                Loaded {
                    unit,
                    compiler,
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

    pub(crate) fn ranges(&mut self, of: Subprogram) -> Result<Vec<Range<u64>>, Error> {
        let (damaged, lowest) = (self.damaged(of.unit), self.lowest_address);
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
}
