//! Pseudo-probes: markers that LLVM puts on blocks and calls, so that counts survive
//! optimisation without relying on line numbers.
//!
//! `.pseudo_probe_desc` names the functions. `.pseudo_probe` is a series of trees, one for each
//! piece of an out-of-line function, whose inner nodes are the functions inlined into it.
//! The encoding is that of LLVM's `MCPseudoProbeDecoder`.
//! Neither has an index, so both are skimmed once, and a tree is decoded when it is needed.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use gimli::{EndianSlice, LittleEndian, Reader as _};

use crate::elf::Elf;
use crate::scope::Scopes;
use crate::symbols::Symbols;
use crate::{Error, ErrorKind, Image, Location, ScopeId, Site};
use pgokit_symbol::canonical_name;

pub(crate) const TREES: &str = ".pseudo_probe";
pub(crate) const DESCRIPTORS: &str = ".pseudo_probe_desc";

const KIND: u8 = 0x0f;
const SENTINEL: u8 = 0x20;
const HAS_DISCRIMINATOR: u8 = 0x40;
const RELATIVE: u8 = 0x80;

type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// A marker on a block or a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Probe {
    /// The instruction that it sits on.
    pub address: u64,
    /// Its scope, and its index as the location's line. Index 1 is the scope's entry.
    pub site: Site,
    /// Whether it marks a call, and not a block.
    pub is_call: bool,
}

/// One step of a walk through a tree.
enum Step {
    /// A node opens; `depth` 0 is the root, whose `call` is 0.
    Node { depth: usize, call: u32, guid: u64 },
    /// The addresses that follow count from this one.
    Anchor(u64),
    Probe {
        address: u64,
        location: Location,
        is_call: bool,
    },
}

/// What the addresses of the next probes count from.
#[derive(Clone, Copy, Default)]
struct Base {
    /// That of the probe before.
    address: u64,
    /// Whether it carries over from one tree to the next. It does up to LLVM 15, which is told by a
    /// probe with an absolute address; later versions count from the start of each function.
    carries_over: bool,
}

pub(crate) struct Probes<'a> {
    image: &'a Image,
    section: &'a [u8],
    descriptors: HashMap<u64, (&'a [u8], u64)>,
    /// The address and section offset of each tree that is not decoded yet.
    pending: BTreeMap<(u64, usize), Base>,
    by_address: BTreeMap<u64, Vec<Probe>>,
    by_scope: HashMap<ScopeId, Vec<Location>>,
}

impl<'a> Probes<'a> {
    pub(crate) fn index(
        elf: &Elf<'a>,
        image: &'a Image,
        symbols: &Symbols<'a>,
    ) -> Result<Self, Error> {
        let section = elf.section(TREES)?;
        let mut pending = BTreeMap::new();
        let mut rest = Reader::new(section, LittleEndian);
        let mut base = Base::default();
        while !rest.is_empty() {
            let offset = section.len() - rest.len();
            let previous = base;
            let mut anchor = None;
            let mut settled = false;
            let walked = walk(&mut rest, &mut base, symbols, |step| {
                match step {
                    Step::Anchor(address) if !settled => anchor = Some(address),
                    Step::Probe { .. } => settled = true,
                    _ => {}
                }
                Ok(())
            });
            let offset_of_rest = section.len() - rest.len();
            walked.map_err(|_| ErrorKind::Probes {
                section: TREES,
                offset: offset_of_rest,
            })?;
            // A tree without an anchor belongs to code that the linker discarded.
            pending.extend(anchor.map(|anchor| ((anchor, offset), previous)));
        }
        Ok(Self {
            image,
            section,
            descriptors: descriptors(elf.section(DESCRIPTORS)?)?,
            pending,
            by_address: BTreeMap::new(),
            by_scope: HashMap::default(),
        })
    }

    /// Decodes the trees of the code in `range`, unless that is done, and returns their scopes.
    pub(crate) fn decode(
        &mut self,
        range: Range<u64>,
        symbols: &Symbols<'a>,
        scopes: &mut Scopes<'a>,
    ) -> Result<Vec<ScopeId>, Error> {
        let keys = (range.start, 0)..(range.end, 0);
        let trees: Vec<_> = self.pending.extract_if(keys, |_, _| true).collect();
        let mut added = Vec::new();
        for ((_, offset), mut base) in trees {
            let mut path: Vec<ScopeId> = Vec::new();
            let mut rest = Reader::new(&self.section[offset..], LittleEndian);
            let walked = walk(&mut rest, &mut base, symbols, |step| {
                match step {
                    Step::Node { depth, call, guid } => {
                        path.truncate(depth);
                        let location = Location {
                            line: call,
                            discriminator: 0,
                        };
                        let caller = path.last().map(|&scope| Site { scope, location });
                        let (name, checksum) = self.describe(guid, symbols);
                        let (id, scope) = scopes.add(name, caller)?;
                        scope.checksum = checksum;
                        path.push(id);
                        added.push(id);
                    }
                    Step::Probe {
                        address,
                        location,
                        is_call,
                    } => {
                        let scope = path[path.len() - 1];
                        let probe = Probe {
                            address,
                            site: Site { scope, location },
                            is_call,
                        };
                        self.by_address.entry(address).or_default().push(probe);
                        self.by_scope.entry(scope).or_default().push(location);
                    }
                    Step::Anchor(_) => {}
                }
                Ok(())
            });
            walked.map_err(|stop| {
                stop.0.unwrap_or(
                    ErrorKind::Probes {
                        section: TREES,
                        offset,
                    }
                    .into(),
                )
            })?;
        }
        Ok(added)
    }

    fn describe(&self, guid: u64, symbols: &Symbols<'a>) -> (&'a [u8], Option<u64>) {
        match (self.descriptors.get(&guid), symbols.with_guid(guid)) {
            (Some(&(name, checksum)), _) => (name, Some(checksum)),
            (None, Some(symbol)) => (canonical_name(symbol.name), None),
            (None, None) => (self.image.keep(guid.to_string().into_bytes()), None),
        }
    }

    pub(crate) fn within(&self, range: Range<u64>) -> impl Iterator<Item = Probe> {
        self.by_address
            .range(range)
            .flat_map(|(_, probes)| probes)
            .copied()
    }

    pub(crate) fn of_scope(&self, scope: ScopeId) -> &[Location] {
        self.by_scope.get(&scope).map_or(&[], Vec::as_slice)
    }
}

fn descriptors(section: &[u8]) -> Result<HashMap<u64, (&[u8], u64)>, Error> {
    let mut found = HashMap::default();
    let mut rest = Reader::new(section, LittleEndian);
    while !rest.is_empty() {
        let offset = section.len() - rest.len();
        let mut read = || -> gimli::Result<_> {
            let guid = rest.read_u64()?;
            let checksum = rest.read_u64()?;
            let length = rest.read_uleb128()?;
            Ok((guid, (rest.split(length as usize)?.slice(), checksum)))
        };
        let (guid, descriptor) = read().map_err(|_| ErrorKind::Probes {
            section: DESCRIPTORS,
            offset,
        })?;
        found.entry(guid).or_insert(descriptor);
    }
    Ok(found)
}

/// Why a walk ended early: the visitor's error, or none if the bytes are at fault.
struct Stop(Option<Error>);

impl From<gimli::Error> for Stop {
    fn from(_: gimli::Error) -> Self {
        Self(None)
    }
}

/// Walks one tree, and moves `base` past it.
fn walk(
    input: &mut Reader<'_>,
    base: &mut Base,
    symbols: &Symbols<'_>,
    mut visit: impl FnMut(Step) -> Result<(), Error>,
) -> Result<(), Stop> {
    let mut visit = |step| visit(step).map_err(|error| Stop(Some(error)));
    let mut children_left: Vec<u64> = Vec::new();
    loop {
        let depth = children_left.len();
        let call = if depth == 0 {
            0
        } else {
            input.read_uleb128_u32()?
        };
        let guid = input.read_u64()?;
        let probes = input.read_uleb128()?;
        let children = input.read_uleb128()?;
        visit(Step::Node { depth, call, guid })?;
        if depth == 0
            && let Some(symbol) = symbols.with_guid(guid)
        {
            if !base.carries_over {
                base.address = symbol.address;
            }
            visit(Step::Anchor(symbol.address))?;
        }
        for _ in 0..probes {
            let line = input.read_uleb128_u32()?;
            let flags = input.read_u8()?;
            if flags & RELATIVE != 0 {
                base.address = base.address.wrapping_add_signed(input.read_sleb128()?);
            } else {
                base.address = input.read_u64()?;
                base.carries_over = flags & SENTINEL == 0;
                if flags & SENTINEL != 0 {
                    base.address = symbols
                        .with_guid(base.address)
                        .map_or(0, |symbol| symbol.address);
                }
                visit(Step::Anchor(base.address))?;
            }
            let discriminator = if flags & HAS_DISCRIMINATOR != 0 {
                input.read_uleb128_u32()?
            } else {
                0
            };
            if flags & SENTINEL == 0 {
                let location = Location {
                    line,
                    discriminator,
                };
                visit(Step::Probe {
                    address: base.address,
                    location,
                    is_call: flags & KIND != 0,
                })?;
            }
        }
        children_left.push(children);
        while children_left.pop_if(|left| *left == 0).is_some() {}
        match children_left.last_mut() {
            Some(left) => *left -= 1,
            None => return Ok(()),
        }
    }
}
