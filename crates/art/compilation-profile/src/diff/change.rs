//! One difference.

use std::cmp::Ordering;

use crate::metadata::Metadata;
use crate::model::flags::Flags;
use crate::rules::set::Rules;

/// What a change is to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Item {
    /// A method.
    Method,
    /// A class.
    Class,
    /// A class that must not be preloaded.
    NoPreloadClass,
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
    /// The key of its dex, in the second profile if it is there. Rules have none.
    pub dex: &'a [u8],
    /// Its index in that dex, unless it is known only by name.
    pub index: Option<u32>,
    /// Its name, if known.
    pub name: Option<String>,
    /// A method's flags in the first profile.
    pub before: Flags,
    /// A method's flags in the second profile.
    pub after: Flags,
}

/// The values that two lists have under one key.
pub(super) struct Aligned<V> {
    pub(super) before: Option<V>,
    pub(super) after: Option<V>,
}

/// Walks two lists together, which both ascend by key.
pub(super) fn align<K: Ord, V>(
    before: impl IntoIterator<Item = (K, V)>,
    after: impl IntoIterator<Item = (K, V)>,
) -> impl Iterator<Item = Aligned<V>> {
    let mut before = before.into_iter().peekable();
    let mut after = after.into_iter().peekable();
    std::iter::from_fn(move || {
        let order = match (before.peek(), after.peek()) {
            (None, None) => return None,
            (Some((a, _)), Some((b, _))) => a.cmp(b),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
        };
        Some(Aligned {
            before: before.next_if(|_| order.is_le()).map(|(_, value)| value),
            after: after.next_if(|_| order.is_ge()).map(|(_, value)| value),
        })
    })
}

/// The rules that differ, sorted. Their order and repeats count for nothing, and wildcards are
/// compared as text.
pub fn rule_changes<'a>(before: &'a Rules, after: &'a Rules) -> impl Iterator<Item = Change<'a>> {
    let keyed = |rules: &'a Rules| {
        rules
            .united()
            .into_iter()
            .map(|(pattern, flags)| (pattern, (pattern, flags)))
    };
    align(keyed(before), keyed(after)).filter_map(|Aligned { before, after }| {
        let kind = match (before, after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ if before != after => ChangeKind::Flags,
            _ => return None,
        };
        let (pattern, _) = after.or(before)?;
        Some(Change {
            item: if pattern.contains("->") {
                Item::Method
            } else {
                Item::Class
            },
            kind,
            dex: b"",
            index: None,
            name: Some(pattern.to_owned()),
            before: before.map_or(Flags::NONE, |(_, flags)| flags),
            after: after.map_or(Flags::NONE, |(_, flags)| flags),
        })
    })
}

/// How the metadata of two files compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MetadataChange {
    /// It is the same, or neither has any.
    Same,
    /// Only the order of the entries differs.
    Order,
    /// The entries or the version differ.
    Content,
    /// Only the second has metadata.
    Added,
    /// Only the first has metadata.
    Removed,
}

impl MetadataChange {
    /// Compares the metadata of two files.
    pub fn between(before: Option<&Metadata>, after: Option<&Metadata>) -> Self {
        let sorted = |metadata: &Metadata| {
            let mut sorted = metadata.clone();
            sorted.entries.sort_by(|a, b| a.key.cmp(&b.key));
            sorted
        };
        match (before, after) {
            _ if before == after => Self::Same,
            (Some(a), Some(b)) if sorted(a) == sorted(b) => Self::Order,
            (Some(_), Some(_)) => Self::Content,
            (None, _) => Self::Added,
            (_, None) => Self::Removed,
        }
    }
}
