//! How many bytes of code a function takes in a given context, as llvm-profgen's
//! `BinarySizeContextTracker` counts them.

use std::collections::BTreeMap;

use pgokit_binary::{FunctionId, Location, ScopeId};
use pgokit_symbol::guid;

use crate::symbolizer::{Frame, Name, Names, Symbolizer, unpack_probe};
use crate::tree::{NodeId, ROOT, Tree};

#[derive(Default)]
struct Entry {
    bytes: Option<u64>,
    callers: BTreeMap<Frame, usize>,
}

/// A trie that runs from each function outwards through the calls that it was inlined at.
pub(super) struct Sizes(Vec<Entry>);

impl Sizes {
    pub(super) fn measure(symbols: &mut Symbolizer<'_>, functions: &[FunctionId]) -> Self {
        let mut sizes = Self(vec![Entry::default()]);
        let uses_probes = symbols.binary.uses_probes();
        for &function in functions {
            let ranges = symbols.binary.function(function).ranges.clone();
            let instructions = ranges
                .into_iter()
                .flat_map(|r| symbols.binary.instructions(r));
            let mut by_scope = BTreeMap::<ScopeId, u64>::new();
            for instruction in instructions.collect::<Vec<_>>() {
                if let Some(site) = symbols.binary.site(instruction.address) {
                    *by_scope.entry(site.scope).or_default() += u64::from(instruction.size);
                }
            }
            for (scope, bytes) in by_scope {
                let path = symbols.path(scope);
                let callers = path.callers.iter().map(|&frame| {
                    let line = unpack_probe(frame.location.discriminator).0;
                    let by_probe = Frame {
                        location: Location {
                            line,
                            discriminator: 0,
                        },
                        ..frame
                    };
                    if uses_probes { by_probe } else { frame }
                });
                sizes.add(path.name, callers, bytes);
            }
            // An inlinee of which only probes are left costs nothing.
            for scope in symbols.binary.probe_scopes(function).to_vec() {
                if !symbols.binary.probe_locations(scope).is_empty() {
                    let path = symbols.path(scope);
                    sizes.add(path.name, path.callers.iter().copied(), 0);
                }
            }
        }
        sizes
    }

    fn add(&mut self, name: Name, callers: impl DoubleEndedIterator<Item = Frame>, bytes: u64) {
        let mut at = 0;
        for frame in callers
            .chain([Frame {
                name,
                location: Location::default(),
            }])
            .rev()
        {
            let new = self.0.len();
            at = *self.0[at].callers.entry(frame).or_insert(new);
            if at == new {
                self.0.push(Entry::default());
            }
        }
        *self.0[at].bytes.get_or_insert(0) += bytes;
    }

    /// The size of the copy whose inlined calls match the longest end of the node's context,
    /// or else of some other copy.
    pub(super) fn of(&self, tree: &Tree, mut node: NodeId, names: &Names) -> u64 {
        let mut entry = &self.0[0];
        let mut location = Location::default();
        let mut bytes = None;
        let name = tree.nodes[node].name;
        if !entry.callers.contains_key(&Frame { name, location }) {
            return 0;
        }
        while node != ROOT {
            let here = &tree.nodes[node];
            let Some(&next) = entry.callers.get(&Frame {
                name: here.name,
                location,
            }) else {
                break;
            };
            entry = &self.0[next];
            location = here.call;
            node = here.parent;
            bytes = entry.bytes.or(bytes);
        }
        while bytes.is_none() {
            // Any copy would do; this is the one that llvm-profgen meets first.
            let rank = |frame: &Frame| {
                let Location {
                    line,
                    discriminator,
                } = frame.location;
                let place = u64::from(discriminator) << 32 | u64::from(line);
                guid(names.text(frame.name)).wrapping_add(place.wrapping_mul(33))
            };
            let Some((_, &next)) = entry.callers.iter().min_by_key(|(frame, _)| rank(frame)) else {
                break;
            };
            entry = &self.0[next];
            bytes = entry.bytes;
        }
        bytes.unwrap_or(0)
    }
}
