//! The pieces of a program that an order file can move apart.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::linker::{GOLD_CATCH_ALL, Order, OrderKind, movable_names};
use crate::symbols::{SymbolId, Symbols};

/// Sections that an order can only move together, because they share a name.
#[derive(Debug, Clone, Default)]
pub(super) struct Unit<'s> {
    pub(super) size: u64,
    pub(super) align: u64,
    names: smallvec::SmallVec<[&'s [u8]; 1]>,
}

/// A program as an order file can rearrange it.
pub(super) struct Units<'s> {
    symbols: &'s Symbols,
    kind: OrderKind,
    /// In input order.
    pub(super) list: Vec<Unit<'s>>,
    /// `None` for a section that no order moves.
    of_section: Vec<Option<u32>>,
    /// Listed last, only so that every function has its line.
    unmoved: Vec<&'s [u8]>,
}

impl<'s> Units<'s> {
    pub(super) fn new(symbols: &'s Symbols, kind: OrderKind) -> Self {
        let sections = &symbols.sections;
        let mut names = movable_names(symbols, kind);
        // The section `.text` of every object holds what has no section of its own, and comes last.
        names.retain(|&(name, _)| kind == OrderKind::Symbols || name != GOLD_CATCH_ALL[0]);
        let (fixed, movable): (Vec<_>, Vec<_>) = names
            .into_iter()
            .partition(|&(_, section)| sections[section].fixed);

        // Sections that share a name are joined. Each ranks by the first appearance of its names.
        let mut leaders: Vec<usize> = (0..sections.len()).collect();
        let mut ranks = vec![usize::MAX; sections.len()];
        let mut first_section_of = IndexMap::<&[u8], usize, RandomState>::default();
        for (name, section) in movable {
            let entry = first_section_of.entry(name);
            ranks[section] = ranks[section].min(entry.index());
            let first = leader(&mut leaders, *entry.or_insert(section));
            let own = leader(&mut leaders, section);
            leaders[first.max(own)] = first.min(own);
        }

        let mut units = Self {
            symbols,
            kind,
            list: Vec::new(),
            of_section: vec![None; sections.len()],
            unmoved: Vec::new(),
        };
        let mut named: Vec<usize> = (0..sections.len())
            .filter(|&section| ranks[section] != usize::MAX)
            .collect();
        named.sort_by_key(|&section| ranks[section]);
        for section in named {
            units.add_section(section, leader(&mut leaders, section));
        }
        for (&name, &section) in &first_section_of {
            if let Some(unit) = units.of_section[section] {
                units.list[unit as usize].names.push(name);
            }
        }
        for (name, section) in fixed {
            if first_section_of.insert(name, section).is_none() {
                units.unmoved.push(name);
            }
        }
        units
    }

    /// Appends a section to the unit of the section `leader`.
    fn add_section(&mut self, index: usize, leader: usize) {
        let id = *self.of_section[leader].get_or_insert(self.list.len() as u32);
        if id as usize == self.list.len() {
            self.list.push(Unit::default());
        }
        self.of_section[index] = Some(id);
        let unit = &mut self.list[id as usize];
        let section = &self.symbols.sections[index];
        let start = unit
            .size
            .checked_next_multiple_of(section.align)
            .unwrap_or(u64::MAX);
        unit.size = start.saturating_add(section.size);
        unit.align = unit.align.max(section.align);
    }

    /// The unit that holds a function, unless no order moves it.
    pub(super) fn of_symbol(&self, id: SymbolId) -> Option<u32> {
        self.of_section[self.symbols[id].section as usize]
    }

    /// The order that starts with the units `first` and has the others in input order.
    pub(super) fn order(&self, first: impl IntoIterator<Item = u32>) -> Order {
        // GNU ld tries every line as a pattern, and a guess takes several lines for each function.
        let lists_all = match self.kind {
            OrderKind::Symbols => true,
            OrderKind::Sections => self.symbols.has_section_names(),
            OrderKind::GnuSections | OrderKind::GnuScript => false,
        };
        if !lists_all {
            return self.partial_order(first);
        }
        let all = first.into_iter().chain(0..self.list.len() as u32);
        self.order_of(all, &self.unmoved)
    }

    /// The order that names only `units`, and leaves the others to the linker.
    pub(super) fn partial_order(&self, units: impl IntoIterator<Item = u32>) -> Order {
        self.order_of(units, &[])
    }

    /// Of a unit that comes several times the first place counts.
    fn order_of(&self, units: impl IntoIterator<Item = u32>, more_names: &[&'s [u8]]) -> Order {
        let mut is_listed = vec![false; self.list.len()];
        let mut names = Vec::new();
        for unit in units {
            if !std::mem::replace(&mut is_listed[unit as usize], true) {
                names.extend_from_slice(&self.list[unit as usize].names);
            }
        }
        names.extend_from_slice(more_names);
        if self.kind == OrderKind::Sections {
            names.extend(GOLD_CATCH_ALL);
        }
        Order {
            kind: self.kind,
            names: names.into_iter().map(Box::from).collect(),
        }
    }
}

/// The root of `item` in a union-find forest.
pub(super) fn leader(leaders: &mut [usize], mut item: usize) -> usize {
    while leaders[item] != item {
        leaders[item] = leaders[leaders[item]];
        item = leaders[item];
    }
    item
}
