//! Reading a profile, one dex entry at a time.

use super::bits::Bits;
use super::cache::{self, Cache, InlineCache, Packed, Type};
use super::entry::{ClassSet, Entry};
use super::flags::Flags;
use super::identity::{DexId, Fingerprint};
use super::profile::Profile;

/// A view of one dex entry.
#[derive(Clone, Copy, Debug)]
pub struct Dex<'a> {
    pub(crate) profile: &'a Profile,
    pub(crate) key: &'a [u8],
    pub(crate) entry: &'a Entry,
}

impl Profile {
    /// The dex entries, in the order they were read or added.
    pub fn dexes(&self) -> impl ExactSizeIterator<Item = Dex<'_>> {
        self.entries.iter().map(|(key, entry)| Dex {
            profile: self,
            key,
            entry,
        })
    }

    /// The entry with exactly this key.
    pub fn dex(&self, key: &[u8]) -> Option<Dex<'_>> {
        let (key, entry) = self.entries.get_key_value(key)?;
        Some(Dex {
            profile: self,
            key,
            entry,
        })
    }
}

impl<'a> Dex<'a> {
    /// The profile that it is in.
    pub fn profile(self) -> &'a Profile {
        self.profile
    }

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

    /// Whether it has no method and no class.
    pub fn is_empty(self) -> bool {
        self.entry.is_empty()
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
        self.entry.methods_with(flags).len()
    }

    /// The inline caches of a method, ascending by dex pc.
    pub fn inline_caches(self, method: u32) -> impl Iterator<Item = (u16, InlineCache<'a>)> + 'a {
        // Only hot methods have caches, and their indices fit 16 bits.
        let hot_index = u16::try_from(method).ok();
        hot_index
            .into_iter()
            .flat_map(move |method| self.entry.sites.of(method))
            .map(move |site| (site.pc(), self.unpack_cache(site.cache)))
    }

    /// How many call sites have an inline cache.
    pub fn count_inline_caches(self) -> usize {
        self.entry.sites.len()
    }

    /// The classes: type ids ascending, then descriptors by their bytes.
    pub fn classes(self) -> impl Iterator<Item = Type<'a>> + 'a {
        self.members_of(&self.entry.classes)
    }

    /// The classes that must not be preloaded, in the same order. Android 16 records them.
    pub fn no_preload_classes(self) -> impl Iterator<Item = Type<'a>> + 'a {
        self.members_of(&self.entry.no_preload)
    }

    /// The classes of a 001 profile, which are positions among the dex's class definitions.
    pub fn class_defs(self) -> impl Iterator<Item = u16> + 'a {
        self.entry.class_defs.iter().map(|index| index as u16)
    }

    /// How many classes there are, however they are named.
    pub fn count_classes(self) -> usize {
        self.entry.class_count()
    }

    fn members_of(self, set: &'a ClassSet) -> impl Iterator<Item = Type<'a>> + 'a {
        let indices = set.indices.iter().map(|index| Type::Index(index as u16));
        let descriptors = self.in_byte_order(&set.extra).into_iter();
        indices.chain(
            descriptors.map(move |number| Type::Descriptor(&self.profile.extra[number as usize])),
        )
    }

    /// Numbers of extra descriptors, sorted by the descriptors' bytes.
    pub(crate) fn in_byte_order(self, numbers: &Bits) -> Vec<u32> {
        let mut numbers: Vec<_> = numbers.iter().collect();
        numbers.sort_unstable_by_key(|&number| &self.profile.extra[number as usize]);
        numbers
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

    /// Every inline cache, with its method and dex pc.
    pub(crate) fn sites(self) -> impl Iterator<Item = (u16, u16, InlineCache<'a>)> + 'a {
        self.entry
            .sites
            .iter()
            .map(move |site| (site.method(), site.pc(), self.unpack_cache(site.cache)))
    }
}

/// Entries are equal when they say the same of the same dex, whatever profiles they are in.
impl PartialEq for Dex<'_> {
    fn eq(&self, other: &Self) -> bool {
        let mut planes = self.entry.planes.iter().zip(&other.entry.planes);
        self.key == other.key
            && self.fingerprint() == other.fingerprint()
            && self.entry.flags_in_use() == other.entry.flags_in_use()
            && planes.all(|(own, other)| own == other)
            && self.classes().eq(other.classes())
            && self.no_preload_classes().eq(other.no_preload_classes())
            && self.entry.class_defs == other.entry.class_defs
            && self.sites().eq(other.sites())
    }
}

impl PartialEq for Profile {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version
            && self.entries.len() == other.entries.len()
            && self.dexes().all(|dex| other.dex(dex.key) == Some(dex))
    }
}

impl Eq for Profile {}
