//! The pieces of a program that an order file can move apart.

use foldhash::HashMap;

use crate::linker::{GOLD_CATCH_ALL, handles};
use crate::{Order, OrderKind, Symbols};

/// Sections that an order can only move together, because they share a name.
#[derive(Debug, Clone, Default)]
pub(super) struct Unit<'s> {
    pub(super) size: u64,
    pub(super) align: u64,
    names: smallvec::SmallVec<[&'s [u8]; 1]>,
}

/// A program as an order file can rearrange it.
pub(super) struct Units<'s> {
    kind: OrderKind,
    /// In input order.
    pub(super) list: Vec<Unit<'s>>,
    /// `None` for a section that no order moves.
    pub(super) of_section: Vec<Option<u32>>,
    /// Listed last, only so that every function has its line.
    unmoved: Vec<&'s [u8]>,
}

impl<'s> Units<'s> {
    pub(super) fn new(symbols: &'s Symbols, kind: OrderKind) -> Self {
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
    pub(super) fn order(&self, sequence: &[u32]) -> Order {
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
pub(super) fn leader(leaders: &mut [usize], mut item: usize) -> usize {
    while leaders[item] != item {
        leaders[item] = leaders[leaders[item]];
        item = leaders[item];
    }
    item
}
