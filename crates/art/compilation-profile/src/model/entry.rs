//! The data of one dex: ART's `DexFileData`.

use super::bits::Bits;
use super::flags::Flags;
use super::identity::Fingerprint;
use super::sites::Sites;

/// The bit of [`Flags::HOT`].
pub(crate) const HOT_BIT: usize = 0;

/// A set of classes.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClassSet {
    /// Type ids of the dex.
    pub(crate) indices: Bits,
    /// Numbers of the profile's extra descriptors.
    pub(crate) extra: Bits,
}

impl ClassSet {
    pub(crate) fn len(&self) -> usize {
        self.indices.len() + self.extra.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.indices.is_empty() && self.extra.is_empty()
    }

    /// Adds `other`. `numbers` has this profile's number for each extra descriptor of the other's.
    pub(crate) fn unite(&mut self, other: &Self, numbers: &[u16]) {
        self.indices.unite(&other.indices);
        for number in other.extra.iter() {
            self.extra.insert(numbers[number as usize].into());
        }
    }
}

/// The data of one dex. Positions and descriptor numbers in it belong to its profile.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub(crate) fingerprint: Fingerprint,
    /// For each flag, by its bit, the methods that have it. Those past the end are empty.
    pub(crate) planes: Vec<Bits>,
    pub(crate) sites: Sites,
    pub(crate) classes: ClassSet,
    /// The classes that must not be preloaded.
    pub(crate) no_preload: ClassSet,
    /// The classes of version 001, as positions among the dex's class definitions.
    pub(crate) class_defs: Bits,
}

impl Entry {
    pub(crate) fn plane_mut(&mut self, bit: usize) -> &mut Bits {
        if self.planes.len() <= bit {
            self.planes.resize_with(bit + 1, Bits::default);
        }
        &mut self.planes[bit]
    }

    /// Adds `methods` to the plane of `bit`, without copying if that is still empty.
    pub(crate) fn mark(&mut self, bit: usize, methods: Bits) {
        if methods.is_empty() {
            return;
        }
        let plane = self.plane_mut(bit);
        if plane.is_empty() {
            *plane = methods;
        } else {
            plane.unite(&methods);
        }
    }

    pub(crate) fn hot(&self) -> impl Iterator<Item = u32> + '_ {
        self.planes.get(HOT_BIT).into_iter().flat_map(Bits::iter)
    }

    /// The methods that have at least one of `flags`.
    pub(crate) fn methods_with(&self, flags: Flags) -> Bits {
        let mut methods = Bits::default();
        for (bit, plane) in self.planes.iter().enumerate() {
            if flags.bits() >> bit & 1 == 1 {
                methods.unite(plane);
            }
        }
        methods
    }

    /// The methods that have any flag.
    pub(crate) fn used(&self) -> Bits {
        self.methods_with(Flags::ALL)
    }

    pub(crate) fn flags(&self, method: u32) -> Flags {
        let mut bits = 0;
        for (bit, plane) in self.planes.iter().enumerate() {
            bits |= u16::from(plane.contains(method)) << bit;
        }
        Flags::from_bits(bits)
    }

    /// The flags that at least one method has.
    pub(crate) fn flags_in_use(&self) -> u16 {
        let mut bits = 0;
        for (bit, plane) in self.planes.iter().enumerate() {
            bits |= u16::from(!plane.is_empty()) << bit;
        }
        bits
    }

    pub(crate) fn class_count(&self) -> usize {
        self.classes.len() + self.class_defs.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.flags_in_use() == 0 && self.class_count() == 0 && self.no_preload.is_empty()
    }
}
