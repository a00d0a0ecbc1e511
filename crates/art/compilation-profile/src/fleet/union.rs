//! A union of profiles, with its metadata and its counts of uses.

use foldhash::HashMap;

use super::counts::Uses;
use crate::error::Result;
use crate::key::Key;
use crate::metadata::Metadata;
use crate::model::profile::Profile;

/// The metadata of some profiles.
#[derive(Debug, Default)]
pub(super) enum UnitedMetadata {
    #[default]
    None,
    Agreed(Metadata),
    Contradictory,
}

impl UnitedMetadata {
    fn absorb(&mut self, other: Self) {
        *self = match (std::mem::take(self), other) {
            (Self::None, only) | (only, Self::None) => only,
            (Self::Agreed(mut ours), Self::Agreed(theirs)) if ours.version == theirs.version => {
                ours.entries.extend(theirs.entries);
                match ours.unite_repeats() {
                    Ok(()) => Self::Agreed(ours),
                    Err(_) => Self::Contradictory,
                }
            }
            _ => Self::Contradictory,
        };
    }
}

/// Whether a union counts the devices that used each method and class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counting {
    On,
    Off,
}

/// How much a threshold dropped.
#[derive(Default)]
pub(super) struct Dropped {
    pub(super) methods: u64,
    pub(super) classes: u64,
}

#[derive(Debug)]
pub(super) struct Union {
    pub(super) profile: Profile,
    pub(super) metadata: UnitedMetadata,
    pub(super) devices: u64,
    /// By key. Absent for a single device, and when nobody asked for counts.
    pub(super) uses: Option<HashMap<Box<[u8]>, Uses>>,
}

impl Union {
    /// One device, or none if the profile lists no dex.
    pub(super) fn of_device(profile: Profile, metadata: Option<Metadata>) -> Self {
        Self {
            devices: u64::from(!profile.entries.is_empty()),
            profile,
            metadata: metadata.map_or(UnitedMetadata::None, UnitedMetadata::Agreed),
            uses: None,
        }
    }

    /// Adds `other` to the union in `slot`, or fails and changes nothing.
    pub(super) fn absorb_into(
        slot: &mut Option<Self>,
        other: Self,
        counting: Counting,
    ) -> Result<()> {
        if slot.is_none() && counting == Counting::Off {
            // This spares a copy, which for one large profile is most of the work.
            *slot = Some(other);
            return Ok(());
        }
        let union =
            slot.get_or_insert_with(|| Self::of_device(Profile::new(other.profile.version), None));
        union.absorb(other, counting)
    }

    fn absorb(&mut self, other: Self, counting: Counting) -> Result<()> {
        self.profile.check_same_version(&other.profile)?;
        self.profile.merge(&other.profile)?;
        if counting == Counting::On {
            let numbers = self.profile.intern_all(&other.profile)?;
            let all = self.uses.get_or_insert_default();
            if let Some(counted) = other.uses {
                for (key, uses) in counted {
                    all.entry(key).or_default().absorb(uses, &numbers);
                }
            } else {
                for (key, entry) in other.profile.entries {
                    all.entry(key).or_default().add_device(&entry, &numbers);
                }
            }
        }
        self.metadata.absorb(other.metadata);
        self.devices = self.devices.saturating_add(other.devices);
        Ok(())
    }

    /// Makes this a 015 profile with the keys of a device, taking what that needs from `names`.
    #[cfg(feature = "apps")]
    pub(super) fn convert_for_device(mut self, names: &crate::names::Names<'_>) -> Result<Self> {
        let old_keys: Vec<_> = self.profile.entries.keys().cloned().collect();
        (self.profile, _) = names.transcode(
            self.profile,
            crate::version::Version::V015,
            Some(b"base.apk"),
        )?;
        if let Some(uses) = &mut self.uses {
            let renamed = old_keys.iter().zip(self.profile.entries.keys());
            *uses = renamed
                .filter_map(|(old, new)| Some((new.clone(), uses.remove(old)?)))
                .collect();
        }
        Ok(self)
    }

    /// Drops what fewer than `threshold` devices used.
    pub(super) fn drop_rare(&mut self, threshold: u64) -> Dropped {
        let mut dropped = Dropped::default();
        let Some(all) = self.uses.take() else {
            return dropped;
        };
        for (key, entry) in &mut self.profile.entries {
            let Some(uses) = all.get(key) else { continue };
            let methods_before = entry.used().len();
            let classes_before = entry.class_count();
            uses.drop_rare(entry, threshold);
            dropped.methods += (methods_before - entry.used().len()) as u64;
            dropped.classes += (classes_before - entry.class_count()) as u64;
        }
        self.profile.retain_dexes(|dex| {
            !dex.is_empty()
                || all
                    .get(dex.key())
                    .is_some_and(|uses| uses.devices >= threshold)
        });
        dropped
    }

    /// Orders everything by key, so that the order of merging leaves no trace.
    pub(super) fn sort(&mut self) {
        self.profile.sort_dexes();
        if let UnitedMetadata::Agreed(metadata) = &mut self.metadata {
            metadata
                .entries
                .sort_by(|a, b| Key::rank(&a.key).cmp(&Key::rank(&b.key)));
        }
    }
}
