//! A binary's tables, and the look-ups in them.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;

use super::function::{Function, FunctionId, Piece};
use crate::code::Code;
use crate::dwarf::{Dwarf, Sites, Subprogram};
use crate::elf::Elf;
use crate::probes::{self, Probes};
use crate::scope::Scopes;
use crate::symbols::Symbols;
use crate::{
    Architecture, Error, ErrorKind, Image, Instruction, Location, Probe, Producer, Scope, ScopeId,
    Segment, Site, debug_file,
};
use pgokit_symbol::canonical_name;
use pgokit_symbol::source_name;

/// A parsed executable or shared library.
///
/// Look-ups decode what they need and remember it, so they take `&mut self`. One that runs into
/// damage finds nothing. [`read`](Self::read) then fails, and so does every library call that is
/// given the binary; whoever holds one from [`parse`](Self::parse) asks [`check`](Self::check).
pub struct Binary<'a> {
    pub(super) image: &'a Image,
    pub(super) elf: Elf<'a>,
    debug: Option<Elf<'a>>,
    pub(super) segments: Vec<Segment>,
    pub(super) symbols: Symbols<'a>,
    pub(super) code: Code<'a>,
    pub(super) use_probes: bool,
    dwarf: Option<Dwarf<'a>>,
    probes: Option<Probes<'a>>,
    pub(super) functions: Vec<Function<'a>>,
    pub(super) by_name: HashMap<&'a [u8], FunctionId>,
    pub(super) pieces: BTreeMap<u64, Piece>,
    pub(super) sites: HashMap<Subprogram, Rc<Sites>>,
    /// The sites of the piece that was last asked about, and the addresses that are that piece's.
    pub(super) recent_sites: Option<(Range<u64>, Rc<Sites>)>,
    scopes: Scopes<'a>,
    /// Sorted: the code addresses that data holds, and those that code computes.
    pub(super) pointers: OnceCell<[Vec<u64>; 2]>,
    damage: Option<Error>,
}

fn has_probes(elf: &Elf<'_>) -> bool {
    elf.has_section(probes::TREES) && elf.has_section(probes::DESCRIPTORS)
}

impl<'a> Binary<'a> {
    /// Parses `image` and lets `look_up` use it. Fails if any look-up ran into damage.
    pub fn read<T>(image: &'a Image, look_up: impl FnOnce(&mut Self) -> T) -> Result<T, Error> {
        let mut binary = Self::parse(image)?;
        let found = look_up(&mut binary);
        binary.check()?;
        Ok(found)
    }

    /// Reads the headers and the symbol table.
    pub fn parse(image: &'a Image) -> Result<Self, Error> {
        let elf = Elf::parse(image.bytes(), image)?;
        let debug = debug_file::open(&elf, image)?;
        let segments = elf.segments();
        let sections = elf.code_sections()?;
        if sections.is_empty() || !segments.iter().any(|segment| segment.executable) {
            return Err(ErrorKind::NoCode.into());
        }
        let has_symbols = elf.has_section(".symtab");
        let symbols = Symbols::read(
            debug.as_ref().filter(|_| !has_symbols).unwrap_or(&elf),
            &sections,
        );
        Ok(Self {
            image,
            code: Code::new(elf.architecture, &sections, &symbols),
            use_probes: has_probes(&elf) || debug.as_ref().is_some_and(has_probes),
            elf,
            debug,
            segments,
            symbols,
            dwarf: None,
            probes: None,
            functions: Vec::new(),
            by_name: HashMap::default(),
            pieces: BTreeMap::new(),
            sites: HashMap::default(),
            recent_sites: None,
            scopes: Scopes::default(),
            pointers: OnceCell::new(),
            damage: None,
        })
    }

    /// Fails with the first damage that a look-up ran into since the last check.
    pub fn check(&mut self) -> Result<(), Error> {
        self.damage.take().map_or(Ok(()), Err)
    }

    pub(super) fn attempt<T>(
        &mut self,
        look_up: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Option<T> {
        if self.damage.is_some() {
            return None;
        }
        look_up(self)
            .map_err(|error| self.damage = Some(error))
            .ok()
    }

    /// The instruction set.
    pub fn architecture(&self) -> Architecture {
        self.elf.architecture
    }

    /// The GNU build id, if the linker wrote one.
    pub fn build_id(&self) -> Option<&'a [u8]> {
        self.elf.build_id()
    }

    /// The loadable segments, in the file's order. At least one is executable.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The addresses between which all code lies; empty if the binary has no symbols.
    pub fn code_span(&self) -> Range<u64> {
        self.code.span()
    }

    /// Whether the binary was built with LLVM's flow-sensitive discriminators.
    pub fn is_flow_sensitive(&self) -> bool {
        self.symbols.flow_sensitive
    }

    /// Whether the binary has pseudo-probe sections, ignored or not.
    pub fn has_probes(&self) -> bool {
        has_probes(&self.elf) || self.debug.as_ref().is_some_and(has_probes)
    }

    /// Whether look-ups see pseudo-probes.
    pub fn uses_probes(&self) -> bool {
        self.use_probes
    }

    /// Treats the binary as one without pseudo-probes. Call this before any look-up.
    pub fn ignore_probes(&mut self) {
        self.use_probes = false;
    }

    /// Whether it or its debug file has sections of debug info. This reads none of them.
    pub fn has_debug_sections(&self) -> bool {
        self.debug
            .as_ref()
            .unwrap_or(&self.elf)
            .has_debug_sections()
    }

    /// Whether debug info describes any code.
    pub fn has_debug_info(&mut self) -> bool {
        self.attempt(|this| Ok(!this.dwarf()?.is_empty()))
            .unwrap_or(false)
    }

    /// The file, unless it came from memory.
    pub fn path(&self) -> Option<&'a Path> {
        self.image.path.as_deref()
    }

    /// The separate file that the debug info comes from, if any.
    pub fn debug_file(&self) -> Option<&'a Path> {
        self.image.debug_file.get().map(PathBuf::as_path)
    }

    /// The compiler of the code at `address`, according to the debug info.
    pub fn producer(&mut self, address: u64) -> Option<Producer> {
        self.function_at(address)?;
        let subprogram = self.piece(address)?.subprogram?;
        self.attempt(|this| this.dwarf()?.producer(subprogram))
    }

    /// The `.dwo` files that look-ups needed and did not find.
    pub fn missing_split_files(&self) -> &[PathBuf] {
        self.dwarf.as_ref().map_or(&[], Dwarf::missing_split_files)
    }

    /// The symbols in code, by address.
    pub fn symbols(&self) -> &[crate::Symbol<'a>] {
        &self.symbols.all
    }

    /// The function symbol whose code holds `address`. This needs no debug info.
    pub fn symbol_at(&self, address: u64) -> Option<crate::Symbol<'a>> {
        let before = self
            .symbols
            .all
            .partition_point(|symbol| symbol.address <= address);
        let mut nearest_first = self.symbols.all[..before].iter().rev();
        let function = nearest_first.find(|symbol| symbol.size > 0)?;
        (address - function.address < function.size).then_some(*function)
    }

    /// The names of the source functions that have a symbol.
    pub fn symbol_names(&self) -> impl Iterator<Item = &'a [u8]> {
        self.symbols
            .all
            .iter()
            .filter(|symbol| symbol.size > 0)
            .map(|symbol| source_name(symbol.name))
    }

    /// The canonical names of all functions in the debug info, inlined or not. This reads all of it.
    pub fn source_names(&mut self) -> Vec<&'a [u8]> {
        let names = self
            .attempt(|this| this.dwarf()?.all_names())
            .unwrap_or_default();
        names.into_iter().map(canonical_name).collect()
    }

    /// The instructions that start in `range`.
    pub fn instructions(&self, range: Range<u64>) -> impl Iterator<Item = Instruction> {
        self.code.within(range)
    }

    /// The instruction that starts at `address`.
    pub fn instruction(&self, address: u64) -> Option<Instruction> {
        self.code.at(address)
    }

    /// The last instruction that starts before `address`.
    pub fn instruction_before(&self, address: u64) -> Option<Instruction> {
        self.code.before(address)
    }

    /// A function that a look-up returned.
    pub fn function(&self, id: FunctionId) -> &Function<'a> {
        &self.functions[id.0 as usize]
    }

    /// A scope that a look-up returned.
    pub fn scope(&self, id: ScopeId) -> &Scope<'a> {
        self.scopes.get(id)
    }

    /// Where the instruction at `address` comes from, according to the debug info.
    pub fn site(&mut self, address: u64) -> Option<Site> {
        if let Some((addresses, sites)) = &self.recent_sites
            && addresses.contains(&address)
        {
            return sites.at(address);
        }
        self.function_at(address)?;
        let (&start, piece) = self.pieces.range(..=address).next_back()?;
        let next = self.pieces.range(start + 1..piece.end).next();
        let end = next.map_or(piece.end, |(&next_start, _)| next_start);
        let subprogram = piece.subprogram?;
        if !self.sites.contains_key(&subprogram) {
            let sites = self.attempt(|this| match &mut this.dwarf {
                Some(dwarf) => dwarf.sites(subprogram, &mut this.scopes).map(Some),
                None => Ok(None),
            })??;
            self.sites.insert(subprogram, Rc::new(sites));
        }
        let sites = &self.sites[&subprogram];
        self.recent_sites = Some((start..end, sites.clone()));
        sites.at(address)
    }

    /// The probes in `range`, which must lie within one function, by address.
    pub fn probes(&mut self, range: Range<u64>) -> impl Iterator<Item = Probe> {
        let function = self.function_at(range.start).filter(|_| !range.is_empty());
        let decoded = function.is_some_and(|id| !self.probe_scopes(id).is_empty());
        self.probes
            .iter()
            .filter(move |_| decoded)
            .flat_map(move |all| all.within(range.clone()))
    }

    /// The scopes of a function's probes, callers first.
    pub fn probe_scopes(&mut self, id: FunctionId) -> &[ScopeId] {
        if self.use_probes && self.function(id).probe_scopes.is_none() {
            self.functions[id.0 as usize].probe_scopes =
                self.attempt(|this| this.decode_probes(id));
        }
        self.function(id)
            .probe_scopes
            .as_deref()
            .unwrap_or_default()
    }

    /// The locations of all the probes of one of those scopes.
    pub fn probe_locations(&self, scope: ScopeId) -> &[Location] {
        self.probes
            .as_ref()
            .map_or(&[], |probes| probes.of_scope(scope))
    }

    fn decode_probes(&mut self, id: FunctionId) -> Result<Vec<ScopeId>, Error> {
        let elf = self
            .debug
            .as_ref()
            .filter(|_| !has_probes(&self.elf))
            .unwrap_or(&self.elf);
        let probes = match &mut self.probes {
            Some(probes) => probes,
            empty => empty.insert(Probes::index(elf, self.image, &self.symbols)?),
        };
        let mut scopes = Vec::new();
        for range in &self.functions[id.0 as usize].ranges {
            scopes.extend(probes.decode(range.clone(), &self.symbols, &mut self.scopes)?);
        }
        Ok(scopes)
    }

    pub(super) fn dwarf(&mut self) -> Result<&mut Dwarf<'a>, Error> {
        let elf = self.debug.as_ref().unwrap_or(&self.elf);
        Ok(match &mut self.dwarf {
            Some(dwarf) => dwarf,
            empty => empty.insert(Dwarf::new(elf, self.image, self.code.span().start)?),
        })
    }
}

impl std::fmt::Debug for Binary<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Binary")
            .field("image", self.image)
            .finish_non_exhaustive()
    }
}
