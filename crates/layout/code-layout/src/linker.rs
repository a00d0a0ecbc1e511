//! What a linker does with an order file.

use std::io::{self, Read, Write};

use foldhash::{HashMap, HashSet};

use crate::limits::{self, NameBytes};
use crate::text::for_each_line;
use crate::{Error, ErrorKind, MAX_ITEMS, Symbols};

/// gold puts the sections that no line matches first, so its order must match them all.
pub(crate) const GOLD_CATCH_ALL: [&[u8]; 2] = [b".text", b".text.*"];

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
    pub(crate) kind: OrderKind,
    pub(crate) names: Vec<Box<[u8]>>,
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
pub(crate) fn handles(symbols: &Symbols, kind: OrderKind) -> Vec<(&[u8], usize)> {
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
        let (mut order, mut bytes) = (Self::default(), NameBytes::default());
        for_each_line(reader, |line| {
            limits::check(order.names.len() + 1, "lines", MAX_ITEMS)?;
            bytes.add(line)?;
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
