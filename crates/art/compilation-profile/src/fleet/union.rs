//! A union of profiles that also counts how many devices used each method and class.

use foldhash::HashMap;

use crate::error::Result;
use crate::model::bits::Bits;
use crate::{Dex, Key, Metadata, Profile};

/// A count for each index, stored as binary digits: set `k` holds the indices whose count has bit
/// `k`. Adding a device is then a few word operations per 64 indices.
#[derive(Debug, Default)]
pub(super) struct Counts(Vec<Bits>);

impl Counts {
    /// Adds `2^digit` to each of `indices`.
    fn add(&mut self, mut indices: Bits, mut digit: usize) {
        while !indices.is_empty() {
            self.digit(digit).half_add(&mut indices);
            digit += 1;
        }
    }

    fn digit(&mut self, digit: usize) -> &mut Bits {
        if self.0.len() <= digit {
            self.0.resize_with(digit + 1, Bits::default);
        }
        &mut self.0[digit]
    }

    fn absorb(&mut self, other: Self) {
        other
            .0
            .into_iter()
            .enumerate()
            .for_each(|(digit, indices)| self.add(indices, digit));
    }

    pub(super) fn get(&self, index: u32) -> u64 {
        let digits = self.0.iter().take(64).enumerate();
        digits
            .map(|(digit, indices)| u64::from(indices.contains(index)) << digit)
            .sum()
    }

    /// Sets the count of an index that has none yet.
    pub(super) fn set(&mut self, index: u32, count: u64) {
        (0..64)
            .filter(|digit| count >> digit & 1 == 1)
            .for_each(|digit| self.digit(digit).insert(index));
    }
}

/// How many devices used each thing in one dex.
#[derive(Debug, Default)]
pub(super) struct Uses {
    pub(super) devices: u64,
    pub(super) methods: Counts,
    /// By type id, or in 001 by class definition.
    pub(super) classes: Counts,
    /// By their numbers in the union's profile.
    pub(super) descriptors: Counts,
}

/// Brings a set of descriptors into the union's numbering. `numbers` has the new number of each.
fn renumber(descriptors: &Bits, numbers: &[u16]) -> Bits {
    descriptors
        .iter()
        .map(|number| numbers[number as usize].into())
        .collect()
}

impl Uses {
    fn add_device(&mut self, dex: Dex<'_>, numbers: &[u16]) {
        self.devices = self.devices.saturating_add(1);
        self.methods.add(dex.entry.used(), 0);
        self.classes.add(dex.entry.classes.clone(), 0);
        self.classes.add(dex.entry.class_defs.clone(), 0);
        self.descriptors
            .add(renumber(&dex.entry.extra_classes, numbers), 0);
    }

    fn absorb(&mut self, other: Self, numbers: &[u16]) {
        self.devices = self.devices.saturating_add(other.devices);
        self.methods.absorb(other.methods);
        self.classes.absorb(other.classes);
        for (digit, descriptors) in other.descriptors.0.iter().enumerate() {
            self.descriptors.add(renumber(descriptors, numbers), digit);
        }
    }
}

/// The metadata of some profiles.
#[derive(Debug, Default)]
pub(super) enum Companion {
    #[default]
    None,
    Agreed(Metadata),
    Contradictory,
}

impl Companion {
    fn absorb(&mut self, other: Self) {
        *self = match (std::mem::take(self), other) {
            (Self::None, only) | (only, Self::None) => only,
            (Self::Agreed(mut ours), Self::Agreed(theirs))
                if ours.has_type_ids == theirs.has_type_ids =>
            {
                ours.entries.extend(theirs.entries);
                if ours.unite_repeats() {
                    Self::Agreed(ours)
                } else {
                    Self::Contradictory
                }
            }
            _ => Self::Contradictory,
        };
    }
}

#[derive(Debug, Default)]
pub(super) struct Union {
    pub(super) profile: Profile,
    pub(super) metadata: Companion,
    pub(super) devices: u64,
    /// By key. Absent for a single device, and when nobody asked for counts.
    pub(super) uses: Option<HashMap<Box<[u8]>, Uses>>,
}

impl Union {
    pub(super) fn of_device(profile: Profile, metadata: Option<Metadata>) -> Self {
        Self {
            profile,
            metadata: metadata.map_or(Companion::None, Companion::Agreed),
            devices: 1,
            uses: None,
        }
    }

    /// Adds `other`, or fails and changes nothing.
    pub(super) fn absorb(&mut self, other: Self, counting: bool) -> Result<()> {
        if counting {
            self.profile.check_merge(&other.profile)?;
            let numbers = self.profile.intern_all(&other.profile)?;
            let all = self.uses.get_or_insert_default();
            match other.uses {
                Some(uses) => uses
                    .into_iter()
                    .for_each(|(key, uses)| all.entry(key).or_default().absorb(uses, &numbers)),
                None => other.profile.dexes().for_each(|dex| {
                    all.entry(dex.key().into())
                        .or_default()
                        .add_device(dex, &numbers)
                }),
            }
        }
        self.profile.absorb(other.profile)?;
        self.metadata.absorb(other.metadata);
        self.devices = self.devices.saturating_add(other.devices);
        Ok(())
    }

    /// Drops what fewer than `threshold` devices used, and returns how many methods and classes.
    pub(super) fn drop_rare(&mut self, threshold: u64) -> (u64, u64) {
        let Some(all) = self.uses.take() else {
            return (0, 0);
        };
        let (mut methods, mut classes) = (0, 0);
        for (entry, uses) in self
            .profile
            .entries
            .iter_mut()
            .filter_map(|(key, entry)| Some((entry, all.get(key)?)))
        {
            let (mut kept, classes_before) = (entry.used(), entry.class_count());
            methods += kept.len();
            kept.retain(|method| uses.methods.get(method) >= threshold);
            methods -= kept.len();
            entry
                .planes
                .iter_mut()
                .for_each(|plane| plane.retain(|method| kept.contains(method)));
            entry
                .sites
                .retain(|site| kept.contains(site.method().into()));
            entry
                .classes
                .retain(|class| uses.classes.get(class) >= threshold);
            entry
                .class_defs
                .retain(|class| uses.classes.get(class) >= threshold);
            entry
                .extra_classes
                .retain(|number| uses.descriptors.get(number) >= threshold);
            classes += classes_before - entry.class_count();
        }
        self.profile.retain_dexes(|dex| {
            all.get(dex.key())
                .is_some_and(|uses| uses.devices >= threshold)
        });
        (methods as u64, classes as u64)
    }

    /// Orders everything by key, so that the order of merging leaves no trace.
    pub(super) fn sort(&mut self) {
        self.profile.sort_dexes();
        if let Companion::Agreed(metadata) = &mut self.metadata {
            metadata
                .entries
                .sort_by(|a, b| Key::rank(&a.key).cmp(&Key::rank(&b.key)));
        }
    }

    pub(super) fn finish(mut self) -> (Profile, Option<Metadata>) {
        self.sort();
        (
            self.profile,
            if let Companion::Agreed(metadata) = self.metadata {
                Some(metadata)
            } else {
                None
            },
        )
    }
}
