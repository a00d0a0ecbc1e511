//! The counts of one function or inlinee.

use std::cmp::Reverse;
use std::sync::Arc;

use smallvec::SmallVec;

use super::location::Location;
use super::name::Name;
use crate::storage::entry::{Entry, Kind, Meta, records, subtree};

/// What the tools that made a profile noted about a context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(u32);

impl Attributes {
    /// It was inlined in the profiled binary.
    pub const WAS_INLINED: Self = Self(1);
    /// The pre-inliner wants it inlined.
    pub const SHOULD_BE_INLINED: Self = Self(2);
    /// Its counts are also in the function's own top-level record.
    pub const DUPLICATED_INTO_BASE: Self = Self(4);

    /// The attributes with these bits, known or not.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The bits, as a profile stores them.
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether all of `other` are set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl std::ops::BitOr for Attributes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A record's own entries, by kind.
#[derive(Clone, Copy)]
pub(crate) struct Own<'a> {
    pub(crate) record: &'a Entry,
    pub(crate) meta: Meta,
    /// Lines and their targets.
    pub(crate) body: &'a [Entry],
    pub(crate) vtables: &'a [Entry],
}

impl<'a> Own<'a> {
    /// Splits one item of [`records`].
    #[inline]
    pub(crate) fn new(own: &'a [Entry]) -> Self {
        let meta = Meta::of(own);
        let rest = &own[meta.header_len()..];
        let is_vtable = |entry: &&Entry| entry.is(Kind::Vtable);
        let vtable_count = rest.iter().rev().take_while(is_vtable).count();
        let (body, vtables) = rest.split_at(rest.len() - vtable_count);
        Self {
            record: &own[0],
            meta,
            body,
            vtables,
        }
    }

    /// Each line with its targets.
    #[inline]
    pub(crate) fn lines(&self) -> impl Iterator<Item = (&'a Entry, &'a [Entry])> + Clone + use<'a> {
        self.body
            .chunk_by(|_, next| next.is(Kind::Target))
            .map(|line| (&line[0], &line[1..]))
    }

    /// The vtable counts of each location.
    pub(crate) fn vtable_sites(&self) -> impl Iterator<Item = &'a [Entry]> + Clone + use<'a> {
        self.vtables.chunk_by(|a, b| a.location == b.location)
    }
}

/// Call targets as they are written: by count, falling, and then by name.
#[inline]
pub(crate) fn by_count(targets: &[Entry]) -> SmallVec<[&Entry; 8]> {
    let mut sorted: SmallVec<[&Entry; 8]> = targets.iter().collect();
    sorted.sort_unstable_by_key(|target| (Reverse(target.count), target.name));
    sorted
}

/// How often each record of `tree` was entered, in the order of [`records`].
///
/// That is the count at its lowest location: of the inlinees there, or else of the line. Agrees
/// with `FunctionSamples::getHeadSamplesEstimate`.
pub(crate) fn head_estimates(tree: &[Entry]) -> Vec<u64> {
    let top = tree[0].depth();
    let mut estimates = Vec::new();
    // For each depth, the lowest call site so far and the sum of its inlinees' estimates. Going
    // backwards, a record is reached after its inlinees, and their lowest call site comes last.
    let mut lowest: Vec<Option<(Location, u64)>> = Vec::new();
    for own in records(tree).rev().map(Own::new) {
        let depth = (own.record.depth() - top) as usize;
        lowest.resize(lowest.len().max(depth + 2), None);
        let mut estimate = match (own.body.first(), lowest[depth + 1].take()) {
            (Some(line), Some((call_site, _))) if line.location < call_site => line.count,
            (_, Some((_, inlined))) => inlined,
            (Some(line), None) => line.count,
            (None, None) => 0,
        };
        if estimate == 0 && own.record.count > 0 {
            estimate = 1;
        }
        let siblings = match lowest[depth] {
            Some((call_site, sum)) if call_site == own.record.location => sum,
            _ => 0,
        };
        lowest[depth] = Some((own.record.location, siblings.saturating_add(estimate)));
        estimates.push(estimate);
    }
    estimates.reverse();
    estimates
}

/// The counts of one function, or of one inlined copy of it.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub(crate) names: &'a [Arc<[u8]>],
    /// From this record to the end of the top-level function.
    pub(crate) entries: &'a [Entry],
}

impl<'a> Record<'a> {
    fn own(&self) -> Own<'a> {
        Own::new(records(self.entries).next().unwrap_or(self.entries))
    }

    /// The function's name.
    pub fn name(&self) -> Name<'a> {
        Name(&self.names[self.entries[0].name as usize])
    }

    /// Where its caller inlined it; 0 at the top level.
    pub fn call_site(&self) -> Location {
        self.entries[0].location
    }

    /// How many levels of inlining lie above it; 0 at the top level.
    pub fn depth(&self) -> usize {
        self.entries[0].depth() as usize
    }

    /// The stored total, which includes inlinees. It need not be the sum of the counts.
    pub fn total(&self) -> u64 {
        self.entries[0].count
    }

    /// The checksum of the function's flow graph, or 0.
    pub fn checksum(&self) -> u64 {
        Meta::of(self.entries).checksum
    }

    /// The record's attributes.
    pub fn attributes(&self) -> Attributes {
        Attributes(Meta::of(self.entries).attributes)
    }

    /// Its own lines, by location.
    pub fn lines(&self) -> impl Iterator<Item = Line<'a>> + use<'a> {
        let names = self.names;
        self.own().lines().map(move |(line, targets)| Line {
            names,
            line,
            targets,
        })
    }

    /// Its own line at `location`.
    pub fn line(&self, location: Location) -> Option<Line<'a>> {
        self.lines().find(|line| line.location() == location)
    }

    /// How often each vtable was seen at each virtual call, by location and name.
    pub fn vtables(&self) -> impl Iterator<Item = (Location, Name<'a>, u64)> + use<'a> {
        let names = self.names;
        self.own().vtables.iter().map(move |entry| {
            let vtable = Name(&names[entry.name as usize]);
            (entry.location, vtable, entry.count)
        })
    }

    /// The functions inlined directly into this one, by location and name.
    pub fn inlinees(&self) -> impl Iterator<Item = Record<'a>> + use<'a> {
        let depth = self.depth() + 1;
        self.walk().filter(move |record| record.depth() == depth)
    }

    /// This record and all that is inlined into it, each caller before its inlinees. Unlike
    /// recursion through [`inlinees`](Self::inlinees), this is linear and safe at any depth.
    pub fn walk(&self) -> impl Iterator<Item = Record<'a>> + use<'a> {
        let names = self.names;
        let tree = subtree(self.entries);
        (0..tree.len())
            .filter(|&at| tree[at].is(Kind::Record))
            .map(move |at| Record {
                names,
                entries: &tree[at..],
            })
    }

    /// The largest count on any line, inlinees included.
    pub fn max_count(&self) -> u64 {
        subtree(self.entries)
            .iter()
            .filter(|entry| entry.is(Kind::Line))
            .map(|line| line.count)
            .max()
            .unwrap_or(0)
    }

    /// How often it was entered, judged by the count at its lowest location.
    pub fn head_estimate(&self) -> u64 {
        head_estimates(subtree(self.entries))[0]
    }
}

impl std::fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Record")
            .field("name", &self.name())
            .field("total", &self.total())
            .finish_non_exhaustive()
    }
}

/// The count at one location, and the calls made there.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    names: &'a [Arc<[u8]>],
    line: &'a Entry,
    targets: &'a [Entry],
}

impl<'a> Line<'a> {
    /// Where it is.
    pub fn location(&self) -> Location {
        self.line.location
    }

    /// How often it ran.
    pub fn count(&self) -> u64 {
        self.line.count
    }

    /// The functions called, most frequent first.
    pub fn calls(&self) -> impl Iterator<Item = (Name<'a>, u64)> + use<'a> {
        let names = self.names;
        by_count(self.targets)
            .into_iter()
            .map(move |target| (Name(&names[target.name as usize]), target.count))
    }
}

impl std::fmt::Debug for Line<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Line")
            .field("location", &self.location())
            .field("count", &self.count())
            .finish_non_exhaustive()
    }
}
