//! Telling builds apart, and choosing the commonest.
//!
//! A device lists only the dex files it used, and two builds may share a dex that did not change.
//! So a build is not one list of checksums but a set of lists that do not contradict each other.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::input::{InputGroup, Origin};
use super::skipped::{Cause, Skipped};
use crate::key::{Escaped, Key};
use crate::model::identity::{DexId, Fingerprint};
use crate::model::profile::Profile;
use crate::version::Version;

/// The version of a profile and the dex files that it lists.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Signature {
    version: Version,
    /// Sorted, and without annotations unless `is_mixed`.
    dexes: Vec<DexId>,
    /// One dex appears under two annotations with different checksums, so no one build fits.
    is_mixed: bool,
}

impl Signature {
    pub(super) fn of(profile: &Profile) -> Self {
        let sorted_ids = |key_of: fn(&[u8]) -> &[u8]| {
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
        let mut dexes = sorted_ids(|key| Key::parse(key).base());
        let is_mixed = dexes.windows(2).any(|pair| pair[0].key == pair[1].key);
        if is_mixed {
            dexes = sorted_ids(|key| key);
        }
        Self {
            version: profile.version,
            dexes,
            is_mixed,
        }
    }
}

/// The APKs whose profiles the caller wants, each as the fingerprints of its dex files in order.
#[derive(Clone, Debug, Default)]
pub(super) struct WantedApks(Vec<Vec<Fingerprint>>);

impl WantedApks {
    #[cfg(feature = "apps")]
    pub(super) fn add_apk(&mut self, dexes: impl Iterator<Item = DexId>) {
        self.0.push(dexes.map(|dex| dex.fingerprint).collect());
    }

    pub(super) fn allows_anything(&self) -> bool {
        self.0.is_empty()
    }

    /// A profile may also cover split APKs that the caller did not give, so as many of its APKs
    /// must match as can.
    pub(super) fn allows(&self, signature: &Signature) -> bool {
        if self.allows_anything() {
            return true;
        }
        let mut by_apk: BTreeMap<_, Vec<&DexId>> = BTreeMap::new();
        for dex in &signature.dexes {
            by_apk
                .entry(Key::parse(&dex.key).apk())
                .or_default()
                .push(dex);
        }
        let matching = by_apk.values().filter(|listed| self.has_apk_with(listed));
        matching.count() >= by_apk.len().min(self.0.len())
    }

    fn has_apk_with(&self, listed: &[&DexId]) -> bool {
        self.0.iter().any(|apk| {
            listed.iter().all(|dex| {
                let position = (Key::parse(&dex.key).number() as usize).wrapping_sub(1);
                apk.get(position)
                    .is_some_and(|own| own.agrees_with(&dex.fingerprint))
            })
        })
    }
}

/// One version, and one fingerprint for each key. The default admits nothing.
#[derive(Debug, Default)]
pub(super) struct Build {
    version: Option<Version>,
    dexes: HashMap<Vec<u8>, Fingerprint>,
}

impl Build {
    pub(super) fn admits(&self, signature: &Signature, wanted: &WantedApks) -> bool {
        let is_known = |dex: &DexId| self.dexes.get(&dex.key) == Some(&dex.fingerprint);
        self.version == Some(signature.version)
            && !signature.is_mixed
            && signature.dexes.iter().all(is_known)
            && wanted.allows(signature)
    }

    /// Takes in `signature` unless it contradicts the build, and returns whether it did.
    fn try_extend(&mut self, signature: &Signature) -> bool {
        let fits = |dex: &DexId| {
            self.dexes
                .get(&dex.key)
                .is_none_or(|own| *own == dex.fingerprint)
        };
        if self.version.is_some_and(|own| own != signature.version)
            || !signature.dexes.iter().all(fits)
        {
            return false;
        }
        self.version = Some(signature.version);
        for dex in &signature.dexes {
            if !self.dexes.contains_key(&dex.key) {
                self.dexes.insert(dex.key.clone(), dex.fingerprint);
            }
        }
        true
    }
}

/// The devices that have each signature.
#[derive(Debug, Default)]
pub(super) struct Census(HashMap<Signature, InputGroup>);

impl Census {
    pub(super) fn add(&mut self, signature: Signature, devices: u64, origin: &Origin) {
        self.0
            .entry(signature)
            .or_insert_with(|| InputGroup::starting_at(origin))
            .add(devices, origin);
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (signature, group) in other.0 {
            self.add(signature, group.count, &group.first);
        }
    }

    /// Grows a build from each of the commonest signatures, and returns the one that most devices
    /// fit. Of equals, the one listed first wins.
    pub(super) fn commonest(&self, wanted: &WantedApks) -> Build {
        /// Each seed costs a walk over all signatures.
        const MAX_SEEDS: usize = 64;
        let mut ranked: Vec<_> = self.0.iter().collect();
        ranked.retain(|(signature, _)| !signature.is_mixed && wanted.allows(signature));
        ranked.sort_by_key(|(_, group)| (Reverse(group.count), group.first.order));

        let mut best = Build::default();
        let mut best_rank = None;
        for (seed, seed_group) in ranked.iter().take(MAX_SEEDS) {
            let mut build = Build::default();
            build.try_extend(seed);
            let mut devices = 0_u128;
            for (signature, group) in &ranked {
                if build.try_extend(signature) {
                    devices += u128::from(group.count);
                }
            }
            let rank = Some((devices, Reverse(seed_group.first.order)));
            if rank > best_rank {
                best = build;
                best_rank = rank;
            }
        }
        best
    }

    pub(super) fn admits_alike(&self, a: &Build, b: &Build, wanted: &WantedApks) -> bool {
        self.0
            .keys()
            .all(|signature| a.admits(signature, wanted) == b.admits(signature, wanted))
    }

    pub(super) fn count_refused(&self, build: &Build, wanted: &WantedApks, skipped: &mut Skipped) {
        for (signature, group) in &self.0 {
            if build.admits(signature, wanted) {
                continue;
            }
            let cause = match build.version {
                Some(version) if version != signature.version => Cause::OtherVersion,
                _ => Cause::OtherBuild,
            };
            skipped.add(cause, group.count, &group.first);
        }
    }

    /// Describes the builds by the dex that tells most of them apart, if there is more than one.
    pub(super) fn describe_builds(&self) -> Option<String> {
        const MAX_LISTED: usize = 5;
        let mut by_key: BTreeMap<&[u8], HashMap<Fingerprint, InputGroup>> = BTreeMap::new();
        let first_version = self
            .0
            .iter()
            .min_by_key(|(_, group)| group.first.order)?
            .0
            .version;
        for (signature, group) in self
            .0
            .iter()
            .filter(|(signature, _)| signature.version == first_version)
        {
            for dex in &signature.dexes {
                let builds = by_key.entry(&dex.key).or_default();
                let build = builds
                    .entry(dex.fingerprint)
                    .or_insert_with(|| InputGroup::starting_at(&group.first));
                build.add(group.count, &group.first);
            }
        }
        let (key, builds) = by_key
            .into_iter()
            .min_by_key(|(_, builds)| Reverse(builds.len()))?;
        let mut builds: Vec<_> = builds.into_iter().collect();
        builds.sort_by_key(|(fingerprint, group)| {
            (Reverse(group.count), group.first.order, *fingerprint)
        });
        if builds.len() < 2 {
            return None;
        }
        let mut text = format!(
            "the inputs are from {} builds, in which {} has",
            builds.len(),
            Escaped(key)
        );
        for (position, (fingerprint, group)) in builds.iter().enumerate().take(MAX_LISTED) {
            let (other, _) = &builds[usize::from(position == 0)];
            text += &format!(
                "\n  {}: {} of them (first: {})",
                fingerprint.distinction(other),
                group.count,
                group.first.path.display()
            );
        }
        Some(text)
    }
}
