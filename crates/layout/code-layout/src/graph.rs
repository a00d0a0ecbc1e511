//! Matches the names of a profile with the functions of a program.

use std::borrow::Cow;

use bstr::ByteSlice;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use smallvec::{SmallVec, smallvec};

use crate::{Calls, Symbols, dotnet};

/// Of more statics of one name than this, only the first are told apart by their object file.
const MAX_NAMESAKES: usize = 32;

type Matches = SmallVec<[u32; 2]>;

/// The calls from one function to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// An index into [`Symbols::list`].
    pub caller: usize,
    /// An index into [`Symbols::list`].
    pub callee: usize,
    /// How many calls.
    pub count: u64,
}

/// A number of distinct pairs of caller and callee, and of their calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Distinct pairs.
    pub pairs: usize,
    /// The sum of their counts.
    pub calls: u64,
}

impl Tally {
    pub(crate) fn of(edges: &[Edge]) -> Self {
        Self {
            pairs: edges.len(),
            calls: edges.iter().map(|edge| edge.count).sum(),
        }
    }

    /// These calls as a percentage of `total`'s, computed as crossgen2 does.
    pub fn percent_of(self, total: Tally) -> f64 {
        self.calls as f64 * (100.0 / total.calls.max(1) as f64)
    }
}

/// The calls of a profile between the functions of a program.
#[derive(Debug, Clone)]
pub struct CallGraph<'s> {
    symbols: &'s Symbols,
    edges: Vec<Edge>,
    unresolved: Tally,
    unknown: Vec<(Box<[u8]>, u64)>,
}

/// `name` without each `marker` that digits follow.
fn without<'n>(name: Cow<'n, [u8]>, marker: &str) -> Cow<'n, [u8]> {
    if !name.contains(&b'.') || !name.contains_str(marker) {
        return name;
    }
    let mut pieces = name.split_str(marker);
    let mut result = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let digits = piece
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        result.extend_from_slice(if digits == 0 { marker.as_bytes() } else { b"" });
        result.extend_from_slice(&piece[digits..]);
    }
    result.into()
}

/// The spelling by which names are compared, from strict (0) to loose (2).
fn spelling(name: &[u8], looseness: usize) -> Cow<'_, [u8]> {
    [".llvm.", ".__uniq."][..looseness]
        .iter()
        .fold(name.into(), |name, marker| without(name, marker))
}

/// For each name of `calls`, the functions that it may mean.
fn match_names(symbols: &Symbols, calls: &Calls) -> Vec<Matches> {
    let mut matches = vec![Matches::new(); calls.names.len()];
    let rounds = [(0, false), (0, true), (1, true), (2, true)];
    for (looseness, bare) in rounds
        .into_iter()
        .filter(|&round| round != (0, true) || calls.numbers_locals)
    {
        let key = |id: usize| {
            let name = calls.names.get(id);
            spelling(
                name.split_once_str("/")
                    .filter(|_| bare && calls.numbers_locals)
                    .map_or(name, |(name, _)| name),
                looseness,
            )
        };
        let open: Vec<usize> = (0..matches.len())
            .filter(|&id| matches[id].is_empty())
            .collect();
        let mut found: HashMap<_, _> = open.iter().map(|&id| (key(id), Matches::new())).collect();
        for (index, symbol) in (0..).zip(symbols.list()).take_while(|_| !open.is_empty()) {
            for name in std::iter::once(symbol.name())
                .chain(Some(symbol.link_name()).filter(|&name| name != symbol.name()))
            {
                if let Some(list) = found
                    .get_mut(&spelling(name, looseness))
                    .filter(|list| list.len() < MAX_NAMESAKES)
                {
                    list.push(index);
                }
            }
        }
        for id in open {
            let list = &found[&key(id)];
            let address = |&index: &u32| symbols.list()[index as usize].address();
            if looseness == 0 || list.iter().all(|index| address(index) == address(&list[0])) {
                matches[id] = list.clone();
            }
        }
    }
    if symbols.from_crossgen2 {
        let open: Vec<usize> = (0..matches.len())
            .filter(|&id| matches[id].is_empty())
            .collect();
        let names: Vec<&[u8]> = open.iter().map(|&id| calls.names.get(id)).collect();
        for (id, found) in open.into_iter().zip(dotnet::bridge(&names, symbols.list())) {
            matches[id] = found.map_or_else(Matches::new, |index| smallvec![index]);
        }
    }
    matches
}

impl<'s> CallGraph<'s> {
    /// Matches names exactly, then without `.llvm.N` and `.__uniq.N` where one function fits,
    /// then by crossgen2's mangling. Of several statics of one name, a call means the one in
    /// the object file of its other end or, where that is unknown, the nearest.
    pub fn new(symbols: &'s Symbols, calls: &Calls) -> Self {
        let matches = match_names(symbols, calls);
        let file =
            |index: u32| symbols.sections[symbols.list()[index as usize].section as usize].file;
        let address = |index: u32| symbols.list()[index as usize].address();
        // An ELF file does not say where a global comes from, but an object's code lies together.
        let remoteness = |&(a, b): &(u32, u32)| match (file(a), file(b)) {
            (0, _) | (_, 0) => (true, address(a).abs_diff(address(b))),
            (a, b) => (a != b, 0),
        };
        let mut callers = IndexMap::<u32, IndexMap<u32, u64, RandomState>, RandomState>::default();
        let mut unresolved = Tally::default();
        let mut lost = vec![None; matches.len()];
        for (caller, callee, count) in calls.numbered() {
            let options = matches[caller]
                .iter()
                .flat_map(|&a| matches[callee].iter().map(move |&b| (a, b)));
            if let Some((a, b)) = options.min_by_key(remoteness) {
                *callers.entry(a).or_default().entry(b).or_default() += count;
                continue;
            }
            // A caller ranks by its first pair, resolved or not.
            if let Some(&known) = matches[caller].first() {
                callers.entry(known).or_default();
            }
            unresolved = Tally {
                pairs: unresolved.pairs + 1,
                calls: unresolved.calls + count,
            };
            *lost[if matches[callee].is_empty() {
                callee
            } else {
                caller
            }]
            .get_or_insert(0) += count;
        }
        let edges = callers.into_iter().flat_map(|(caller, callees)| {
            callees.into_iter().map(move |(callee, count)| Edge {
                caller: caller as usize,
                callee: callee as usize,
                count,
            })
        });
        let mut unknown: Vec<(Box<[u8]>, u64)> = calls
            .names
            .iter()
            .zip(lost)
            .filter_map(|(name, count)| count.map(|count| (name.into(), count)))
            .collect();
        unknown.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        Self {
            symbols,
            edges: edges.collect(),
            unresolved,
            unknown,
        }
    }

    /// The program.
    pub fn symbols(&self) -> &'s Symbols {
        self.symbols
    }

    /// The pairs with two known ends: callers by first appearance, then their callees likewise.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The pairs with two known ends.
    pub fn resolved(&self) -> Tally {
        Tally::of(&self.edges)
    }

    /// The pairs with an unknown end.
    pub fn unresolved(&self) -> Tally {
        self.unresolved
    }

    /// All pairs.
    pub fn total(&self) -> Tally {
        let resolved = self.resolved();
        Tally {
            pairs: resolved.pairs + self.unresolved.pairs,
            calls: resolved.calls + self.unresolved.calls,
        }
    }

    /// The names that match no function, each with the calls lost to it, most first.
    pub fn unknown_names(&self) -> impl ExactSizeIterator<Item = (&[u8], u64)> {
        self.unknown.iter().map(|(name, count)| (&**name, *count))
    }
}
