//! Telling builds apart, and choosing the commonest.
//!
//! A device lists only the dex files it used, and two builds may share a dex that did not change.
//! So a build is not one list of checksums but a set of lists that do not contradict each other.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::pass::Origin;
use super::{Cause, Skipped};
use crate::{DexId, Fingerprint, Key, Profile, Version};

/// The version of a profile and the dex files that it lists.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Signature {
    version: Option<Version>,
    /// Sorted, and without annotations unless `mixed`.
    dexes: Vec<DexId>,
    /// One dex appears under two annotations with different checksums, so no one build fits.
    mixed: bool,
}

impl Signature {
    pub(super) fn of(profile: &Profile) -> Self {
        let list = |key_of: fn(&[u8]) -> &[u8]| {
            let mut dexes: Vec<_> = profile
                .dexes()
                .map(|dex| DexId {
                    key: key_of(dex.key()).to_vec(),
                    fingerprint: dex.fingerprint(),
                })
                .collect();
            dexes.sort_unstable();
            dexes.dedup();
            dexes
        };
        let dexes = list(|key| Key::parse(key).base());
        let mixed = dexes.windows(2).any(|pair| pair[0].key == pair[1].key);
        Self {
            version: profile.version(),
            dexes: if mixed { list(|key| key) } else { dexes },
            mixed,
        }
    }
}

/// The APKs whose profiles the caller wants: the fingerprint of each dex by its number.
#[derive(Clone, Debug, Default)]
pub(super) struct Wanted(Vec<Vec<(u32, Fingerprint)>>);

impl Wanted {
    pub(super) fn add_apk(&mut self, dexes: impl IntoIterator<Item = DexId>) {
        self.0.push(
            dexes
                .into_iter()
                .map(|dex| (Key::parse(&dex.key).number(), dex.fingerprint))
                .collect(),
        );
    }

    pub(super) fn is_anything(&self) -> bool {
        self.0.is_empty()
    }

    /// A profile may also cover split APKs that the caller did not give, so as many of its APKs
    /// must match as can.
    pub(super) fn allows(&self, signature: &Signature) -> bool {
        if self.is_anything() {
            return true;
        }
        let mut apks: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for dex in &signature.dexes {
            let key = Key::parse(&dex.key);
            apks.entry(key.apk())
                .or_default()
                .push((key.number(), dex.fingerprint));
        }
        let has = |apk: &[(u32, Fingerprint)], (number, print): &(u32, Fingerprint)| {
            apk.iter()
                .any(|(own_number, own)| own_number == number && own.agrees_with(print))
        };
        let matches = |listed: &&Vec<_>| {
            self.0
                .iter()
                .any(|apk| listed.iter().all(|dex| has(apk, dex)))
        };
        apks.values().filter(matches).count() >= apks.len().min(self.0.len())
    }
}

/// One version, and one fingerprint for each key.
#[derive(Debug, Default)]
pub(super) struct Build {
    version: Option<Version>,
    dexes: HashMap<Vec<u8>, Fingerprint>,
}

impl Build {
    pub(super) fn admits(&self, signature: &Signature, wanted: &Wanted) -> bool {
        self.version == signature.version
            && !signature.mixed
            && signature
                .dexes
                .iter()
                .all(|dex| self.dexes.get(&dex.key) == Some(&dex.fingerprint))
            && wanted.allows(signature)
    }

    /// Takes in `signature` unless it contradicts the build.
    fn grow(&mut self, signature: &Signature) -> bool {
        let fits = |dex: &DexId| {
            self.dexes
                .get(&dex.key)
                .is_none_or(|own| *own == dex.fingerprint)
        };
        if self.version.is_some() && self.version != signature.version
            || !signature.dexes.iter().all(fits)
        {
            return false;
        }
        self.version = signature.version;
        for dex in &signature.dexes {
            if !self.dexes.contains_key(&dex.key) {
                self.dexes.insert(dex.key.clone(), dex.fingerprint);
            }
        }
        true
    }
}

/// How many devices have each signature, and the first of them.
#[derive(Debug, Default)]
pub(super) struct Census(HashMap<Signature, (u64, Origin)>);

impl Census {
    pub(super) fn add(&mut self, signature: Signature, devices: u64, origin: &Origin) {
        let (total, first) = self
            .0
            .entry(signature)
            .or_insert_with(|| (0, origin.clone()));
        *total = total.saturating_add(devices);
        first.keep_earlier(origin);
    }

    pub(super) fn absorb(&mut self, other: Self) {
        other
            .0
            .into_iter()
            .for_each(|(signature, (devices, origin))| self.add(signature, devices, &origin));
    }

    /// Grows a build from each of the commonest signatures, and returns the one that most devices
    /// fit. Of equals, the one listed first wins.
    pub(super) fn commonest(&self, wanted: &Wanted) -> Build {
        const SEEDS: usize = 64;
        let mut ranked: Vec<_> = self
            .0
            .iter()
            .filter(|(signature, _)| !signature.mixed && wanted.allows(signature))
            .collect();
        ranked.sort_by_key(|(_, (devices, first))| (Reverse(*devices), first.order));
        let grown = ranked.iter().take(SEEDS).map(|(seed, (_, first))| {
            let mut build = Build::default();
            build.grow(seed);
            let fitting = ranked.iter().filter(|(signature, _)| build.grow(signature));
            let devices: u128 = fitting.map(|(_, (devices, _))| u128::from(*devices)).sum();
            ((Reverse(devices), first.order), build)
        });
        grown
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, build)| build)
            .unwrap_or_default()
    }

    pub(super) fn admits_alike(&self, a: &Build, b: &Build, wanted: &Wanted) -> bool {
        self.0
            .keys()
            .all(|signature| a.admits(signature, wanted) == b.admits(signature, wanted))
    }

    pub(super) fn count_refused(&self, build: &Build, wanted: &Wanted, skipped: &mut Skipped) {
        for (signature, (devices, first)) in self
            .0
            .iter()
            .filter(|(signature, _)| !build.admits(signature, wanted))
        {
            let other_version = build.version.is_some() && build.version != signature.version;
            skipped.add(
                if other_version {
                    Cause::OtherVersion
                } else {
                    Cause::OtherBuild
                },
                *devices,
                first,
            );
        }
    }
}
