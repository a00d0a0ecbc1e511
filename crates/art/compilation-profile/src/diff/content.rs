//! The methods and classes that differ.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::change::{Aligned, Change, ChangeKind, Item, align};
use super::pairs::{Pair, Pairing};
use crate::key::Key;
use crate::model::cache::{InlineCache, Type};
use crate::model::dex::Dex;
use crate::model::flags::Flags;
use crate::model::profile::Profile;
use crate::names::Names;

/// What makes a method or class of one profile the same as one of the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ComparedBy {
    /// Its name, since the apps of both sides name all of their content.
    Name,
    /// Its index, which says little where a checksum changed.
    Index,
}

/// The comparison of two profiles.
#[derive(Debug)]
pub struct Diff<'a> {
    pairs: Vec<Pair<'a>>,
    is_reordered: bool,
    before: Side<'a>,
    after: Side<'a>,
    compared_by: ComparedBy,
}

/// One of the two profiles.
#[derive(Debug)]
struct Side<'a> {
    names: Names<'a>,
    /// The position of each entry's pair, by its key.
    pair_positions: HashMap<&'a [u8], usize>,
}

/// A method or class within one dex, in the order that a profile lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Member<'a> {
    Method(u32),
    Class(Type<'a>),
    ClassDef(u16),
    NoPreload(Type<'a>),
}

#[derive(Clone, Copy)]
struct Found<'a> {
    dex: Dex<'a>,
    member: Member<'a>,
    flags: Flags,
}

/// A cache in a form that means the same on both sides.
#[derive(PartialEq)]
enum ComparableCache<'a> {
    Types(Vec<ComparableType<'a>>),
    Other(InlineCache<'a>),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ComparableType<'a> {
    Named(String),
    InPair(Option<usize>, u16),
    Own(Type<'a>),
}

fn members(dex: Dex<'_>) -> impl Iterator<Item = Found<'_>> {
    let methods = dex
        .methods()
        .map(|(index, flags)| (Member::Method(index), flags));
    let classes = dex
        .classes()
        .map(Member::Class)
        .chain(dex.class_defs().map(Member::ClassDef))
        .chain(dex.no_preload_classes().map(Member::NoPreload));
    methods
        .chain(classes.map(|class| (class, Flags::NONE)))
        .map(move |(member, flags)| Found { dex, member, flags })
}

impl<'a> Side<'a> {
    fn new(names: Names<'a>, entries: impl Iterator<Item = Option<Dex<'a>>>) -> Self {
        let present = entries
            .enumerate()
            .filter_map(|(position, dex)| Some((dex?.key(), position)));
        Self {
            names,
            pair_positions: present.collect(),
        }
    }

    fn can_name(&self, dex: Option<Dex<'_>>) -> bool {
        dex.is_none_or(|dex| dex.is_empty() || self.names.of(dex).is_some_and(|own| own.cover(dex)))
    }

    fn name(&self, found: Found<'a>) -> Option<String> {
        let names = self.names.of(found.dex);
        match found.member {
            Member::Method(index) => Some(names?.method(index)?.to_string()),
            Member::ClassDef(position) => names?.class_def(position),
            Member::Class(class) | Member::NoPreload(class) => match (class, names) {
                (Type::Descriptor(text), None) => Some(dex_index::decode_name(text).into_owned()),
                _ => names?.class(class),
            },
        }
    }

    /// The members of `dexes` by name. One that several of them list counts once, with all its flags.
    fn by_name(&self, dexes: &[Dex<'a>]) -> BTreeMap<(bool, Option<String>), Found<'a>> {
        let mut all = BTreeMap::new();
        for found in dexes.iter().copied().flat_map(members) {
            let is_no_preload = matches!(found.member, Member::NoPreload(_));
            all.entry((is_no_preload, self.name(found)))
                .or_insert(found)
                .flags |= found.flags;
        }
        all
    }

    fn comparable_type(&self, dex: Dex<'a>, kind: Type<'a>, by: ComparedBy) -> ComparableType<'a> {
        if by == ComparedBy::Name
            && let Some(name) = self.names.type_name(dex, kind)
        {
            return ComparableType::Named(name);
        }
        match kind {
            Type::Foreign(key, index) => {
                ComparableType::InPair(self.pair_positions.get(key).copied(), index)
            }
            own => ComparableType::Own(own),
        }
    }

    fn caches(
        &self,
        dex: Dex<'a>,
        method: u32,
        by: ComparedBy,
    ) -> impl Iterator<Item = (u16, ComparableCache<'a>)> {
        dex.inline_caches(method).map(move |(pc, cache)| {
            let InlineCache::Types(types) = cache else {
                return (pc, ComparableCache::Other(cache));
            };
            let mut types: Vec<_> = types
                .into_iter()
                .map(|kind| self.comparable_type(dex, kind, by))
                .collect();
            types.sort_unstable();
            (pc, ComparableCache::Types(types))
        })
    }
}

impl<'a> Diff<'a> {
    /// Compares two profiles, each with the apps that may hold its names. `None` stands for a file
    /// without a profile.
    pub fn new(
        before: Option<&'a Profile>,
        before_names: Names<'a>,
        after: Option<&'a Profile>,
        after_names: Names<'a>,
    ) -> Self {
        let entries =
            |profile: Option<&'a Profile>| profile.into_iter().flat_map(Profile::dexes).collect();
        let pairing = Pairing::new(entries(before), entries(after));
        let pairs = pairing.pairs();
        let has_apps = !before_names.is_empty() || !after_names.is_empty();
        let before = Side::new(before_names, pairs.iter().map(|pair| pair.before));
        let after = Side::new(after_names, pairs.iter().map(|pair| pair.after));
        let is_named = |pair: &Pair<'_>| before.can_name(pair.before) && after.can_name(pair.after);
        let compared_by = if has_apps && pairs.iter().all(is_named) {
            ComparedBy::Name
        } else {
            ComparedBy::Index
        };
        Self {
            pairs,
            is_reordered: pairing.is_reordered(),
            before,
            after,
            compared_by,
        }
    }

    /// The entries of both profiles, paired up.
    pub fn pairs(&self) -> &[Pair<'a>] {
        &self.pairs
    }

    /// Whether the files list their common entries in different orders.
    pub fn is_reordered(&self) -> bool {
        self.is_reordered
    }

    /// How content is compared.
    pub fn compared_by(&self) -> ComparedBy {
        self.compared_by
    }

    /// The methods and classes that differ, by name or by dex and index.
    pub fn changes(&self) -> impl Iterator<Item = Change<'a>> + '_ {
        let aligned: Box<dyn Iterator<Item = _>> = match self.compared_by {
            ComparedBy::Name => Box::new(self.align_by_name()),
            ComparedBy::Index => Box::new(self.align_by_index()),
        };
        aligned.filter_map(|aligned| self.change(aligned))
    }

    /// Names are compared within one annotation, so only one annotation's are held at a time.
    fn align_by_name(&self) -> impl Iterator<Item = Aligned<Found<'a>>> + '_ {
        let annotation = |dex: Dex<'a>| Key::parse(dex.key()).annotation();
        let mut groups: BTreeMap<_, (Vec<_>, Vec<_>)> = BTreeMap::new();
        for pair in &self.pairs {
            if let Some(dex) = pair.before {
                let (before, _) = groups.entry(annotation(dex)).or_default();
                before.push(dex);
            }
            if let Some(dex) = pair.after {
                let (_, after) = groups.entry(annotation(dex)).or_default();
                after.push(dex);
            }
        }
        groups.into_values().flat_map(|(before, after)| {
            align(self.before.by_name(&before), self.after.by_name(&after))
        })
    }

    fn align_by_index(&self) -> impl Iterator<Item = Aligned<Found<'a>>> + '_ {
        let keyed = |dex: Option<Dex<'a>>| {
            dex.into_iter()
                .flat_map(members)
                .map(|found| (found.member, found))
        };
        self.pairs
            .iter()
            .flat_map(move |pair| align(keyed(pair.before), keyed(pair.after)))
    }

    fn caches_differ(&self, before: Found<'a>, after: Found<'a>) -> bool {
        let (Member::Method(old), Member::Method(new)) = (before.member, after.member) else {
            return false;
        };
        let old_caches = self.before.caches(before.dex, old, self.compared_by);
        old_caches.ne(self.after.caches(after.dex, new, self.compared_by))
    }

    fn change(&self, Aligned { before, after }: Aligned<Found<'a>>) -> Option<Change<'a>> {
        let kind = match (before, after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            (Some(old), Some(new)) if old.flags != new.flags => ChangeKind::Flags,
            (Some(old), Some(new)) if self.caches_differ(old, new) => ChangeKind::InlineCaches,
            _ => return None,
        };
        let found = after.or(before)?;
        let side = if after.is_some() {
            &self.after
        } else {
            &self.before
        };
        let type_index = |class| match class {
            Type::Index(index) => Some(index.into()),
            _ => None,
        };
        let (item, index) = match found.member {
            Member::Method(index) => (Item::Method, Some(index)),
            Member::ClassDef(index) => (Item::Class, Some(index.into())),
            Member::Class(class) => (Item::Class, type_index(class)),
            Member::NoPreload(class) => (Item::NoPreloadClass, type_index(class)),
        };
        Some(Change {
            item,
            kind,
            dex: found.dex.key(),
            index,
            name: side.name(found),
            before: before.map_or(Flags::NONE, |found| found.flags),
            after: after.map_or(Flags::NONE, |found| found.flags),
        })
    }
}
