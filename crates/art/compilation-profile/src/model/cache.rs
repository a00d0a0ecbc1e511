//! Inline caches: the receiver types seen at call sites.

/// A receiver type or a class, as seen from one dex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Type<'a> {
    /// A type id of the dex itself.
    Index(u16),
    /// A type id of the dex with this key. Versions 005 to 012, in caches only.
    Foreign(&'a [u8], u16),
    /// A class for which the dex has no type id. Versions 015 and 016.
    Descriptor(&'a [u8]),
}

/// What one call site has seen. When two are merged, the variant that is listed later wins, as in
/// ART's `DexPcData`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InlineCache<'a> {
    /// Up to four types. Adding a fifth makes the site megamorphic.
    Types(Vec<Type<'a>>),
    /// Too many types to be worth inlining.
    Megamorphic,
    /// A type that the profile cannot name.
    Missing,
}

/// A [`Type`] within one profile: an owner in the high half and an index in the low half. The owner
/// is the position of another dex, [`OWN`] or [`EXTRA`].
pub(crate) type Packed = u32;

/// The owner of a type id of the dex that holds the cache.
pub(crate) const OWN: u16 = 0xfffe;
/// The owner of an index into the profile's extra descriptors.
pub(crate) const EXTRA: u16 = 0xffff;
const VACANT: Packed = u32::MAX;

pub(crate) fn pack(owner: u16, index: u16) -> Packed {
    u32::from(owner) << 16 | u32::from(index)
}

pub(crate) fn unpack(packed: Packed) -> (u16, u16) {
    ((packed >> 16) as u16, packed as u16)
}

/// An [`InlineCache`] without allocation: ascending types, then vacant slots. The two other states
/// are patterns that no list can have, with a vacant slot first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cache([Packed; 4]);

impl Cache {
    pub(crate) const EMPTY: Self = Self([VACANT; 4]);
    pub(crate) const MEGAMORPHIC: Self = Self([VACANT, 0, 0, 0]);
    pub(crate) const MISSING: Self = Self([VACANT, 1, 1, 1]);

    fn is_list(&self) -> bool {
        self.0[0] != VACANT || self.0[1] == VACANT
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = Packed> + use<> {
        self.0.into_iter().take_while(|&packed| packed != VACANT)
    }

    #[inline]
    pub(crate) fn add(&mut self, packed: Packed) {
        if *self == Self::EMPTY {
            self.0[0] = packed;
        } else if self.is_list() && !self.0.contains(&packed) {
            if self.0[3] == VACANT {
                self.0[3] = packed;
                self.0.sort_unstable();
            } else {
                *self = Self::MEGAMORPHIC;
            }
        }
    }

    #[inline]
    pub(crate) fn unite(&mut self, other: Self) {
        if *self == other || *self == Self::MISSING {
            return;
        }
        if !other.is_list() {
            *self = other;
            return;
        }
        for packed in other.types() {
            self.add(packed);
        }
    }

    /// Renumbers the types. One that has no new number makes the cache missing.
    #[inline]
    pub(crate) fn translate(self, mut renumber: impl FnMut(Packed) -> Option<Packed>) -> Self {
        if !self.is_list() {
            return self;
        }
        let mut translated = Self::EMPTY;
        for packed in self.types() {
            let Some(packed) = renumber(packed) else {
                return Self::MISSING;
            };
            translated.add(packed);
        }
        translated
    }
}
