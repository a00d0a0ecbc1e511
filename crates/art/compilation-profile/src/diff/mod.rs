//! What changed between two profiles, with checksums, order and content kept apart.
//!
//! Two builds of the same source often differ only in checksums, or in the order of their entries.
//! Content is compared by name when the apps of both sides are known, and otherwise by index.

mod content;

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;

pub use content::{Change, ChangeKind, Item};

use crate::names::{Names, role};
use crate::{Dex, Metadata, Profile};

/// An entry of the first profile and its counterpart in the second. One may be absent.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pair<'a> {
    /// The entry in the first profile.
    pub before: Option<Dex<'a>>,
    /// The entry in the second.
    pub after: Option<Dex<'a>>,
}

impl<'a> Pair<'a> {
    fn both(&self) -> Option<(Dex<'a>, Dex<'a>)> {
        self.before.zip(self.after)
    }

    /// Whether the two are different dex files in the same place.
    pub fn checksum_changed(&self) -> bool {
        self.both()
            .is_some_and(|(a, b)| !a.fingerprint().agrees_with(&b.fingerprint()))
    }

    /// Whether the same dex has another number in its APK.
    pub fn moved(&self) -> bool {
        self.both()
            .is_some_and(|(a, b)| role(a.key()) != role(b.key()))
    }

    /// Whether only the spelling of the key differs, as it does once a profile is installed.
    pub fn renamed(&self) -> bool {
        !self.moved() && self.both().is_some_and(|(a, b)| a.key() != b.key())
    }
}

/// The comparison of two profiles.
#[derive(Debug)]
pub struct Diff<'a> {
    pairs: Vec<Pair<'a>>,
    reordered: bool,
    names: [Names<'a>; 2],
    by_name: bool,
}

impl<'a> Diff<'a> {
    /// Compares two profiles, each with the apps that may hold its names.
    pub fn new(
        before: &'a Profile,
        before_names: Names<'a>,
        after: &'a Profile,
        after_names: Names<'a>,
    ) -> Self {
        let (old, new): (Vec<_>, Vec<_>) = (before.dexes().collect(), after.dexes().collect());
        let mut pairing = Pairing {
            old: &old,
            new: &new,
            partner: vec![None; old.len()],
            taken: vec![false; new.len()],
        };
        // From the surest sign that two entries belong together to the weakest.
        pairing.join(|dex| (dex.key(), dex.fingerprint().checksum));
        pairing.join(|dex| (role(dex.key()), dex.fingerprint().checksum));
        pairing.join(|dex| (role(dex.key()).1, dex.fingerprint().checksum));
        pairing.join(Dex::key);
        pairing.join(|dex| role(dex.key()));

        let Pairing { partner, taken, .. } = pairing;
        let kept = old.iter().zip(&partner).map(|(&dex, partner)| Pair {
            before: Some(dex),
            after: partner.map(|at| new[at]),
        });
        let added = new
            .iter()
            .zip(taken)
            .filter(|(_, taken)| !taken)
            .map(|(&dex, _)| Pair {
                before: None,
                after: Some(dex),
            });
        let all_named = |dexes: &[Dex<'_>], names: &Names<'_>| {
            dexes
                .iter()
                .all(|&dex| dex.entry.is_empty() || names.of(dex).is_some_and(|own| own.cover(dex)))
        };
        let has_names = !(before_names.is_empty() && after_names.is_empty());
        Self {
            pairs: kept.chain(added).collect(),
            reordered: !partner.iter().flatten().is_sorted(),
            by_name: has_names && all_named(&old, &before_names) && all_named(&new, &after_names),
            names: [before_names, after_names],
        }
    }

    /// The entries of both profiles, paired up.
    pub fn pairs(&self) -> &[Pair<'a>] {
        &self.pairs
    }

    /// Whether the files list their common entries in different orders.
    pub fn reordered(&self) -> bool {
        self.reordered
    }

    /// Whether content is compared by name. If not, it is compared by index, which says little
    /// where a checksum changed.
    pub fn by_name(&self) -> bool {
        self.by_name
    }
}

struct Pairing<'p, 'a> {
    old: &'p [Dex<'a>],
    new: &'p [Dex<'a>],
    partner: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl<'a> Pairing<'_, 'a> {
    /// Pairs the entries that are still single and agree on `sign`.
    fn join<K: Eq + Hash>(&mut self, sign: impl Fn(Dex<'a>) -> K) {
        let mut single: HashMap<K, VecDeque<usize>> = HashMap::default();
        for at in (0..self.new.len()).filter(|&at| !self.taken[at]) {
            single.entry(sign(self.new[at])).or_default().push_back(at);
        }
        for (&dex, partner) in self
            .old
            .iter()
            .zip(&mut self.partner)
            .filter(|(_, partner)| partner.is_none())
        {
            *partner = single.get_mut(&sign(dex)).and_then(VecDeque::pop_front);
            partner.iter().for_each(|&at| self.taken[at] = true);
        }
    }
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
