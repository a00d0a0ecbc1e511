//! Adding to a profile. A call that fails changes nothing.

use super::cache::{self, Cache, InlineCache, Type};
use super::entry::{ClassSet, Entry, HOT_BIT};
use super::flags::Flags;
use super::identity::{DexId, Fingerprint};
use super::profile::Profile;
use super::sites::Site;
use crate::descriptor::check_descriptor;
use crate::error::{Error, Result};
use crate::key::Escaped;
use crate::version::{MAX_DEX_ENTRIES, Version};

/// Classes named by descriptor in one profile, whose count is stored in 16 bits.
const MAX_EXTRA_DESCRIPTORS: usize = 65_535;

impl Profile {
    /// Lists a dex, so that it is written even if it gets no data. The other `add_` methods do this
    /// themselves.
    ///
    /// # Errors
    /// Like every `add_` method, this fails with [`DexMismatch`](crate::ErrorKind::DexMismatch) if the
    /// key already stands for another dex, and if the profile's version cannot hold the addition.
    pub fn add_dex(&mut self, dex: &DexId) -> Result<()> {
        self.position(&dex.key, self.fingerprint_of(dex)?)?;
        Ok(())
    }

    /// Gives a method more flags. In 001 and 005 any flag makes it hot, and app profiles leave out
    /// the boot flags.
    pub fn add_method(&mut self, dex: &DexId, method: u32, flags: Flags) -> Result<()> {
        let fingerprint = self.fingerprint_of(dex)?;
        let bits = if self.version.has_method_ids() {
            flags.bits() & self.version.flag_mask()
        } else {
            u16::from(!flags.is_empty())
        };
        check_method(self.version, &fingerprint, method, Flags::from_bits(bits))?;
        let position = self.position(&dex.key, fingerprint)?;
        for bit in (0..16).filter(|bit| bits >> bit & 1 == 1) {
            self.entries[position].plane_mut(bit).insert(method);
        }
        Ok(())
    }

    /// Adds a class, by type id or (015 and 016) by descriptor.
    pub fn add_class(&mut self, dex: &DexId, class: Type<'_>) -> Result<()> {
        self.add_to_set(dex, class, |entry| &mut entry.classes)
    }

    /// Adds a class that must not be preloaded. Only 015 and 016 can hold those.
    pub fn add_no_preload_class(&mut self, dex: &DexId, class: Type<'_>) -> Result<()> {
        if !self.version.has_type_ids() {
            return Err(Error::unsupported(format!(
                "version {} cannot list classes not to preload",
                self.version
            )));
        }
        self.add_to_set(dex, class, |entry| &mut entry.no_preload)
    }

    fn add_to_set(
        &mut self,
        dex: &DexId,
        class: Type<'_>,
        set_of: fn(&mut Entry) -> &mut ClassSet,
    ) -> Result<()> {
        let version = self.version;
        let fingerprint = self.fingerprint_of(dex)?;
        if version == Version::V001 || matches!(class, Type::Foreign(..)) {
            return Err(Error::unsupported(format!(
                "version {version} cannot list a class that way"
            )));
        }
        self.check_type(&fingerprint, class)?;
        let position = self.position(&dex.key, fingerprint)?;
        let packed = self.pack_type(position, class)?;
        let set = set_of(&mut self.entries[position]);
        match cache::unpack(packed) {
            (cache::EXTRA, number) => set.extra.insert(number.into()),
            (_, index) => set.indices.insert(index.into()),
        }
        Ok(())
    }

    /// Adds a class to a 001 profile, by its position among the dex's class definitions.
    pub fn add_class_def(&mut self, dex: &DexId, index: u16) -> Result<()> {
        let version = self.version;
        let fingerprint = self.fingerprint_of(dex)?;
        if version != Version::V001 {
            return Err(Error::unsupported(format!(
                "version {version} lists classes by type id, not by definition"
            )));
        }
        let position = self.position(&dex.key, fingerprint)?;
        self.entries[position].class_defs.insert(index.into());
        Ok(())
    }

    /// Unites `seen` with the cache of a call site, and makes its method hot. A type that this
    /// version has no way to name makes the cache missing.
    pub fn add_inline_cache(
        &mut self,
        dex: &DexId,
        method: u16,
        pc: u16,
        seen: &InlineCache<'_>,
    ) -> Result<()> {
        let version = self.version;
        let fingerprint = self.fingerprint_of(dex)?;
        if version == Version::V001 {
            return Err(Error::unsupported("version 001 has no inline caches"));
        }
        check_method(version, &fingerprint, method.into(), Flags::HOT)?;
        let has_name = |kind: &Type<'_>| match kind {
            Type::Index(_) => true,
            Type::Foreign(..) => !version.has_type_ids(),
            Type::Descriptor(_) => version.has_type_ids(),
        };
        let mut cache = Cache::EMPTY;
        let mut types: &[Type<'_>] = &[];
        match seen {
            InlineCache::Types(listed) if listed.iter().all(has_name) => types = listed,
            InlineCache::Megamorphic => cache = Cache::MEGAMORPHIC,
            _ => cache = Cache::MISSING,
        }
        for &kind in types {
            self.check_type(&fingerprint, kind)?;
        }
        let position = self.position(&dex.key, fingerprint)?;
        for &kind in types {
            cache.add(self.pack_type(position, kind)?);
        }
        let entry = &mut self.entries[position];
        entry.plane_mut(HOT_BIT).insert(method.into());
        entry.sites.add(Site::new(method, pc, cache));
        Ok(())
    }

    /// The fingerprint of `dex` as this profile's version records it.
    fn fingerprint_of(&self, dex: &DexId) -> Result<Fingerprint> {
        let version = self.version;
        let fingerprint = dex.fingerprint.for_version(version);
        let lacking = if version.has_type_ids() && fingerprint.type_ids.is_none() {
            "type"
        } else if version.has_method_ids() && fingerprint.method_ids.is_none() {
            "method"
        } else {
            return Ok(fingerprint);
        };
        let key = Escaped(&dex.key);
        Err(Error::unsupported(format!(
            "version {version} needs the number of {lacking} ids of {key}"
        )))
    }

    /// Finds or adds the entry for `key`.
    pub(crate) fn position(&mut self, key: &[u8], fingerprint: Fingerprint) -> Result<usize> {
        if let Some((position, _, entry)) = self.entries.get_full(key) {
            if entry.fingerprint != fingerprint {
                return Err(fingerprint.mismatch(&entry.fingerprint, key));
            }
            return Ok(position);
        }
        let version = self.version;
        let limit = version.max_key_length();
        if !(1..=limit).contains(&key.len()) {
            return Err(Error::malformed(format!(
                "a key of {} bytes: version {version} has a limit of 1 to {limit}",
                key.len()
            )));
        }
        if version.has_type_ids() && key.contains(&0) {
            return Err(Error::malformed(format!(
                "the key {} contains NUL",
                Escaped(key)
            )));
        }
        check_dex_count(self.entries.len() + 1)?;
        let entry = Entry {
            fingerprint,
            ..Entry::default()
        };
        Ok(self.entries.insert_full(key.into(), entry).0)
    }

    /// The number of an extra descriptor, which is added if new.
    pub(crate) fn intern(&mut self, descriptor: &[u8]) -> Result<u16> {
        if let Some(number) = self.extra.get_index_of(descriptor) {
            return Ok(number as u16);
        }
        check_descriptor_count(self.extra.len() + 1)?;
        Ok(self.extra.insert_full(descriptor.into()).0 as u16)
    }

    fn check_type(&self, fingerprint: &Fingerprint, kind: Type<'_>) -> Result<()> {
        let version = self.version;
        match kind {
            Type::Index(index) => check_type_index(fingerprint, index.into()),
            Type::Foreign(key, _) if self.entries.contains_key(key) => Ok(()),
            Type::Foreign(key, _) => Err(Error::malformed(format!(
                "the profile lists no dex {}",
                Escaped(key)
            ))),
            Type::Descriptor(_) if !version.has_type_ids() => Err(Error::unsupported(format!(
                "version {version} cannot name a class by descriptor"
            ))),
            Type::Descriptor(text) => {
                check_descriptor(text)?;
                check_descriptor_count(self.extra.len() + usize::from(!self.extra.contains(text)))
            }
        }
    }

    /// Packs a checked type for the entry at `position`.
    fn pack_type(&mut self, position: usize, kind: Type<'_>) -> Result<cache::Packed> {
        Ok(match kind {
            Type::Index(index) => cache::pack(cache::OWN, index),
            Type::Descriptor(text) => cache::pack(cache::EXTRA, self.intern(text)?),
            Type::Foreign(key, index) => match self.entries.get_index_of(key) {
                Some(owner) if owner != position => cache::pack(owner as u16, index),
                _ => cache::pack(cache::OWN, index),
            },
        })
    }
}

fn check_method(
    version: Version,
    fingerprint: &Fingerprint,
    method: u32,
    flags: Flags,
) -> Result<()> {
    check_method_index(fingerprint, method)?;
    if flags.contains(Flags::HOT) && method > u32::from(u16::MAX) {
        return Err(Error::limit(format!(
            "method {method} cannot be hot: the limit is index 65535"
        )));
    }
    if method as usize / 8 >= version.size_limit() {
        let limit = version.size_limit();
        return Err(Error::limit(format!(
            "a bitmap that holds method {method} is over ART's limit of {limit} bytes"
        )));
    }
    Ok(())
}

pub(crate) fn check_method_index(fingerprint: &Fingerprint, method: u32) -> Result<()> {
    match fingerprint.method_ids {
        Some(count) if method >= count => Err(Error::malformed(format!(
            "method {method} is out of range: the dex has {count} method ids"
        ))),
        _ => Ok(()),
    }
}

pub(crate) fn check_type_index(fingerprint: &Fingerprint, index: u32) -> Result<()> {
    match fingerprint.type_ids {
        Some(count) if index >= count.min(u16::MAX.into()) => Err(Error::malformed(format!(
            "type {index} is out of range: the dex has {count} type ids"
        ))),
        _ => Ok(()),
    }
}

pub(super) fn check_dex_count(count: usize) -> Result<()> {
    if count > MAX_DEX_ENTRIES {
        return Err(Error::limit(format!(
            "more than the limit of {MAX_DEX_ENTRIES} dex entries"
        )));
    }
    Ok(())
}

pub(crate) fn check_descriptor_count(count: usize) -> Result<()> {
    if count > MAX_EXTRA_DESCRIPTORS {
        return Err(Error::limit(format!(
            "more than the limit of {MAX_EXTRA_DESCRIPTORS} extra descriptors"
        )));
    }
    Ok(())
}
