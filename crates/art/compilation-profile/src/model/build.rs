//! Adding to a profile. A call that fails changes nothing.

use super::cache::{self, Cache, Site};
use super::{DexId, Entry, Fingerprint, Flags, InlineCache, Profile, Type};
use crate::error::Result;
use crate::{Error, Escaped, Version, descriptor, limits};

impl Profile {
    /// Lists a dex, so that it is written even if it gets no data. The other `add_` methods do this
    /// themselves.
    ///
    /// # Errors
    /// Like every `add_` method, this fails with [`DexMismatch`](crate::ErrorKind::DexMismatch) if the
    /// key already stands for another dex, and if the profile's version cannot hold the addition.
    pub fn add_dex(&mut self, dex: &DexId) -> Result<()> {
        let (_, fingerprint) = self.admit(dex)?;
        self.position(&dex.key, fingerprint).map(drop)
    }

    /// Gives a method more flags. In 001 and 005 any flag makes it hot, and app profiles leave out
    /// the boot flags.
    pub fn add_method(&mut self, dex: &DexId, method: u32, flags: Flags) -> Result<()> {
        let (version, fingerprint) = self.admit(dex)?;
        let bits = match version.has_method_ids() {
            true => flags.bits() & version.flag_mask(),
            false => u16::from(!flags.is_empty()),
        };
        check_method(version, &fingerprint, method, bits & 1 == 1)?;
        let position = self.position(&dex.key, fingerprint)?;
        for bit in (0..16).filter(|bit| bits >> bit & 1 == 1) {
            self.entries[position].plane_mut(bit).insert(method);
        }
        Ok(())
    }

    /// Adds a class, by type id or (015 and 016) by descriptor.
    pub fn add_class(&mut self, dex: &DexId, class: Type<'_>) -> Result<()> {
        let (version, fingerprint) = self.admit(dex)?;
        if version == Version::V001 || matches!(class, Type::Foreign(..)) {
            return Err(Error::unsupported(format!(
                "version {version} cannot list a class that way"
            )));
        }
        self.check_type(version, &fingerprint, class)?;
        let position = self.position(&dex.key, fingerprint)?;
        match cache::unpack(self.pack_type(position, class)?) {
            (cache::EXTRA, number) => self.entries[position].extra_classes.insert(number.into()),
            (_, index) => self.entries[position].classes.insert(index.into()),
        }
        Ok(())
    }

    /// Adds a class to a 001 profile, by its position among the dex's class definitions.
    pub fn add_class_def(&mut self, dex: &DexId, index: u16) -> Result<()> {
        let (version, fingerprint) = self.admit(dex)?;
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
        let (version, fingerprint) = self.admit(dex)?;
        if version == Version::V001 {
            return Err(Error::unsupported("version 001 has no inline caches"));
        }
        check_method(version, &fingerprint, method.into(), true)?;
        let nameable = |kind: &Type<'_>| match kind {
            Type::Index(_) => true,
            Type::Foreign(..) => !version.has_type_ids(),
            Type::Descriptor(_) => version.has_type_ids(),
        };
        let (mut cache, types) = match seen {
            InlineCache::Types(types) if types.iter().all(nameable) => {
                (Cache::EMPTY, types.as_slice())
            }
            InlineCache::Megamorphic => (Cache::MEGAMORPHIC, &[][..]),
            _ => (Cache::MISSING, &[][..]),
        };
        types
            .iter()
            .try_for_each(|&kind| self.check_type(version, &fingerprint, kind))?;
        let position = self.position(&dex.key, fingerprint)?;
        for &kind in types {
            cache.add(self.pack_type(position, kind)?);
        }
        let entry = &mut self.entries[position];
        entry.plane_mut(0).insert(method.into());
        entry.sites.add(Site::new(method, pc, cache));
        Ok(())
    }

    /// The version, and the fingerprint of `dex` as that version records it.
    fn admit(&self, dex: &DexId) -> Result<(Version, Fingerprint)> {
        let version = self
            .version
            .ok_or_else(|| Error::unsupported("the profile has no version yet"))?;
        let fingerprint = dex.fingerprint.for_version(version);
        let lacks = |what| {
            Error::unsupported(format!(
                "version {version} needs the number of {what} ids of {}",
                Escaped(&dex.key)
            ))
        };
        if version.has_type_ids() && fingerprint.type_ids.is_none() {
            Err(lacks("type"))
        } else if version.has_method_ids() && fingerprint.method_ids.is_none() {
            Err(lacks("method"))
        } else {
            Ok((version, fingerprint))
        }
    }

    /// Finds or adds the entry for `key`.
    pub(crate) fn position(&mut self, key: &[u8], fingerprint: Fingerprint) -> Result<usize> {
        if let Some((position, _, entry)) = self.entries.get_full(key) {
            let same = entry.fingerprint == fingerprint;
            return if same {
                Ok(position)
            } else {
                Err(fingerprint.mismatch(&entry.fingerprint, key))
            };
        }
        let version = self.version.unwrap_or(Version::V015);
        if !(1..=version.max_key_length()).contains(&key.len()) {
            let (length, limit) = (key.len(), version.max_key_length());
            return Err(Error::malformed(format!(
                "a key of {length} bytes: version {version} has a limit of 1 to {limit}"
            )));
        }
        if version.has_type_ids() && key.contains(&0) {
            return Err(Error::malformed(format!(
                "the key {} contains NUL",
                Escaped(key)
            )));
        }
        check_dex_count(self.entries.len() + 1)?;
        Ok(self
            .entries
            .insert_full(
                key.into(),
                Entry {
                    fingerprint,
                    ..Entry::default()
                },
            )
            .0)
    }

    /// The number of an extra descriptor, which is added if new.
    pub(crate) fn intern(&mut self, descriptor: &[u8]) -> Result<u16> {
        if let Some(number) = self.extra.get_index_of(descriptor) {
            return Ok(number as u16);
        }
        check_descriptor_count(self.extra.len() + 1)?;
        Ok(self.extra.insert_full(descriptor.into()).0 as u16)
    }

    fn check_type(
        &self,
        version: Version,
        fingerprint: &Fingerprint,
        kind: Type<'_>,
    ) -> Result<()> {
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
            Type::Foreign(key, index) => {
                let owner = self
                    .entries
                    .get_index_of(key)
                    .filter(|&owner| owner != position);
                cache::pack(owner.map_or(cache::OWN, |owner| owner as u16), index)
            }
        })
    }
}

fn check_method(version: Version, fingerprint: &Fingerprint, method: u32, hot: bool) -> Result<()> {
    check_method_index(fingerprint, method)?;
    if hot && method > u32::from(u16::MAX) {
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

pub(crate) fn check_descriptor(text: &[u8]) -> Result<()> {
    if descriptor::is_valid(text) {
        return Ok(());
    }
    Err(Error::malformed(format!(
        "`{}` is not a type descriptor",
        Escaped(&text[..text.len().min(200)])
    )))
}

pub(super) fn check_dex_count(count: usize) -> Result<()> {
    if count > limits::DEX_ENTRIES {
        return Err(Error::limit(format!(
            "more than the limit of {} dex entries",
            limits::DEX_ENTRIES
        )));
    }
    Ok(())
}

pub(crate) fn check_descriptor_count(count: usize) -> Result<()> {
    if count > limits::EXTRA_DESCRIPTORS {
        return Err(Error::limit(format!(
            "more than the limit of {} extra descriptors",
            limits::EXTRA_DESCRIPTORS
        )));
    }
    Ok(())
}
