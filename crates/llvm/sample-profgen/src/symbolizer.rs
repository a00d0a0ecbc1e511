//! The binary, seen as the names and locations of a profile.

use std::rc::Rc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pgokit_binary::{Binary, Compiler, FunctionId, Location, Probe, ScopeId, Site};

use crate::{Discriminators, Options};

/// An interned function name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Name(u32);

#[derive(Default)]
pub(crate) struct Names(IndexSet<Box<[u8]>, RandomState>);

impl Names {
    pub(crate) fn intern(&mut self, text: &[u8]) -> Name {
        let index = self
            .0
            .get_index_of(text)
            .unwrap_or_else(|| self.0.insert_full(text.into()).0);
        Name(index as u32)
    }

    pub(crate) fn text(&self, name: Name) -> &[u8] {
        &self.0[name.0 as usize]
    }
}

/// A place in a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Frame {
    pub(crate) name: Name,
    pub(crate) location: Location,
}

/// How a scope came to be where it is.
#[derive(Clone)]
pub(crate) struct Path {
    pub(crate) name: Name,
    /// The inlined calls, outermost first, with their discriminators still packed.
    pub(crate) callers: Rc<[Frame]>,
}

pub(crate) struct Symbolizer<'a> {
    pub(crate) binary: Binary<'a>,
    pub(crate) names: Names,
    discriminators: Discriminators,
    has_probes: bool,
    paths: HashMap<ScopeId, Path>,
    sites: HashMap<u64, Option<Site>>,
    call_probes: HashMap<u64, Option<Probe>>,
    callees: HashMap<FunctionId, Name>,
}

/// The first of the prefix-coded fields in one of LLVM's discriminators.
fn field(bits: u32) -> u32 {
    match (bits & 1, bits & 64) {
        (0, 0) => bits >> 1 & 31,
        (0, _) => (bits >> 1 & 31) | (bits >> 2 & 0xfe0),
        _ => 0,
    }
}

/// The base discriminator and the duplication factor, as LLVM's `DILocation::decodeDiscriminator`
/// gives them.
fn unpack(bits: u32) -> (u32, u32) {
    let width = if bits & 1 != 0 {
        1
    } else {
        7 << (bits >> 6 & 1)
    };
    (field(bits), field(bits >> width).max(1))
}

/// On calls in a binary with probes, a discriminator holds the index of the call's probe, and
/// sometimes a small base discriminator. Agrees with LLVM's `PseudoProbeDwarfDiscriminator`.
pub(crate) fn unpack_probe(bits: u32) -> (u32, u32) {
    if bits >> 28 & 1 != 0 {
        (bits >> 3 & 0x1fff, bits >> 16 & 7)
    } else {
        (bits >> 3 & 0xffff, 0)
    }
}

impl<'a> Symbolizer<'a> {
    pub(crate) fn new(binary: Binary<'a>, options: &Options) -> Self {
        Self {
            has_probes: binary.has_probes(),
            binary,
            names: Names::default(),
            discriminators: options.discriminators,
            paths: HashMap::default(),
            sites: HashMap::default(),
            call_probes: HashMap::default(),
            callees: HashMap::default(),
        }
    }

    pub(crate) fn site(&mut self, address: u64) -> Option<Site> {
        *self
            .sites
            .entry(address)
            .or_insert_with(|| self.binary.site(address))
    }

    /// The scope of the out-of-line function that holds `address`.
    pub(crate) fn outermost_scope(&mut self, address: u64) -> Option<ScopeId> {
        let mut scope = self.site(address)?.scope;
        while let Some(caller) = self.binary.scope(scope).caller {
            scope = caller.scope;
        }
        Some(scope)
    }

    /// Whether a site belongs to no line, as code that was merged from several lines does.
    pub(crate) fn is_lineless(&self, site: Site) -> bool {
        self.binary.scope(site.scope).is_lineless(site.location)
    }

    /// The location under which a compiler looks a site up, and how many source iterations one
    /// execution of it stands for.
    pub(crate) fn base(&self, site: Site) -> (Location, u64) {
        let bits = site.location.discriminator;
        let is_plain = self.binary.scope(site.scope).compiler == Compiler::Gcc
            && self.discriminators == Discriminators::ByCompiler;
        let (discriminator, factor) = if is_plain || self.binary.is_flow_sensitive() {
            (bits, 1)
        } else if self.has_probes && bits & 7 == 7 {
            (unpack_probe(bits).1, 1)
        } else {
            unpack(bits)
        };
        (
            Location {
                discriminator,
                ..site.location
            },
            factor.into(),
        )
    }

    /// A frame of `scope`'s path with its base discriminator.
    pub(crate) fn base_frame(&self, frame: Frame, scope: ScopeId) -> Frame {
        Frame {
            location: self
                .base(Site {
                    scope,
                    location: frame.location,
                })
                .0,
            ..frame
        }
    }

    pub(crate) fn path(&mut self, id: ScopeId) -> Path {
        let Self {
            binary,
            names,
            paths,
            ..
        } = self;
        let path = paths.entry(id).or_insert_with(|| {
            let caller = |site: &Site| binary.scope(site.scope).caller;
            let mut callers: Vec<Frame> = std::iter::successors(binary.scope(id).caller, caller)
                .map(|site| Frame {
                    name: names.intern(binary.scope(site.scope).name),
                    location: site.location,
                })
                .collect();
            callers.reverse();
            Path {
                name: names.intern(binary.scope(id).name),
                callers: callers.into(),
            }
        });
        path.clone()
    }

    /// The name of the function that is entered at `address`.
    pub(crate) fn callee(&mut self, address: u64) -> Option<Name> {
        let id = self.binary.function_at(address)?;
        let function = self.binary.function(id);
        if !function.entries.contains(&address) {
            return None;
        }
        let name = self.callees.entry(id);
        Some(*name.or_insert_with(|| self.names.intern(function.name)))
    }

    pub(crate) fn call_probe(&mut self, address: u64) -> Option<Probe> {
        *self.call_probes.entry(address).or_insert_with(|| {
            let mut probes = self.binary.probes(address..address.saturating_add(1));
            probes.find(|probe| probe.is_call)
        })
    }

    /// The probes from `start` to `end`, which may lie in different functions.
    pub(crate) fn probes(&mut self, start: u64, end: u64) -> Vec<Probe> {
        let function = self
            .binary
            .function_at(start)
            .map(|id| self.binary.function(id));
        if function.is_some_and(|f| f.ranges.iter().any(|r| r.start <= start && end <= r.end)) {
            return self.binary.probes(start..end).collect();
        }
        let addresses: Vec<u64> = self
            .binary
            .instructions(start..end)
            .map(|i| i.address)
            .collect();
        let mut found = Vec::new();
        for address in addresses {
            found.extend(self.binary.probes(address..address + 1));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn packed_discriminators() {
        assert_eq!(super::unpack(0), (0, 1));
        assert_eq!(super::unpack(6), (3, 1));
        assert_eq!(super::unpack(1 | 8 << 1), (0, 4));
        assert_eq!(super::unpack(2 | 8 << 7), (1, 4));
        assert_eq!(super::unpack(0xc2 | 4 << 14), (33, 2));
    }
}
