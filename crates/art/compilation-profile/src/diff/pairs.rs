//! Finding which entries of two profiles belong together.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;

use crate::key::Key;
use crate::model::dex::Dex;

/// An entry of the first profile and its counterpart in the second. One may be absent.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pair<'a> {
    /// The entry in the first profile.
    pub before: Option<Dex<'a>>,
    /// The entry in the second.
    pub after: Option<Dex<'a>>,
}

/// What stays the same of a key from build to install: the dex's number and the annotation.
fn role(dex: Dex<'_>) -> (u32, Option<&[u8]>) {
    let key = Key::parse(dex.key());
    (key.number(), key.annotation())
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
        self.both().is_some_and(|(a, b)| role(a) != role(b))
    }

    /// Whether only the spelling of the key differs, as it does once a profile is installed.
    pub fn renamed(&self) -> bool {
        !self.moved() && self.both().is_some_and(|(a, b)| a.key() != b.key())
    }
}

pub(super) struct Pairing<'a> {
    old: Vec<Dex<'a>>,
    new: Vec<Dex<'a>>,
    /// For each old entry, the position of its counterpart.
    partners: Vec<Option<usize>>,
    /// For each new entry, whether it is a counterpart.
    is_taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    pub(super) fn new(old: Vec<Dex<'a>>, new: Vec<Dex<'a>>) -> Self {
        let mut pairing = Self {
            partners: vec![None; old.len()],
            is_taken: vec![false; new.len()],
            old,
            new,
        };
        // From the surest sign that two entries belong together to the weakest.
        pairing.pair_by(|dex| (dex.key(), dex.fingerprint().checksum));
        pairing.pair_by(|dex| (role(dex), dex.fingerprint().checksum));
        pairing.pair_by(|dex| {
            (
                Key::parse(dex.key()).annotation(),
                dex.fingerprint().checksum,
            )
        });
        pairing.pair_by(Dex::key);
        pairing.pair_by(role);
        pairing
    }

    /// Pairs the entries that have no counterpart yet and agree on `sign`.
    fn pair_by<K: Eq + Hash>(&mut self, sign: impl Fn(Dex<'a>) -> K) {
        let mut unpaired: HashMap<K, VecDeque<usize>> = HashMap::default();
        for (position, &dex) in self.new.iter().enumerate() {
            if !self.is_taken[position] {
                unpaired.entry(sign(dex)).or_default().push_back(position);
            }
        }
        for (&dex, partner) in self.old.iter().zip(&mut self.partners) {
            if partner.is_none()
                && let Some(position) = unpaired.get_mut(&sign(dex)).and_then(VecDeque::pop_front)
            {
                *partner = Some(position);
                self.is_taken[position] = true;
            }
        }
    }

    /// The old entries with their counterparts, then the entries that are new.
    pub(super) fn pairs(&self) -> Vec<Pair<'a>> {
        let mut pairs = Vec::new();
        for (&dex, partner) in self.old.iter().zip(&self.partners) {
            pairs.push(Pair {
                before: Some(dex),
                after: partner.map(|position| self.new[position]),
            });
        }
        for (&dex, &is_taken) in self.new.iter().zip(&self.is_taken) {
            if !is_taken {
                pairs.push(Pair {
                    before: None,
                    after: Some(dex),
                });
            }
        }
        pairs
    }

    pub(super) fn is_reordered(&self) -> bool {
        !self.partners.iter().flatten().is_sorted()
    }
}
