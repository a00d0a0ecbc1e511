//! Finding functions, one at a time.

use std::ops::Range;

use foldhash::HashSet;

use super::function::{Function, FunctionId, Piece};
use super::tables::Binary;
use crate::Error;
use crate::dwarf::Subprogram;
use pgokit_symbol::{canonical_name, is_clone, source_name};

impl<'a> Binary<'a> {
    /// The function whose code holds `address`.
    pub fn function_at(&mut self, address: u64) -> Option<FunctionId> {
        if let Some(piece) = self.piece(address) {
            return Some(piece.function);
        }
        if self.code.span().contains(&address) {
            self.attempt(|this| this.discover(address))?;
        }
        self.piece(address).map(|piece| piece.function)
    }

    /// Decodes the debug info of the functions at `addresses` on all threads, so that later look-ups
    /// find it ready. It changes none of their results.
    pub fn prefetch(&mut self, addresses: impl IntoIterator<Item = u64>) {
        let mut addresses = Vec::from_iter(addresses);
        addresses.sort_unstable();
        let mut names = HashSet::default();
        let mut symbol_end = 0;
        for address in addresses {
            if address >= symbol_end
                && let Some(symbol) = self.symbol_at(address)
            {
                symbol_end = symbol.address.saturating_add(symbol.size);
                names.insert(source_name(symbol.name));
            }
        }
        let relatives = names.iter().flat_map(|name| self.symbols.relatives(name));
        let starts: Vec<u64> = relatives.map(|symbol| symbol.address).collect();
        let needs_lines = !self.use_probes;
        self.attempt(|this| {
            let dwarf = this.dwarf()?;
            let units = starts.iter().filter_map(|&at| dwarf.unit_at(at)).collect();
            dwarf.prefetch_units(&units);
            if needs_lines {
                dwarf.prefetch_lines(&units);
            }
            Ok(())
        });
    }

    /// The function with this canonical name, if it has a symbol.
    pub fn function_named(&mut self, name: &[u8]) -> Option<FunctionId> {
        let addresses: Vec<u64> = self.symbols.relatives(name).map(|s| s.address).collect();
        addresses.into_iter().find_map(|address| {
            self.function_at(address)
                .filter(|&id| self.function(id).name == name)
        })
    }

    /// Every function. This reads all the debug info.
    pub fn all_functions(&mut self) -> Vec<FunctionId> {
        let mut starts = self
            .attempt(|this| this.dwarf()?.all_starts())
            .unwrap_or_default();
        if self.use_probes {
            starts.extend(self.symbols.all.iter().map(|symbol| symbol.address));
        }
        let mut all: Vec<_> = starts
            .into_iter()
            .filter_map(|at| self.function_at(at))
            .collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    pub(super) fn piece(&self, address: u64) -> Option<&Piece> {
        let (_, piece) = self.pieces.range(..=address).next_back()?;
        (address < piece.end).then_some(piece)
    }

    /// g++ gives local functions only their short names, though it looks them up by symbol. This names
    /// all those in the unit of `subprogram` at once, since any may be inlined into any other.
    fn name_local_functions(&mut self, subprogram: Subprogram) -> Result<(), Error> {
        for (address, subprogram) in self.dwarf()?.take_unnamed(subprogram)? {
            if let Some(symbol) = self.symbol_at(address)
                && symbol.name.starts_with(b"_Z")
                && let Some(stem) = symbol.name.split(|&byte| byte == b'.').next()
            {
                self.dwarf()?.add_linkage_name(subprogram, stem)?;
            }
        }
        Ok(())
    }

    /// The name of the code at `address`, with its entry in the debug info or else, in a binary
    /// with probes, its symbol's range.
    fn identify(&mut self, address: u64) -> Result<Option<Found<'a>>, Error> {
        let subprogram = self.dwarf()?.subprogram_at(address)?;
        if let Some(subprogram) = subprogram {
            self.name_local_functions(subprogram)?;
        }
        let dwarf = self.dwarf()?;
        if let Some(subprogram) = subprogram
            && let Some(name) = dwarf.name(subprogram)?
        {
            let ranges = dwarf.ranges(subprogram)?;
            // Probes go by linkage names, which `-gline-tables-only` leaves out of the debug info.
            let symbol = self
                .symbol_at(address)
                .filter(|symbol| self.use_probes && is_mangled(symbol.name) && !is_mangled(name));
            return Ok(Some(Found {
                name: symbol.map_or(name, |symbol| source_name(symbol.name)),
                ranges,
                subprogram: Some(subprogram),
            }));
        }
        let symbols = self.symbols.at_or_before(address).iter();
        let symbol = symbols
            .filter(|_| self.use_probes)
            .find(|s| address - s.address < s.size);
        Ok(symbol.map(|symbol| {
            let range = symbol.address..symbol.address.saturating_add(symbol.size);
            Found {
                name: source_name(symbol.name),
                ranges: Vec::from([range]),
                subprogram: None,
            }
        }))
    }

    /// Adds the function at `address`. The symbol table leads to its other pieces and its
    /// namesakes, which saves reading every unit to find them.
    fn discover(&mut self, address: u64) -> Result<(), Error> {
        let Some(first) = self.identify(address)? else {
            return Ok(());
        };
        let name = first.name;
        let mut all = vec![first];
        let id = *self
            .by_name
            .entry(name)
            .or_insert(FunctionId(self.functions.len() as u32));
        if id.0 as usize == self.functions.len() {
            self.functions.push(Function {
                name: canonical_name(name),
                ranges: Vec::new(),
                entries: Vec::new(),
                lacks_linkage_name: false,
                probe_scopes: None,
            });
            for symbol in self.symbols.relatives(name).collect::<Vec<_>>() {
                all.extend(
                    self.identify(symbol.address)?
                        .filter(|found| found.name == name),
                );
            }
        }
        // A new piece may lie within that one.
        self.recent_sites = None;
        let function = &mut self.functions[id.0 as usize];
        for Found {
            ranges, subprogram, ..
        } in all
        {
            for range in ranges {
                self.pieces.entry(range.start).or_insert_with(|| {
                    function.ranges.push(range.clone());
                    Piece {
                        end: range.end,
                        function: id,
                        subprogram,
                    }
                });
            }
        }
        function.ranges.sort_by_key(|range| range.start);
        function.entries.clear();
        for start in function.ranges.iter().map(|range| range.start) {
            let mut symbols = self
                .symbols
                .at_or_before(start)
                .iter()
                .filter(|s| s.address == start);
            let named = symbols
                .clone()
                .any(|symbol| canonical_name(symbol.name) == name);
            let is_clone = symbols.clone().any(|symbol| is_clone(symbol.name));
            if named || is_clone || function.ranges.len() == 1 {
                function.entries.push(start);
            }
            function.lacks_linkage_name |=
                !named && !is_mangled(name) && symbols.any(|symbol| is_mangled(symbol.name));
        }
        Ok(())
    }
}

fn is_mangled(name: &[u8]) -> bool {
    name.starts_with(b"_Z") || name.starts_with(b"_R")
}

struct Found<'a> {
    name: &'a [u8],
    ranges: Vec<Range<u64>>,
    subprogram: Option<Subprogram>,
}
