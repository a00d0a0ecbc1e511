//! What a linker does with an order file.

use std::io::{self, Read, Write};

use foldhash::{HashMap, HashSet};

use crate::error::{Error, ErrorKind};
use crate::limits::{self, Limits, NameBytes};
use crate::symbols::{Symbol, SymbolId, Symbols};
use crate::text::for_each_line;

/// gold puts the sections that no line matches first, so its order must match them all.
pub(crate) const GOLD_CATCH_ALL: [&[u8]; 2] = [b".text", b".text.*"];

/// What stands before and after the sections in the two kinds of file for GNU ld.
const GNU_FRAME: [&str; 2] = [".text : {", "}"];
const SCRIPT_FRAME: [&str; 2] = ["SECTIONS { .text.ordered : {", "} } INSERT BEFORE .text;"];

/// What an order file names, and in whose syntax.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OrderKind {
    /// Functions, as for lld and BOLT. A name moves every section that defines it.
    #[default]
    Symbols,
    /// Input sections, as for gold. A name moves every section that has it.
    Sections,
    /// Input sections, for the `--section-ordering-file` of GNU ld 2.44 and later.
    GnuSections,
    /// Input sections, as a script for `-T` that adds to the default script of any GNU ld.
    GnuScript,
}

impl OrderKind {
    /// The linker's option that takes such a file, after an `=`.
    pub fn linker_flag(self) -> &'static str {
        match self {
            Self::Symbols => "--symbol-ordering-file",
            Self::Sections | Self::GnuSections => "--section-ordering-file",
            Self::GnuScript => "--script",
        }
    }

    fn frame(self) -> Option<[&'static str; 2]> {
        match self {
            Self::Symbols | Self::Sections => None,
            Self::GnuSections => Some(GNU_FRAME),
            Self::GnuScript => Some(SCRIPT_FRAME),
        }
    }
}

/// The lines of an order file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Order {
    pub(crate) kind: OrderKind,
    pub(crate) names: Vec<Box<[u8]>>,
}

/// An address for each function of a [`Symbols`].
#[derive(Debug, Clone)]
pub struct Layout<'s> {
    symbols: &'s Symbols,
    addresses: Vec<u64>,
}

impl<'s> Layout<'s> {
    /// The addresses that the input has.
    pub fn original(symbols: &'s Symbols) -> Self {
        Self {
            symbols,
            addresses: symbols.list().iter().map(Symbol::address).collect(),
        }
    }

    /// The functions that it places.
    pub fn symbols(&self) -> &'s Symbols {
        self.symbols
    }

    /// Where a function starts.
    pub fn address(&self, id: SymbolId) -> u64 {
        self.addresses[id.index()]
    }

    /// The addresses, in the order of [`Symbols::list`].
    pub fn addresses(&self) -> &[u64] {
        &self.addresses
    }
}

/// Each name that an order file can use, with a section that it moves.
pub(crate) fn movable_names(symbols: &Symbols, kind: OrderKind) -> Vec<(&[u8], usize)> {
    match kind {
        OrderKind::Symbols => symbols
            .list()
            .iter()
            .map(|symbol| (symbol.link_name(), symbol.section as usize))
            .collect(),
        _ if !symbols.has_section_names() => symbols
            .likely_section_names()
            .iter()
            .map(|(name, section)| (&**name, *section))
            .collect(),
        _ => symbols
            .sections
            .iter()
            .enumerate()
            .filter_map(|(index, section)| Some((section.name.as_deref()?, index)))
            .collect(),
    }
}

impl Order {
    /// Reads what [`write`](Self::write) writes. A list of names is one of sections if it ends as
    /// gold's must.
    pub fn read(reader: impl Read) -> Result<Self, Error> {
        Self::read_with(reader, &Limits::default())
    }

    /// Like [`read`](Self::read), with other limits.
    pub fn read_with(reader: impl Read, limits: &Limits) -> Result<Self, Error> {
        let mut order = Self::default();
        let mut bytes = NameBytes::default();
        for_each_line(reader, limits, |line| {
            limits::check(order.names.len() + 1, "lines", limits.items)?;
            bytes.add(line, limits)?;
            order.names.push(line.trim_ascii().into());
            Ok(())
        })?;
        for kind in [OrderKind::GnuSections, OrderKind::GnuScript] {
            if order.names().next() == kind.frame().map(|[opening, _]| opening.as_bytes()) {
                let sections = order.names().filter_map(|line| {
                    line.strip_prefix(b"*(\"")?
                        .strip_suffix(b"\")")
                        .map(Box::from)
                });
                let names = sections.collect();
                return Ok(Self { kind, names });
            }
        }
        if order.names().last() == Some(GOLD_CATCH_ALL[1]) {
            order.kind = OrderKind::Sections;
        }
        Ok(order)
    }

    /// Writes the file that the linker reads.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let Some([opening, closing]) = self.kind.frame() else {
            for name in self.names() {
                out.write_all(name)?;
                out.write_all(b"\n")?;
            }
            return Ok(());
        };
        writeln!(out, "{opening}")?;
        // A script has no way to write a quote within quotes.
        for name in self.names().filter(|name| !name.contains(&b'"')) {
            out.write_all(b"  *(\"")?;
            out.write_all(name)?;
            out.write_all(b"\")\n")?;
        }
        writeln!(out, "{closing}")
    }

    /// The names of the functions or sections.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.names.iter().map(|name| &**name)
    }

    /// Whether any line names something in `symbols`.
    pub fn applies_to(&self, symbols: &Symbols) -> bool {
        let lines: HashSet<&[u8]> = self.names().collect();
        movable_names(symbols, self.kind)
            .iter()
            .any(|(name, _)| lines.contains(name))
    }

    /// How many lines name nothing in `symbols`.
    pub fn unknown_lines(&self, symbols: &Symbols) -> usize {
        let known: HashSet<&[u8]> = movable_names(symbols, self.kind)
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
    pub fn place<'s>(&self, symbols: &'s Symbols, base: u64) -> Result<Layout<'s>, Error> {
        let mut lines = HashMap::default();
        for (line, name) in self.names().enumerate() {
            lines.entry(name).or_insert(line);
        }
        let mut ranks = vec![usize::MAX; symbols.sections.len()];
        for (name, section) in movable_names(symbols, self.kind) {
            if let Some(&line) = lines.get(name) {
                ranks[section] = ranks[section].min(line);
            }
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
        let mut addresses = Vec::with_capacity(symbols.list().len());
        for symbol in symbols.list() {
            let section = symbol.section as usize;
            let offset = symbol.address() - symbols.sections[section].address;
            addresses.push(starts[section].checked_add(offset).ok_or_else(overflow)?);
        }
        Ok(Layout { symbols, addresses })
    }
}
