//! Where the functions of an ELF file start.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;
use foldhash::HashMap;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Architecture, Object, ObjectSymbol, SymbolKind, elf};

use crate::error::InFile;
use crate::{Error, ErrorKind, Options};

/// The instruction `int3`.
pub(super) const BREAKPOINT: u8 = 0xcc;
/// The loaders of glibc and musl call this empty function when they add or remove a library.
const LOADER_HOOK: &[u8] = b"_dl_debug_state";

/// A place for a breakpoint.
pub(super) struct Site {
    /// As the file has it, before the loader moves it.
    pub(super) address: u64,
    pub(super) size: u64,
    /// The byte that the breakpoint replaces.
    pub(super) original: u8,
    /// In [`Image::names`].
    name: Range<usize>,
    pub(super) is_loader_hook: bool,
    pub(super) ends_startup: bool,
}

/// An executable segment.
struct Segment {
    offsets: Range<u64>,
    address: u64,
}

/// A program or library.
pub(super) struct Image {
    /// Counts up from 0.
    pub(super) id: usize,
    pub(super) path: PathBuf,
    /// If not, the only site is the loader's hook.
    pub(super) is_traced: bool,
    /// By address.
    pub(super) sites: Vec<Site>,
    names: Vec<u8>,
    segments: Vec<Segment>,
}

impl Image {
    pub(super) fn name(&self, site: &Site) -> &[u8] {
        &self.names[site.name.clone()]
    }

    /// What is added to the file's addresses, if its `offsets` are mapped as code from `start` on.
    pub(super) fn bias(&self, start: u64, offsets: &Range<u64>) -> Option<u64> {
        let overlap = |segment: &&Segment| {
            let end = segment.offsets.end.min(offsets.end);
            end.saturating_sub(segment.offsets.start.max(offsets.start))
        };
        let segment = self.segments.iter().max_by_key(overlap)?;
        let file_start = start.wrapping_sub(offsets.start);
        let segment_start = file_start.wrapping_add(segment.offsets.start);
        (overlap(&segment) > 0).then(|| segment_start.wrapping_sub(segment.address))
    }

    /// Adds a site for each function in `symbols`. `code` is the file that runs.
    fn add_sites(&mut self, code: &[u8], symbols: &ElfFile64<'_>, until: Option<&str>) {
        for symbol in symbols.symbols().chain(symbols.dynamic_symbols()) {
            if symbol.kind() != SymbolKind::Text || symbol.section_index().is_none() {
                continue;
            }
            let name = symbol.name_bytes().unwrap_or_default();
            let is_loader_hook = name == LOADER_HOOK;
            let is_wanted = is_loader_hook || self.is_traced && code_layout::Traces::can_hold(name);
            // A function that starts with `int3` must get its own signal.
            if is_wanted
                && let Some(original) = self.byte_at(code, symbol.address())
                && original != BREAKPOINT
            {
                self.sites.push(Site {
                    address: symbol.address(),
                    size: symbol.size(),
                    original,
                    name: self.names.len()..self.names.len() + name.len(),
                    is_loader_hook,
                    ends_startup: until.is_some_and(|wanted| is_named(name, wanted)),
                });
                self.names.extend_from_slice(name);
            }
        }
        // Of several names for one address, the first in the table stands for all.
        self.sites.sort_by_key(|site| site.address);
        self.sites.dedup_by(|alias, kept| {
            let is_alias = alias.address == kept.address;
            kept.is_loader_hook |= is_alias && alias.is_loader_hook;
            kept.ends_startup |= is_alias && alias.ends_startup;
            is_alias
        });
    }

    fn byte_at(&self, code: &[u8], address: u64) -> Option<u8> {
        self.segments.iter().find_map(|segment| {
            let offset = segment
                .offsets
                .start
                .checked_add(address.checked_sub(segment.address)?)?;
            let byte = code.get(offset as usize)?;
            segment.offsets.contains(&offset).then_some(*byte)
        })
    }
}

/// Whether `wanted` is `symbol`, or what it demangles to, with or without parameters.
fn is_named(symbol: &[u8], wanted: &str) -> bool {
    let path = wanted.split('(').next().unwrap_or(wanted);
    // Demangling every name of a large program would take longer than tracing it.
    let last_word = path.rsplit("::").next().unwrap_or(path);
    if !symbol.contains_str(last_word) {
        return false;
    }
    let demangled = pgokit_symbol::demangle(symbol);
    let rest = demangled.strip_prefix(wanted);
    symbol == wanted.as_bytes()
        || rest
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('(') && !rest.contains(")::"))
}

fn parse(bytes: &[u8]) -> Option<ElfFile64<'_>> {
    let file = ElfFile64::parse(bytes).ok()?;
    (file.architecture() == Architecture::X86_64).then_some(file)
}

fn has_symbols(file: &ElfFile64<'_>) -> bool {
    file.symbol_table().is_some()
}

fn build_id<'d>(file: &ElfFile64<'d>) -> Option<&'d [u8]> {
    file.build_id().ok().flatten()
}

/// One version of one file: its device, its inode, and when that last changed.
type FileKey = (u64, u64, i64, i64);

/// The files that the command has run, each read once.
pub(super) struct Images<'o> {
    until: Option<&'o str>,
    /// The files that the options name, if any.
    chosen: Vec<(&'o Path, pgokit_fs::Contents)>,
    known: HashMap<FileKey, Option<Rc<Image>>>,
    /// The programs that have no symbols.
    pub(super) stripped: BTreeSet<PathBuf>,
}

impl<'o> Images<'o> {
    pub(super) fn new(options: &'o Options) -> Result<Self, Error> {
        let mut chosen = Vec::new();
        for path in &options.binaries {
            let bytes = pgokit_fs::read(path).in_file(path)?;
            if !parse(&bytes).is_some_and(|file| has_symbols(&file)) {
                return Err(ErrorKind::NoSymbols).in_file(path);
            }
            chosen.push((path.as_path(), bytes));
        }
        Ok(Self {
            until: options.until.as_deref(),
            chosen,
            known: HashMap::default(),
            stripped: BTreeSet::new(),
        })
    }

    /// The file that a process has mapped, if it is still at `path` and is one that we can trace.
    pub(super) fn get(&mut self, path: &Path, inode: u64) -> Option<Rc<Image>> {
        let file = fs::metadata(path).ok()?;
        // An overlay file system keeps the number of the layer in the upper bits.
        if !file.is_file() || file.ino() as u32 != inode as u32 {
            return None;
        }
        let key = (file.dev(), file.ino(), file.ctime(), file.ctime_nsec());
        if !self.known.contains_key(&key) {
            let image = self.read(path).map(Rc::new);
            self.known.insert(key, image);
        }
        self.known[&key].clone()
    }

    fn read(&mut self, path: &Path) -> Option<Image> {
        // SAFETY: the traced program has mapped the same file, and relies on it as much as we do.
        #[allow(unsafe_code)]
        let code = unsafe { pgokit_fs::map(path) }.ok()?;
        let file = parse(&code)?;
        let mut segments = Vec::new();
        let mut is_program = file.kind() == object::ObjectKind::Executable;
        for header in file.elf_program_headers() {
            let endian = file.endian();
            is_program |= header.p_type(endian) == elf::PT_INTERP;
            if header.p_type(endian) == elf::PT_LOAD && header.p_flags(endian).contains(elf::PF_X) {
                let (offset, size) = header.file_range(endian);
                segments.push(Segment {
                    offsets: offset..offset.checked_add(size)?,
                    address: header.p_vaddr(endian),
                });
            }
        }
        // The C library can be run too.
        let is_library = path.file_name()?.as_encoded_bytes().contains_str(".so");
        if is_program && !is_library && !has_symbols(&file) {
            self.stripped.insert(path.to_owned());
        }
        let chosen = self.chosen.iter().find_map(|(chosen_path, bytes)| {
            let chosen = parse(bytes)?;
            let is_copy = build_id(&file).is_some() && build_id(&file) == build_id(&chosen);
            (is_copy || pgokit_fs::is_same_file(path, chosen_path)).then_some(chosen)
        });
        let mut image = Image {
            id: self.known.len(),
            path: path.to_owned(),
            is_traced: chosen.is_some() || self.chosen.is_empty() && has_symbols(&file),
            sites: Vec::new(),
            names: Vec::new(),
            segments,
        };
        image.add_sites(&code, chosen.as_ref().unwrap_or(&file), self.until);
        Some(image)
    }
}
