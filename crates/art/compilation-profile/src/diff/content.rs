//! The methods and classes that differ.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Diff, Pair};
use crate::names::role;
use crate::{Dex, Flags, InlineCache, Type};

/// Whether a change is to a method or a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Item {
    /// A method.
    Method,
    /// A class.
    Class,
}

/// What happened to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// Only the second profile has it.
    Added,
    /// Only the first profile has it.
    Removed,
    /// The method has other flags, and perhaps other inline caches too.
    Flags,
    /// The method has other inline caches.
    InlineCaches,
}

/// One method or class that differs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change<'a> {
    /// A method or a class.
    pub item: Item,
    /// What happened to it.
    pub kind: ChangeKind,
    /// The key of its dex, in the second profile if it is there.
    pub dex: &'a [u8],
    /// Its index in that dex, unless it is a class known only by descriptor.
    pub index: Option<u32>,
    /// Its name, if known.
    pub name: Option<String>,
    /// A method's flags in the first profile.
    pub before: Flags,
    /// A method's flags in the second profile.
    pub after: Flags,
}

/// A method or class within one dex, in the order that a profile lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Member<'a> {
    Method(u32),
    Class(Type<'a>),
    ClassDef(u16),
}

#[derive(Clone, Copy)]
struct Found<'a> {
    dex: Dex<'a>,
    member: Member<'a>,
    flags: Flags,
}

fn members(dex: Dex<'_>) -> impl Iterator<Item = Found<'_>> {
    let methods = dex
        .methods()
        .map(|(index, flags)| (Member::Method(index), flags));
    let classes = dex
        .classes()
        .map(Member::Class)
        .chain(dex.class_defs().map(Member::ClassDef));
    methods
        .chain(classes.map(|class| (class, Flags::NONE)))
        .map(move |(member, flags)| Found { dex, member, flags })
}

/// Walks two ascending lists together.
fn align<K: Ord, V>(
    a: impl Iterator<Item = (K, V)>,
    b: impl Iterator<Item = (K, V)>,
) -> impl Iterator<Item = [Option<V>; 2]> {
    let (mut a, mut b) = (a.peekable(), b.peekable());
    std::iter::from_fn(move || {
        let order = match (a.peek(), b.peek()) {
            (None, None) => return None,
            (Some(a), Some(b)) => a.0.cmp(&b.0),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
        };
        Some([
            a.next_if(|_| order.is_le()).map(|(_, found)| found),
            b.next_if(|_| order.is_ge()).map(|(_, found)| found),
        ])
    })
}

impl<'a> Diff<'a> {
    /// The methods and classes that differ, by name or by dex and index.
    pub fn changes(&self) -> impl Iterator<Item = Change<'a>> + '_ {
        // Names are compared within one annotation, so only one's are held at a time.
        let mut annotations: BTreeMap<_, [Vec<_>; 2]> = BTreeMap::new();
        for (pair, side) in self
            .pairs
            .iter()
            .filter(|_| self.by_name)
            .flat_map(|pair| [(pair, 0), (pair, 1)])
        {
            if let Some(dex) = side_of(pair, side) {
                annotations.entry(role(dex.key()).1).or_default()[side].push(dex);
            }
        }
        let by_name = annotations.into_values().flat_map(|[before, after]| {
            align(
                self.named(0, &before).into_iter(),
                self.named(1, &after).into_iter(),
            )
        });
        let indexed = |dex: Option<Dex<'a>>| {
            dex.into_iter()
                .flat_map(members)
                .map(|found| (found.member, found))
        };
        let pairs = self.pairs.iter().filter(|_| !self.by_name);
        let by_index = pairs.flat_map(move |pair| align(indexed(pair.before), indexed(pair.after)));
        let numbered = |side| {
            self.pairs
                .iter()
                .enumerate()
                .filter_map(|(at, pair)| Some((side_of(pair, side)?.key(), at)))
                .collect()
        };
        let pair_numbers = [numbered(0), numbered(1)];
        by_name
            .chain(by_index)
            .filter_map(move |sides| self.change(sides, &pair_numbers))
    }

    /// One side's members by name. One that several dex files list counts once, with all its flags.
    fn named(&self, side: usize, dexes: &[Dex<'a>]) -> BTreeMap<Option<String>, Found<'a>> {
        let mut all = BTreeMap::new();
        for found in dexes.iter().copied().flat_map(members) {
            all.entry(self.name(side, found)).or_insert(found).flags |= found.flags;
        }
        all
    }

    fn name(&self, side: usize, found: Found<'a>) -> Option<String> {
        match (found.member, self.names[side].of(found.dex)) {
            (Member::Class(Type::Descriptor(text)), None) => {
                Some(dex_index::decode_name(text).into_owned())
            }
            (Member::Method(index), names) => Some(names?.method(index)?.to_string()),
            (Member::Class(class), names) => names?.class(class),
            (Member::ClassDef(position), names) => names?.class_def(position),
        }
    }

    /// A method's caches, in a form that means the same on both sides.
    fn caches(
        &self,
        side: usize,
        found: Found<'a>,
        pair_numbers: &HashMap<&[u8], usize>,
    ) -> impl Iterator<Item = (u16, Vec<String>)> {
        let method = if let Member::Method(method) = found.member {
            Some(method)
        } else {
            None
        };
        let spell = move |kind: Type<'_>| match (
            self.by_name
                .then(|| self.names[side].type_name(found.dex, kind))
                .flatten(),
            kind,
        ) {
            (Some(name), _) => name,
            (None, Type::Foreign(key, index)) => format!("{:?}:{index}", pair_numbers.get(key)),
            (None, other) => format!("{other:?}"),
        };
        let words = move |cache: InlineCache<'_>| match cache {
            InlineCache::Types(types) => {
                let mut words: Vec<_> = types.into_iter().map(spell).collect();
                words.sort_unstable();
                words
            }
            other => vec![format!("{other:?}")],
        };
        method
            .into_iter()
            .flat_map(move |method| found.dex.inline_caches(method))
            .map(move |(pc, cache)| (pc, words(cache)))
    }

    fn change(
        &self,
        [before, after]: [Option<Found<'a>>; 2],
        pair_numbers: &[HashMap<&[u8], usize>; 2],
    ) -> Option<Change<'a>> {
        let (kind, side, found) = match (before, after) {
            (None, found) => (ChangeKind::Added, 1, found?),
            (Some(found), None) => (ChangeKind::Removed, 0, found),
            (Some(a), Some(b)) if a.flags != b.flags => (ChangeKind::Flags, 1, b),
            (Some(a), Some(b))
                if self
                    .caches(0, a, &pair_numbers[0])
                    .ne(self.caches(1, b, &pair_numbers[1])) =>
            {
                (ChangeKind::InlineCaches, 1, b)
            }
            _ => return None,
        };
        let (item, index) = match found.member {
            Member::Method(index) => (Item::Method, Some(index)),
            Member::Class(Type::Index(index)) | Member::ClassDef(index) => {
                (Item::Class, Some(index.into()))
            }
            Member::Class(_) => (Item::Class, None),
        };
        let flags = |found: Option<Found<'_>>| found.map_or(Flags::NONE, |found| found.flags);
        Some(Change {
            item,
            kind,
            dex: found.dex.key(),
            index,
            name: self.name(side, found),
            before: flags(before),
            after: flags(after),
        })
    }
}

fn side_of<'a>(pair: &Pair<'a>, side: usize) -> Option<Dex<'a>> {
    [pair.before, pair.after][side]
}
