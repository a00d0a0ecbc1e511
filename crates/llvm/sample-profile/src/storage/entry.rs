//! The unit of storage.

use std::cmp::Ordering;

use crate::model::location::Location;

/// A name's position in a table of names.
pub(crate) type NameId = u32;

/// One frame of a function's key. A plain name is a key of one frame; a leaf is at location 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Frame {
    pub(crate) name: NameId,
    pub(crate) location: Location,
}

impl std::hash::Hash for Frame {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u128(self.packed());
    }
}

impl Frame {
    /// One number that orders frames as they compare.
    #[inline]
    pub(crate) fn packed(&self) -> u128 {
        u128::from(self.name) << 64 | u128::from(self.location.packed())
    }

    pub(crate) fn leaf(name: NameId) -> Self {
        Self {
            name,
            location: Location::default(),
        }
    }
}

/// What a record holds besides counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Meta {
    pub(crate) checksum: u64,
    pub(crate) attributes: u32,
}

impl Meta {
    /// The metadata of the record that starts `record`.
    #[inline]
    pub(crate) fn of(record: &[Entry]) -> Self {
        match record.get(1) {
            Some(entry) if entry.is(Kind::Meta) => entry.as_meta(),
            _ => Self::default(),
        }
    }

    /// `self`, with the fields that `newer` sets replaced.
    pub(crate) fn updated(mut self, newer: Self) -> Self {
        if newer.checksum != 0 {
            self.checksum = newer.checksum;
        }
        if newer.attributes != 0 {
            self.attributes = newer.attributes;
        }
        self
    }

    /// The entry that stores this at `depth`, if any is needed.
    pub(crate) fn entry(self, depth: u32) -> Option<Entry> {
        if self == Self::default() {
            return None;
        }
        let attributes = Location::new(self.attributes, 0);
        Some(Entry::new(Kind::Meta, depth, attributes, 0, self.checksum))
    }

    /// How many entries a record with this metadata has before its counts.
    #[inline]
    pub(crate) fn header_len(self) -> usize {
        1 + usize::from(self != Self::default())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// A [`Meta`], with the attributes as its line and the checksum as its count. It is left out
    /// when both are 0.
    Meta,
    /// The count at a location.
    Line,
    /// A call target; it follows its line.
    Target,
    /// A vtable count.
    Vtable,
    /// A function or inlinee with its total. Its contents follow, one level deeper.
    Record,
}

/// One fact about a function.
///
/// A function is a `Record` at depth 0 followed by its contents. In canonical order those are:
/// metadata; lines by location, each with its targets by name; vtable counts; and inlinees by
/// location and name, each with its own contents. No two siblings have the same [`rank`](Self::rank).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    /// The depth, above three bits of kind.
    tag: u32,
    /// 0 for metadata and lines.
    pub(crate) name: NameId,
    pub(crate) location: Location,
    pub(crate) count: u64,
}

impl Entry {
    /// The deepest nesting that the tag has room for, with some to spare for `nest`.
    pub(crate) const MAX_DEPTH: usize = 1 << 27;

    #[inline]
    pub(crate) fn new(
        kind: Kind,
        depth: u32,
        location: Location,
        name: NameId,
        count: u64,
    ) -> Self {
        Self {
            tag: depth << 3 | kind as u32,
            name,
            location,
            count,
        }
    }

    #[inline]
    pub(crate) fn root(name: NameId, total: u64) -> Self {
        Self::new(Kind::Record, 0, Location::default(), name, total)
    }

    #[inline]
    pub(crate) fn line(depth: u32, location: Location, count: u64) -> Self {
        Self::new(Kind::Line, depth, location, 0, count)
    }

    #[inline]
    pub(crate) fn target(depth: u32, location: Location, name: NameId, count: u64) -> Self {
        Self::new(Kind::Target, depth, location, name, count)
    }

    #[inline]
    pub(crate) fn inlinee(depth: u32, call_site: Location, name: NameId, total: u64) -> Self {
        Self::new(Kind::Record, depth, call_site, name, total)
    }

    #[inline]
    pub(crate) fn kind(&self) -> Kind {
        match self.tag & 7 {
            0 => Kind::Meta,
            1 => Kind::Line,
            2 => Kind::Target,
            3 => Kind::Vtable,
            _ => Kind::Record,
        }
    }

    #[inline]
    pub(crate) fn is(&self, kind: Kind) -> bool {
        self.tag & 7 == kind as u32
    }

    #[inline]
    pub(crate) fn has_name(&self) -> bool {
        self.tag & 7 >= Kind::Target as u32
    }

    #[inline]
    pub(crate) fn depth(&self) -> u32 {
        self.tag >> 3
    }

    #[inline]
    pub(crate) fn at_depth(self, depth: u32) -> Self {
        Self {
            tag: depth << 3 | self.tag & 7,
            ..self
        }
    }

    pub(crate) fn as_meta(&self) -> Meta {
        Meta {
            checksum: self.count,
            attributes: self.location.line(),
        }
    }

    /// The order among siblings.
    #[inline]
    pub(crate) fn rank(&self) -> u128 {
        let kind = self.tag & 7;
        // Targets sort with the lines, so that each comes right after its own.
        let group = kind - u32::from(kind == Kind::Target as u32);
        u128::from(group) << 104
            | u128::from(self.location.packed()) << 40
            | u128::from(kind) << 32
            | u128::from(self.name)
    }

    /// Which entry comes first when two functions are walked side by side. The deeper one does,
    /// because it belongs to a record that the other function lacks or has finished.
    #[inline]
    pub(crate) fn walk_order(&self, other: &Self) -> Ordering {
        (other.depth(), self.rank()).cmp(&(self.depth(), other.rank()))
    }

    /// Whether the two differ in nothing but a count that may be added.
    #[inline]
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        // `&` rather than `&&` keeps branches out of the loop that compares whole functions.
        (self.tag == other.tag)
            & (self.name == other.name)
            & (self.location == other.location)
            & (!self.is(Kind::Meta) | (self.count == other.count))
    }
}

/// The record that starts `entries`, with all of its contents.
pub(crate) fn subtree(entries: &[Entry]) -> &[Entry] {
    let depth = entries[0].depth();
    let contents = entries[1..]
        .iter()
        .take_while(|entry| entry.depth() > depth);
    &entries[..1 + contents.count()]
}

/// Each record in `entries` with its own contents, which end where the next record starts.
pub(crate) fn records(entries: &[Entry]) -> impl DoubleEndedIterator<Item = &[Entry]> {
    entries.chunk_by(|_, next| !next.is(Kind::Record))
}
