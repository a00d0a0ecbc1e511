//! Uniting profiles, and the edits that renumber their entries.

use super::build::{check_descriptor_count, check_dex_count};
use super::cache::{self, Cache};
use super::dex::Dex;
use super::profile::Profile;
use crate::error::{Error, ErrorKind, Result};
use crate::key::{Escaped, Key};

impl Profile {
    /// Adds everything in `other`: flags, classes and inline caches are united by whole key, as in
    /// ART's `MergeWith`. The content of the result does not depend on the order of merging.
    ///
    /// # Errors
    /// Fails, leaving this profile as it was, if a key stands for two different dex files, or if
    /// `other` has [unknown sections](Self::unknown_sections), or entries of another version.
    pub fn merge(&mut self, other: &Profile) -> Result<()> {
        self.check_merge(other)?;
        let mut positions = Vec::with_capacity(other.entries.len());
        for (key, entry) in &other.entries {
            positions.push(self.position(key, entry.fingerprint)?);
        }
        let numbers = self.intern_all(other)?;
        let renumber = |packed| {
            Some(match cache::unpack(packed) {
                (cache::OWN, _) => packed,
                (cache::EXTRA, number) => cache::pack(cache::EXTRA, numbers[usize::from(number)]),
                (owner, index) => cache::pack(positions[usize::from(owner)] as u16, index),
            })
        };
        let same_positions = positions.iter().copied().eq(0..positions.len());
        let same_numbers = numbers.iter().copied().eq(0..numbers.len() as u16);
        for (&position, theirs) in positions.iter().zip(other.entries.values()) {
            let ours = &mut self.entries[position];
            for (bit, plane) in theirs.planes.iter().enumerate() {
                ours.plane_mut(bit).unite(plane);
            }
            if same_positions && same_numbers {
                ours.sites.unite(&theirs.sites, |cache| cache);
            } else {
                ours.sites
                    .unite(&theirs.sites, |cache| cache.translate(renumber));
            }
            ours.classes.unite(&theirs.classes, &numbers);
            ours.no_preload.unite(&theirs.no_preload, &numbers);
            ours.class_defs.unite(&theirs.class_defs);
        }
        Ok(())
    }

    /// This profile's number for each extra descriptor of `other`. New ones are added.
    pub(crate) fn intern_all(&mut self, other: &Profile) -> Result<Vec<u16>> {
        other.extra.iter().map(|text| self.intern(text)).collect()
    }

    pub(crate) fn check_same_version(&self, other: &Profile) -> Result<()> {
        if self.version == other.version {
            return Ok(());
        }
        let reason = format!(
            "version {} cannot be merged into version {}",
            other.version, self.version
        );
        Err(Error::new(ErrorKind::VersionMismatch, reason))
    }

    pub(crate) fn check_merge(&self, other: &Profile) -> Result<()> {
        other.check_sections()?;
        if !other.entries.is_empty() {
            self.check_same_version(other)?;
        }
        let mut dexes = self.entries.len();
        for (key, theirs) in &other.entries {
            match self.entries.get(key) {
                Some(ours) if ours.fingerprint == theirs.fingerprint => {}
                Some(ours) => return Err(theirs.fingerprint.mismatch(&ours.fingerprint, key)),
                None => dexes += 1,
            }
        }
        check_dex_count(dexes)?;
        check_descriptor_count(self.extra.len() + other.extra.difference(&self.extra).count())
    }

    /// Drops the entries that `keep` refuses. A cache with a type from one of them becomes missing.
    pub fn retain_dexes(&mut self, mut keep: impl FnMut(Dex<'_>) -> bool) {
        let kept: Vec<_> = self
            .dexes()
            .enumerate()
            .filter(|&(_, dex)| keep(dex))
            .map(|(at, _)| at)
            .collect();
        self.rearrange(&kept);
    }

    /// Puts the entries in the order of their APK, so that equal profiles encode to equal bytes.
    pub fn sort_dexes(&mut self) {
        let mut order: Vec<_> = (0..self.entries.len()).collect();
        order.sort_by_cached_key(|&at| Key::rank(self.key_at(at)));
        self.rearrange(&order);
    }

    /// Keeps the entries at the positions in `order`, in that order.
    fn rearrange(&mut self, order: &[usize]) {
        if order.iter().copied().eq(0..self.entries.len()) {
            return;
        }
        let mut moved = vec![None; self.entries.len()];
        for (new, &old) in order.iter().enumerate() {
            moved[old] = Some(new as u16);
        }
        let mut old: Vec<_> = self.entries.drain(..).map(Some).collect();
        self.entries
            .extend(order.iter().filter_map(|&at| old[at].take()));
        self.translate_caches(|packed| match cache::unpack(packed) {
            (cache::OWN | cache::EXTRA, _) => Some(packed),
            (owner, index) => moved[usize::from(owner)].map(|owner| cache::pack(owner, index)),
        });
    }

    /// Renumbers the types of every cache, and returns how many caches became missing.
    pub(crate) fn translate_caches(
        &mut self,
        renumber: impl Fn(cache::Packed) -> Option<cache::Packed>,
    ) -> usize {
        let mut lost = 0;
        for entry in self.entries.values_mut() {
            entry.sites.retain(|site| {
                let translated = site.cache.translate(&renumber);
                lost += usize::from(translated == Cache::MISSING && site.cache != Cache::MISSING);
                site.cache = translated;
                true
            });
        }
        lost
    }

    /// Gives every entry the key that `rename` returns for it, all at once.
    ///
    /// # Errors
    /// Fails, changing nothing, if two entries would share a key or a key is invalid.
    pub fn rename_dexes(&mut self, mut rename: impl FnMut(Dex<'_>) -> Vec<u8>) -> Result<()> {
        let mut renamed = Profile::new(self.version);
        for dex in self.dexes() {
            let key = rename(dex);
            if renamed.entries.contains_key(key.as_slice()) {
                let message = format!("two entries would have the key {}", Escaped(&key));
                return Err(Error::new(ErrorKind::DexMismatch, message));
            }
            renamed.position(&key, dex.fingerprint())?;
        }
        let entries = std::mem::take(&mut self.entries).into_values();
        self.entries = renamed.entries.into_keys().zip(entries).collect();
        Ok(())
    }
}
