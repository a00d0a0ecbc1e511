//! Decoding units: one when a look-up needs it, or many side by side ahead of that.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use gimli::{UnitHeader, UnitOffset};

use super::entries;
use super::index::Dwarf;
use super::lines::{self, Lines};
use super::unit::{Reader, Unit, sort_ranges};
use crate::{Error, Producer};

/// A unit that holds sampled code.
pub(super) struct Loaded<'a> {
    pub(super) unit: Arc<Unit<'a>>,
    pub(super) producer: Producer,
    /// Every range of every subprogram, by address.
    pub(super) subprograms: Vec<(Range<u64>, UnitOffset)>,
}

impl<'a> Loaded<'a> {
    fn new(unit: Arc<Unit<'a>>, lowest_address: u64) -> gimli::Result<Self> {
        let producer = entries::producer(&unit)?;
        let mut subprograms = entries::subprograms(&unit)?;
        subprograms.retain(|entry| entry.0.start >= lowest_address);
        sort_ranges(&mut subprograms);
        Ok(Self {
            unit,
            producer,
            subprograms,
        })
    }
}

fn parse<'a>(
    sections: &Arc<gimli::Dwarf<Reader<'a>>>,
    header: UnitHeader<Reader<'a>>,
) -> gimli::Result<Arc<Unit<'a>>> {
    Ok(Arc::new(Unit {
        sections: sections.clone(),
        inner: sections.unit(header)?,
        in_main_file: true,
    }))
}

/// What `decode` makes of each unit's input, on all threads. Failures are left out: the look-up
/// that needs such a unit tries again, and reports the damage.
fn decode_all<I: Send, T: Send>(
    inputs: Vec<(usize, I)>,
    decode: impl Fn(I) -> gimli::Result<T> + Sync,
) -> impl Iterator<Item = (usize, T)> {
    let decoded = pgokit_parallel::map(inputs, |(index, input)| Some((index, decode(input).ok()?)));
    decoded.into_iter().flatten()
}

impl<'a> Dwarf<'a> {
    /// A unit as the main file has it: for split debug info, its skeleton.
    pub(super) fn parse(&mut self, index: usize) -> gimli::Result<Arc<Unit<'a>>> {
        if let Some(unit) = self.parsed.get(&index) {
            return Ok(unit.clone());
        }
        let unit = parse(&self.sections, self.headers[index])?;
        self.parsed.insert(index, unit.clone());
        Ok(unit)
    }

    /// A unit with all its entries, from whichever file holds them.
    fn open(&mut self, index: usize) -> Result<Arc<Unit<'a>>, Error> {
        let damaged = self.damaged(index);
        let skeleton = self.parse(index).map_err(&damaged)?;
        let split = self.split.find(&skeleton, &damaged)?;
        Ok(split.map_or(skeleton, Arc::new))
    }

    pub(super) fn load(&mut self, index: usize) -> Result<&Loaded<'a>, Error> {
        if !self.loaded.contains_key(&index) {
            let loaded = Loaded::new(self.open(index)?, self.lowest_address);
            self.loaded
                .insert(index, loaded.map_err(self.damaged(index))?);
        }
        Ok(&self.loaded[&index])
    }

    /// A unit's line table. That of a split unit stays in the main file.
    pub(super) fn lines(&mut self, index: usize) -> Result<Rc<Lines>, Error> {
        if !self.line_tables.contains_key(&index) {
            let damaged = self.damaged(index);
            let unit = self.parse(index).map_err(&damaged)?;
            let lines = lines::read(&unit, self.lowest_address).map_err(&damaged)?;
            self.line_tables.insert(index, Rc::new(lines));
        }
        Ok(self.line_tables[&index].clone())
    }

    /// Does for all of `units` what [`load`](Self::load) would.
    pub(crate) fn prefetch_units(&mut self, units: &BTreeSet<usize>) {
        let unparsed = units.iter().filter(|unit| !self.parsed.contains_key(unit));
        let headers = unparsed.map(|&unit| (unit, self.headers[unit])).collect();
        let sections = &self.sections;
        self.parsed
            .extend(decode_all(headers, |header| parse(sections, header)));

        let mut opened = Vec::new();
        for &index in units {
            if !self.loaded.contains_key(&index)
                && let Ok(unit) = self.open(index)
            {
                opened.push((index, unit));
            }
        }
        let lowest_address = self.lowest_address;
        self.loaded
            .extend(decode_all(opened, |unit| Loaded::new(unit, lowest_address)));
    }

    /// Does for the parsed ones of `units` what [`lines`](Self::lines) would.
    pub(crate) fn prefetch_lines(&mut self, units: &BTreeSet<usize>) {
        let unread = units
            .iter()
            .filter(|unit| !self.line_tables.contains_key(unit))
            .filter_map(|&unit| Some((unit, &**self.parsed.get(&unit)?)));
        let lowest_address = self.lowest_address;
        for (unit, lines) in decode_all(unread.collect(), |unit| lines::read(unit, lowest_address))
        {
            self.line_tables.insert(unit, Rc::new(lines));
        }
    }
}
