//! The functions of a program, and the sections in which a linker moves them.

use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::OnceLock;

use bstr::ByteSlice;

use super::section_names::function_of_section;
use crate::error::{Error, ErrorKind};
use crate::limits::{self, Limits, NameBytes};
use crate::page::PageSize;
use crate::text::quoted;

/// One function of a [`Symbols`], which it indexes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub(crate) u32);

impl SymbolId {
    /// Its place in [`Symbols::list`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A function to add with [`Symbols::push`] or [`Traces::push`](crate::Traces::push).
#[derive(Debug, Clone, Copy)]
pub struct Function<'n> {
    pub(crate) name: &'n [u8],
    pub(crate) address: u64,
    pub(crate) size: u64,
    align: u64,
}

impl<'n> Function<'n> {
    /// An empty function at address 0, with an alignment of 1.
    pub fn new(name: &'n (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self {
            name: name.as_ref(),
            address: 0,
            size: 0,
            align: 1,
        }
    }

    /// Sets where it lies now.
    #[must_use]
    pub fn address(self, address: u64) -> Self {
        Self { address, ..self }
    }

    /// Sets its length in bytes.
    #[must_use]
    pub fn size(self, size: u64) -> Self {
        Self { size, ..self }
    }

    /// Sets its alignment, a power of two.
    #[must_use]
    pub fn align(self, align: u64) -> Self {
        Self { align, ..self }
    }
}

/// A function.
#[derive(Debug, Clone)]
pub struct Symbol {
    /// The name, then the mangled one where a map shows it demangled.
    names: Box<[u8]>,
    name_length: u32,
    address: u64,
    size: u64,
    pub(crate) section: u32,
}

impl Symbol {
    /// The name as the input has it.
    pub fn name(&self) -> &[u8] {
        &self.names[..self.name_length as usize]
    }

    /// The name by which a linker knows it.
    pub fn link_name(&self) -> &[u8] {
        match self.names.split_at(self.name_length as usize) {
            (name, []) | (_, name) => name,
        }
    }

    /// Where the input has it.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }
}

/// The smallest piece of code that a linker moves.
#[derive(Debug, Clone, Default)]
pub(crate) struct Section {
    /// Known only from a link map.
    pub(crate) name: Option<Box<[u8]>>,
    pub(crate) address: u64,
    pub(crate) size: u64,
    pub(crate) align: u64,
    /// Equal for the sections of one object file; 0 if unknown.
    pub(crate) file: u32,
    /// Outside the main text section, so no order moves it.
    pub(crate) fixed: bool,
}

/// The functions of one program, in input order.
#[derive(Debug, Clone, Default)]
pub struct Symbols {
    list: Vec<Symbol>,
    pub(crate) sections: Vec<Section>,
    pub(super) base: Option<u64>,
    pub(super) limits: Limits,
    name_bytes: NameBytes,
    pub(super) alignments_guessed: bool,
    pub(super) from_crossgen2: bool,
    pub(super) page_size: Option<PageSize>,
    likely_section_names: OnceLock<Vec<(Box<[u8]>, usize)>>,
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.list[id.index()]
    }
}

impl Symbols {
    /// No functions yet, and other limits than the default on those to come.
    pub fn with_limits(limits: &Limits) -> Self {
        Self {
            limits: *limits,
            ..Self::default()
        }
    }

    /// Adds a function that has a section of its own.
    pub fn push(&mut self, function: Function<'_>) -> Result<SymbolId, Error> {
        self.likely_section_names.take();
        self.push_section(Section {
            address: function.address,
            size: function.size,
            align: function.align,
            ..Section::default()
        })?;
        self.push_symbol(function.name, function.address, function.size)?;
        Ok(SymbolId(self.list.len() as u32 - 1))
    }

    /// All functions.
    pub fn list(&self) -> &[Symbol] {
        &self.list
    }

    /// All functions, each with its id.
    pub fn iter(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        (0..).map(SymbolId).zip(&self.list)
    }

    pub(crate) fn section_of(&self, id: SymbolId) -> &Section {
        &self.sections[self[id].section as usize]
    }

    /// Where the main text section starts, if the input says.
    pub fn base(&self) -> Option<u64> {
        self.base
    }

    /// The page size of the target, if the input says what that is.
    pub fn page_size(&self) -> Option<PageSize> {
        self.page_size
    }

    /// Whether the input lacks alignments, so that they were inferred from addresses.
    pub fn alignments_guessed(&self) -> bool {
        self.alignments_guessed
    }

    /// For an input that does not name its sections: each name that a section may have had, with
    /// its index.
    pub(crate) fn likely_section_names(&self) -> &[(Box<[u8]>, usize)] {
        self.likely_section_names
            .get_or_init(|| super::section_names::guess(&self.list))
    }

    /// Whether the input names the sections.
    pub(crate) fn has_section_names(&self) -> bool {
        self.sections.iter().all(|section| section.name.is_some())
    }

    /// Whether the functions are .NET methods, from one of crossgen2's maps.
    pub fn is_from_crossgen2(&self) -> bool {
        self.from_crossgen2
    }

    /// Whether the function is demangled and its mangled name could not be recovered.
    pub(crate) fn lacks_link_name(&self, id: SymbolId) -> bool {
        self.section_of(id).name.is_some() && is_demangled(self[id].link_name())
    }

    /// For each function, whether its section holds another one that is not its alias.
    pub(crate) fn shares_section(&self) -> Vec<bool> {
        let mut shares = Vec::with_capacity(self.list.len());
        for group in self.list.chunk_by(|a, b| a.section == b.section) {
            let is_shared = group
                .iter()
                .any(|symbol| symbol.address != group[0].address);
            shares.extend(std::iter::repeat_n(is_shared, group.len()));
        }
        shares
    }

    /// Gives each function that has no size the room up to the next one, or to its section's end.
    pub(super) fn infer_sizes(&mut self) {
        for group in self.list.chunk_by_mut(|a, b| a.section == b.section) {
            let section = &self.sections[group[0].section as usize];
            let mut starts: Vec<u64> = group.iter().map(|symbol| symbol.address).collect();
            starts.push(section.address.saturating_add(section.size));
            starts.sort_unstable();
            for symbol in group.iter_mut().filter(|symbol| symbol.size == 0) {
                let next = starts.partition_point(|&start| start <= symbol.address);
                symbol.size = starts.get(next).map_or(0, |end| end - symbol.address);
            }
        }
    }

    pub(super) fn push_section(&mut self, section: Section) -> Result<(), Error> {
        if !section.align.is_power_of_two() {
            return Err(Error::malformed(format!(
                "the alignment {} is not a power of two",
                section.align
            )));
        }
        check_end(section.address, section.size)?;
        limits::check(self.sections.len() + 1, "sections", self.limits.items)?;
        self.name_bytes
            .add(section.name.as_deref().unwrap_or_default(), &self.limits)?;
        self.sections.push(section);
        Ok(())
    }

    /// Adds a function to the last section.
    pub(super) fn push_symbol(
        &mut self,
        name: &[u8],
        address: u64,
        size: u64,
    ) -> Result<(), Error> {
        check_end(address, size)?;
        if name.is_empty() || name.find_byte(b'\n').is_some() {
            return Err(Error::malformed(
                "a function's name is empty or has a line break",
            ));
        }
        limits::check(self.list.len() + 1, "functions", self.limits.items)?;
        let Some(section) = self
            .sections
            .last()
            .filter(|section| address >= section.address)
        else {
            return Err(Error::malformed(format!(
                "{} lies in no section",
                quoted(name)
            )));
        };
        let mangled = mangled_name(section, name, address);
        let names = [name, mangled.unwrap_or_default()].concat();
        self.name_bytes.add(&names, &self.limits)?;
        self.list.push(Symbol {
            names: names.into(),
            name_length: name.len() as u32,
            address,
            size,
            section: self.sections.len() as u32 - 1,
        });
        Ok(())
    }
}

/// The mangled form of a name that a link map shows demangled, if its section is named after it.
fn mangled_name<'s>(section: &'s Section, name: &[u8], address: u64) -> Option<&'s [u8]> {
    let own = function_of_section(section.name.as_deref()?)?;
    let is_mangled = own.starts_with(b"_Z") || own.starts_with(b"_R");
    (address == section.address && is_mangled && own != name && is_demangled(name)).then_some(own)
}

fn check_end(address: u64, size: u64) -> Result<(), Error> {
    match address.checked_add(size.saturating_sub(1)) {
        Some(_) => Ok(()),
        None => Err(ErrorKind::Overflow("the address of the last byte").into()),
    }
}

fn is_demangled(name: &[u8]) -> bool {
    name.trim_ascii().find_byteset(b"( \t").is_some() || name.contains_str("::")
}

/// The largest power of two, up to the usual 16, that divides `address`.
pub(super) fn alignment_of(address: u64) -> u64 {
    1 << address.trailing_zeros().min(4)
}

/// The [`Section::file`] of an object file. A hash serves, since it only breaks ties among namesakes.
pub(super) fn file_id(name: &[u8]) -> u32 {
    (foldhash::quality::FixedState::default().hash_one(name) as u32).max(1)
}
