//! Counting how many devices used each method and class.

use crate::model::bits::Bits;
use crate::model::entry::Entry;

/// A count for each index, stored as binary digits: set `k` holds the indices whose count has bit
/// `k`. Adding a device is then a few word operations per 64 indices.
#[derive(Debug, Default)]
pub(super) struct Counts {
    digits: Vec<Bits>,
}

impl Counts {
    /// Adds `2^digit` to each of `indices`.
    fn add(&mut self, mut indices: Bits, mut digit: usize) {
        while !indices.is_empty() {
            self.digit(digit).half_add(&mut indices);
            digit += 1;
        }
    }

    fn digit(&mut self, digit: usize) -> &mut Bits {
        if self.digits.len() <= digit {
            self.digits.resize_with(digit + 1, Bits::default);
        }
        &mut self.digits[digit]
    }

    fn absorb(&mut self, other: Self) {
        for (digit, indices) in other.digits.into_iter().enumerate() {
            self.add(indices, digit);
        }
    }

    pub(super) fn get(&self, index: u32) -> u64 {
        let mut count = 0;
        for (digit, indices) in self.digits.iter().take(64).enumerate() {
            count |= u64::from(indices.contains(index)) << digit;
        }
        count
    }

    /// Sets the count of an index that has none yet.
    pub(super) fn set(&mut self, index: u32, count: u64) {
        for digit in (0..64).filter(|digit| count >> digit & 1 == 1) {
            self.digit(digit).insert(index);
        }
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
    pub(super) fn add_device(&mut self, entry: &Entry, numbers: &[u16]) {
        self.devices = self.devices.saturating_add(1);
        self.methods.add(entry.used(), 0);
        self.classes.add(entry.classes.indices.clone(), 0);
        self.classes.add(entry.class_defs.clone(), 0);
        self.descriptors
            .add(renumber(&entry.classes.extra, numbers), 0);
    }

    pub(super) fn absorb(&mut self, other: Self, numbers: &[u16]) {
        self.devices = self.devices.saturating_add(other.devices);
        self.methods.absorb(other.methods);
        self.classes.absorb(other.classes);
        for (digit, descriptors) in other.descriptors.digits.iter().enumerate() {
            self.descriptors.add(renumber(descriptors, numbers), digit);
        }
    }

    /// Drops from `entry` what fewer than `threshold` devices used. Classes not to preload stay,
    /// since one device's word is enough against preloading.
    pub(super) fn drop_rare(&self, entry: &mut Entry, threshold: u64) {
        let mut kept = entry.used();
        kept.retain(|method| self.methods.get(method) >= threshold);
        for plane in &mut entry.planes {
            plane.retain(|method| kept.contains(method));
        }
        entry
            .sites
            .retain(|site| kept.contains(site.method().into()));
        entry
            .classes
            .indices
            .retain(|class| self.classes.get(class) >= threshold);
        entry
            .class_defs
            .retain(|class| self.classes.get(class) >= threshold);
        entry
            .classes
            .extra
            .retain(|number| self.descriptors.get(number) >= threshold);
    }
}
