//! What a linker does with an order file.

use std::io::{self, Read, Write};

use foldhash::{HashMap, HashSet};

use crate::text::for_each_line;
use crate::{Error, ErrorKind, MAX_ITEMS, Symbols};

/// gold puts the sections that no line matches first, so its order must match them all.
const GOLD_CATCH_ALL: [&[u8]; 2] = [b".text", b".text.*"];

/// What the lines of an order file name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OrderKind {
    /// Functions, as for lld and BOLT. A name moves every section that defines it.
    #[default]
    Symbols,
    /// Input sections, as for gold. A name moves every section that has it.
    Sections,
}

/// The lines of an order file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Order {
    kind: OrderKind,
    names: Vec<Box<[u8]>>,
}

/// An address for each function of a [`Symbols`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout(Vec<u64>);

impl Layout {
    /// The addresses that the input has.
    pub fn original(symbols: &Symbols) -> Self {
        Self(symbols.list().iter().map(crate::Symbol::address).collect())
    }

    /// The addresses, in the order of [`Symbols::list`].
    pub fn addresses(&self) -> &[u64] {
        &self.0
    }
}

/// Each name that an order file can use, with a section that it moves.
fn handles(symbols: &Symbols, kind: OrderKind) -> Vec<(&[u8], usize)> {
    match kind {
        OrderKind::Symbols => symbols
            .list()
            .iter()
            .map(|symbol| (symbol.link_name(), symbol.section as usize))
            .collect(),
        OrderKind::Sections => symbols
            .sections
            .iter()
            .enumerate()
            .filter_map(|(index, section)| Some((section.name.as_deref()?, index)))
            .collect(),
    }
}

impl Order {
    /// Reads a name a line. It is an order of sections if it ends as gold's must.
    pub fn read(reader: impl Read) -> Result<Self, Error> {
        let mut order = Self::default();
        for_each_line(reader, |line| {
            if order.names.len() == MAX_ITEMS {
                return Err(ErrorKind::TooMany("lines", MAX_ITEMS).into());
            }
            order.names.push(line.trim_ascii().into());
            Ok(())
        })?;
        if order.names().last() == Some(GOLD_CATCH_ALL[1]) {
            order.kind = OrderKind::Sections;
        }
        Ok(order)
    }

    /// Writes a name a line.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        self.names()
            .try_for_each(|name| out.write_all(name).and_then(|()| out.write_all(b"\n")))
    }

    /// The lines.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.names.iter().map(|name| &**name)
    }

    /// How many lines name nothing in `symbols`.
    pub fn unknown_lines(&self, symbols: &Symbols) -> usize {
        let known: HashSet<&[u8]> = handles(symbols, self.kind)
            .into_iter()
            .map(|(name, _)| name)
            .chain(GOLD_CATCH_ALL)
            .collect();
        self.names()
            .filter(|name| !known.contains(name) && !name.starts_with(b"#"))
            .count()
    }

    /// Lays the sections back to back from `base`, each at its alignment. Unknown and repeated
    /// lines are skipped, and unlisted sections follow in input order.
    pub fn place(&self, symbols: &Symbols, base: u64) -> Result<Layout, Error> {
        let mut lines = HashMap::default();
        for (line, name) in self.names().enumerate() {
            lines.entry(name).or_insert(line);
        }
        let mut ranks = vec![usize::MAX; symbols.sections.len()];
        for (name, section) in handles(symbols, self.kind) {
            ranks[section] = lines
                .get(name)
                .map_or(ranks[section], |&line| ranks[section].min(line));
        }
        let mut moved: Vec<usize> = (0..ranks.len())
            .filter(|&section| !symbols.sections[section].fixed)
            .collect();
        moved.sort_by_key(|&section| ranks[section]);
        let overflow = || {
            Error::from(ErrorKind::Overflow(
                "the end of the code, placed from this base,",
            ))
        };
        let mut starts: Vec<u64> = symbols
            .sections
            .iter()
            .map(|section| section.address)
            .collect();
        let mut at = base;
        for index in moved {
            starts[index] = at
                .checked_next_multiple_of(symbols.sections[index].align)
                .ok_or_else(overflow)?;
            at = starts[index]
                .checked_add(symbols.sections[index].size)
                .ok_or_else(overflow)?;
        }
        let addresses = symbols.list().iter().map(|symbol| {
            let section = symbol.section as usize;
            starts[section]
                .checked_add(symbol.address() - symbols.sections[section].address)
                .ok_or_else(overflow)
        });
        addresses.collect::<Result<_, _>>().map(Layout)
    }
}

/// Sections that an order can only move together, because they share a name.
#[derive(Debug, Clone, Default)]
pub(crate) struct Unit<'s> {
    pub(crate) size: u64,
    pub(crate) align: u64,
    names: smallvec::SmallVec<[&'s [u8]; 1]>,
}

/// A program as an order file can rearrange it.
pub(crate) struct Units<'s> {
    kind: OrderKind,
    /// In input order.
    pub(crate) list: Vec<Unit<'s>>,
    /// `None` for a section that no order moves.
    pub(crate) of_section: Vec<Option<u32>>,
    /// Listed last, only so that every function has its line.
    unmoved: Vec<&'s [u8]>,
}

impl<'s> Units<'s> {
    pub(crate) fn new(symbols: &'s Symbols, kind: OrderKind) -> Self {
        let sections = &symbols.sections;
        let mut handles = handles(symbols, kind);
        // These come last in any order for gold.
        handles.retain(|&(name, _)| kind == OrderKind::Symbols || name != GOLD_CATCH_ALL[0]);
        let (fixed, movable): (Vec<_>, Vec<_>) = handles
            .into_iter()
            .partition(|&(_, section)| sections[section].fixed);

        let mut leaders: Vec<usize> = (0..sections.len()).collect();
        let (mut firsts, mut names) = (HashMap::default(), Vec::new());
        let mut ranks = vec![usize::MAX; sections.len()];
        for (name, section) in movable {
            let &mut (rank, first) = firsts.entry(name).or_insert_with(|| {
                names.push((name, section));
                (names.len(), section)
            });
            ranks[section] = ranks[section].min(rank);
            let (a, b) = (leader(&mut leaders, first), leader(&mut leaders, section));
            leaders[a.max(b)] = a.min(b);
        }

        let mut units = Self {
            kind,
            list: Vec::new(),
            of_section: vec![None; sections.len()],
            unmoved: Vec::new(),
        };
        let mut named: Vec<usize> = (0..sections.len())
            .filter(|&section| ranks[section] != usize::MAX)
            .collect();
        named.sort_by_key(|&section| ranks[section]);
        for index in named {
            let id = *units.of_section[leader(&mut leaders, index)].get_or_insert_with(|| {
                units.list.push(Unit::default());
                units.list.len() as u32 - 1
            });
            units.of_section[index] = Some(id);
            let (unit, section) = (&mut units.list[id as usize], &sections[index]);
            unit.size = unit
                .size
                .checked_next_multiple_of(section.align)
                .unwrap_or(u64::MAX)
                .saturating_add(section.size);
            unit.align = unit.align.max(section.align);
        }
        for (name, section) in names {
            units.of_section[section]
                .into_iter()
                .for_each(|id| units.list[id as usize].names.push(name));
        }
        units.unmoved = fixed
            .into_iter()
            .filter(|&(name, _)| firsts.insert(name, (0, 0)).is_none())
            .map(|(name, _)| name)
            .collect();
        units
    }

    /// The order file that puts the units in `sequence`.
    pub(crate) fn order(&self, sequence: &[u32]) -> Order {
        let listed = sequence
            .iter()
            .flat_map(|&unit| &self.list[unit as usize].names)
            .chain(&self.unmoved);
        let ending = GOLD_CATCH_ALL
            .iter()
            .filter(|_| self.kind == OrderKind::Sections);
        Order {
            kind: self.kind,
            names: listed.chain(ending).map(|&name| name.into()).collect(),
        }
    }
}

/// The root of `item` in a union-find forest.
pub(crate) fn leader(leaders: &mut [usize], mut item: usize) -> usize {
    while leaders[item] != item {
        leaders[item] = leaders[leaders[item]];
        item = leaders[item];
    }
    item
}
