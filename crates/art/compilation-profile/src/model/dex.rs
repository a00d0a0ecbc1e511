//! One dex entry of a profile.

use std::fmt;

use super::bits::Bits;
use super::cache::{self, Cache, InlineCache, Packed, Sites, Type};
use super::{Flags, Profile};
use crate::{Error, ErrorKind, Escaped, Version};

/// Tells one dex file from another under the same key. The counts are absent where the format
/// does not record them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Fingerprint {
    /// The CRC-32 of the dex's entry in its APK.
    pub checksum: u32,
    /// How many type ids the dex has.
    pub type_ids: Option<u32>,
    /// How many method ids the dex has.
    pub method_ids: Option<u32>,
}

impl Fingerprint {
    /// Whether the two can be the same dex: they agree on all that both record.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let agree = |a: Option<u32>, b: Option<u32>| a.zip(b).is_none_or(|(a, b)| a == b);
        self.checksum == other.checksum
            && agree(self.type_ids, other.type_ids)
            && agree(self.method_ids, other.method_ids)
    }

    /// Keeps the fields that `version` records.
    pub(crate) fn for_version(self, version: Version) -> Self {
        Self {
            checksum: self.checksum,
            type_ids: self.type_ids.filter(|_| version.has_type_ids()),
            method_ids: self.method_ids.filter(|_| version.has_method_ids()),
        }
    }

    /// The error for `key` arriving with this fingerprint when it has `expected` already.
    pub(crate) fn mismatch(&self, expected: &Self, key: &[u8]) -> Error {
        let count = |count: Option<u32>| count.unwrap_or(0);
        let difference = if self.checksum != expected.checksum {
            format!(
                "checksum {:08x}, not {:08x}",
                self.checksum, expected.checksum
            )
        } else if self.method_ids != expected.method_ids {
            format!(
                "{} method ids, not {}",
                count(self.method_ids),
                count(expected.method_ids)
            )
        } else {
            format!(
                "{} type ids, not {}",
                count(self.type_ids),
                count(expected.type_ids)
            )
        };
        Error::new(
            ErrorKind::DexMismatch,
            format!(
                "{} has {difference}: it is from another build",
                Escaped(key)
            ),
        )
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |count: Option<u32>| count.map_or("-".to_owned(), |count| count.to_string());
        write!(
            f,
            "checksum={:08x} types={} methods={}",
            self.checksum,
            count(self.type_ids),
            count(self.method_ids)
        )
    }
}

/// Names a dex file to a profile.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DexId {
    pub(crate) key: Vec<u8>,
    pub(crate) fingerprint: Fingerprint,
}

impl DexId {
    /// A dex with this key and checksum, and these numbers of type ids and method ids.
    pub fn new(key: impl Into<Vec<u8>>, checksum: u32, type_ids: u32, method_ids: u32) -> Self {
        let fingerprint = Fingerprint {
            checksum,
            type_ids: Some(type_ids),
            method_ids: Some(method_ids),
        };
        Self {
            key: key.into(),
            fingerprint,
        }
    }

    /// The same dex under another key.
    pub fn with_key(&self, key: impl Into<Vec<u8>>) -> Self {
        Self {
            key: key.into(),
            fingerprint: self.fingerprint,
        }
    }

    /// The key, such as `base.apk!classes2.dex`.
    pub fn key(&self) -> &[u8] {
        &self.key
    }

    /// The checksum and counts.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }
}

/// The data of one dex. Positions and descriptor numbers in it belong to its profile.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub(crate) fingerprint: Fingerprint,
    /// The methods with each flag, by its bit. Missing planes are empty.
    pub(crate) planes: Vec<Bits>,
    pub(crate) sites: Sites,
    pub(crate) classes: Bits,
    /// Numbers of extra descriptors.
    pub(crate) extra_classes: Bits,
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
        if !methods.is_empty() {
            match self.plane_mut(bit) {
                plane if plane.is_empty() => *plane = methods,
                plane => plane.unite(&methods),
            }
        }
    }

    pub(crate) fn hot(&self) -> impl Iterator<Item = u32> + '_ {
        self.planes.first().into_iter().flat_map(Bits::iter)
    }

    /// The methods that have any flag.
    pub(crate) fn used(&self) -> Bits {
        let mut used = Bits::default();
        self.planes.iter().for_each(|plane| used.unite(plane));
        used
    }

    pub(crate) fn flags(&self, method: u32) -> Flags {
        let planes = self.planes.iter().enumerate();
        Flags::from_bits(
            planes
                .map(|(bit, plane)| u16::from(plane.contains(method)) << bit)
                .sum(),
        )
    }

    /// The flags that at least one method has.
    pub(crate) fn flags_in_use(&self) -> u16 {
        self.planes
            .iter()
            .enumerate()
            .map(|(bit, plane)| u16::from(!plane.is_empty()) << bit)
            .sum()
    }

    pub(crate) fn class_count(&self) -> usize {
        self.classes.len() + self.extra_classes.len() + self.class_defs.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.flags_in_use() == 0 && self.class_count() == 0
    }
}

/// A view of one dex entry.
#[derive(Clone, Copy, Debug)]
pub struct Dex<'a> {
    pub(crate) profile: &'a Profile,
    pub(crate) key: &'a [u8],
    pub(crate) entry: &'a Entry,
}

impl<'a> Dex<'a> {
    /// The key, such as `base.apk!classes2.dex`.
    pub fn key(self) -> &'a [u8] {
        self.key
    }

    /// The checksum and counts.
    pub fn fingerprint(self) -> Fingerprint {
        self.entry.fingerprint
    }

    /// The key and fingerprint together.
    pub fn id(self) -> DexId {
        DexId {
            key: self.key.to_vec(),
            fingerprint: self.fingerprint(),
        }
    }

    /// The flags of a method, which are empty if the profile does not hold it.
    pub fn flags(self, method: u32) -> Flags {
        self.entry.flags(method)
    }

    /// Every method that has a flag, ascending.
    pub fn methods(self) -> impl Iterator<Item = (u32, Flags)> + 'a {
        self.entry
            .used()
            .into_members()
            .map(move |method| (method, self.flags(method)))
    }

    /// How many methods have at least one of `flags`.
    pub fn count_methods(self, flags: Flags) -> usize {
        let mut found = Bits::default();
        for (_, plane) in self
            .entry
            .planes
            .iter()
            .enumerate()
            .filter(|(bit, _)| flags.bits() >> bit & 1 == 1)
        {
            found.unite(plane);
        }
        found.len()
    }

    /// The inline caches of a method, ascending by dex pc.
    pub fn inline_caches(self, method: u32) -> impl Iterator<Item = (u16, InlineCache<'a>)> + 'a {
        let sites = u16::try_from(method).map_or(&[][..], |method| self.entry.sites.of(method));
        sites
            .iter()
            .map(move |site| (site.pc(), self.unpack_cache(site.cache)))
    }

    /// How many call sites have an inline cache.
    pub fn count_inline_caches(self) -> usize {
        self.entry.sites.all().len()
    }

    /// The classes: type ids ascending, then descriptors by their bytes.
    pub fn classes(self) -> impl Iterator<Item = Type<'a>> + 'a {
        let indices = self
            .entry
            .classes
            .iter()
            .map(|index| Type::Index(index as u16));
        let descriptor = move |number| Type::Descriptor(&self.profile.extra[number as usize]);
        indices.chain(self.descriptor_numbers().map(descriptor))
    }

    /// The classes of a 001 profile, which are positions among the dex's class definitions.
    pub fn class_defs(self) -> impl Iterator<Item = u16> + 'a {
        self.entry.class_defs.iter().map(|index| index as u16)
    }

    /// How many classes there are, however they are named.
    pub fn count_classes(self) -> usize {
        self.entry.class_count()
    }

    /// The profile's numbers for the classes named by descriptor, in the order of their bytes.
    pub(crate) fn descriptor_numbers(self) -> impl Iterator<Item = u32> + use<> {
        let mut numbers: Vec<_> = self.entry.extra_classes.iter().collect();
        numbers.sort_unstable_by_key(|&number| &self.profile.extra[number as usize]);
        numbers.into_iter()
    }

    fn unpack_type(self, packed: Packed) -> Type<'a> {
        match cache::unpack(packed) {
            (cache::OWN, index) => Type::Index(index),
            (cache::EXTRA, number) => Type::Descriptor(&self.profile.extra[usize::from(number)]),
            (position, index) => Type::Foreign(self.profile.key_at(position.into()), index),
        }
    }

    fn unpack_cache(self, cache: Cache) -> InlineCache<'a> {
        match cache {
            Cache::MISSING => InlineCache::Missing,
            Cache::MEGAMORPHIC => InlineCache::Megamorphic,
            list => {
                let mut types: Vec<_> = list
                    .types()
                    .map(|packed| self.unpack_type(packed))
                    .collect();
                types.sort_unstable();
                InlineCache::Types(types)
            }
        }
    }

    fn sites(self) -> impl Iterator<Item = (u16, u16, InlineCache<'a>)> + 'a {
        self.entry
            .sites
            .all()
            .iter()
            .map(move |site| (site.method(), site.pc(), self.unpack_cache(site.cache)))
    }
}

/// Entries are equal when they say the same of the same dex, whatever profiles they are in.
impl PartialEq for Dex<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
            && self.fingerprint() == other.fingerprint()
            && self.entry.flags_in_use() == other.entry.flags_in_use()
            && self
                .entry
                .planes
                .iter()
                .zip(&other.entry.planes)
                .all(|(a, b)| a == b)
            && self.classes().eq(other.classes())
            && self.entry.class_defs == other.entry.class_defs
            && self.sites().eq(other.sites())
    }
}
