//! The symbols that lie in code.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::elf::Elf;
use pgokit_symbol::{guid, source_name};

/// An entry of the symbol table that lies in code.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Symbol<'a> {
    /// Its link-time address.
    pub address: u64,
    /// Zero unless it is a function.
    pub size: u64,
    /// Its name, with any suffix that the compiler added.
    pub name: &'a [u8],
    /// Whether its binding is local.
    pub is_local: bool,
}

pub(crate) struct Symbols<'a> {
    /// By address.
    pub(crate) all: Vec<Symbol<'a>>,
    pub(crate) flow_sensitive: bool,
    /// Indexes of functions, ordered by a hash of their [`source_name`].
    by_origin: OnceCell<Vec<(u64, u32)>>,
    by_guid: OnceCell<HashMap<u64, u32>>,
}

fn origin_hash(name: &[u8]) -> u64 {
    std::hash::BuildHasher::hash_one(&foldhash::fast::FixedState::default(), source_name(name))
}

impl<'a> Symbols<'a> {
    /// Reads the symbols of `elf` that lie in the `(address, bytes)` of code.
    pub(crate) fn read(elf: &Elf<'a>, code: &[(u64, &[u8])]) -> Self {
        let mut flow_sensitive = false;
        let mut all = Vec::new();
        let starts: HashSet<u64> = code.iter().map(|section| section.0).collect();
        let sections: HashSet<usize> = (elf.file.sections())
            .filter(|section| starts.contains(&section.address()))
            .map(|section| section.index().0)
            .collect();
        for symbol in elf.file.symbols() {
            let Some(section) = symbol.section_index() else {
                continue;
            };
            let name = symbol.name_bytes().unwrap_or_default();
            if sections.contains(&section.0) {
                let size = if symbol.kind() == SymbolKind::Text {
                    symbol.size()
                } else {
                    0
                };
                all.push(Symbol {
                    address: symbol.address(),
                    size,
                    name,
                    is_local: symbol.is_local(),
                });
            } else {
                flow_sensitive |= name == b"__llvm_fs_discriminator__";
            }
        }
        all.sort_by_key(|symbol| symbol.address);
        Self {
            all,
            flow_sensitive,
            by_origin: OnceCell::new(),
            by_guid: OnceCell::new(),
        }
    }

    /// The symbols at the last address, up to `address`, that has any.
    pub(crate) fn at_or_before(&self, address: u64) -> &[Symbol<'a>] {
        let before = &self.all[..self.all.partition_point(|symbol| symbol.address <= address)];
        let last = before.last().map_or(0, |symbol| symbol.address);
        &before[before.partition_point(|symbol| symbol.address < last)..]
    }

    /// The functions that are pieces, clones or namesakes of `name`.
    pub(crate) fn relatives(&self, name: &[u8]) -> impl Iterator<Item = Symbol<'a>> {
        let index = self.by_origin.get_or_init(|| {
            let functions = self
                .all
                .iter()
                .zip(0..)
                .filter(|(symbol, _)| symbol.size > 0);
            let mut index: Vec<_> = functions.map(|(s, i)| (origin_hash(s.name), i)).collect();
            index.sort_unstable();
            index
        });
        let hash = origin_hash(name);
        let run = index[index.partition_point(|entry| entry.0 < hash)..].iter();
        run.take_while(move |entry| entry.0 == hash)
            .map(|entry| self.all[entry.1 as usize])
            .filter(move |symbol| source_name(symbol.name) == source_name(name))
    }

    pub(crate) fn with_guid(&self, wanted: u64) -> Option<Symbol<'a>> {
        let index = self.by_guid.get_or_init(|| {
            self.all
                .iter()
                .zip(0..)
                .map(|(symbol, i)| (guid(symbol.name), i))
                .collect()
        });
        index.get(&wanted).map(|&i| self.all[i as usize])
    }
}
