//! Converting a profile to another version.

use crate::error::Result;
use crate::model::bits::Bits;
use crate::model::build::check_type_index;
use crate::model::{Entry, cache};
use crate::{Error, ErrorKind, Escaped, Key, Metadata, Profile, Version};

/// A conversion to one version, keeping all that the version can hold.
#[derive(Clone, Copy, Debug)]
pub struct Transcoder<'a> {
    target: Version,
    metadata: Option<&'a Metadata>,
    apk_name: Option<&'a [u8]>,
}

/// What a conversion could not carry over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Losses {
    /// Methods that lost a flag the target does not have.
    pub method_flags: usize,
    /// Inline caches that were dropped, or became missing because of a type the target cannot name.
    pub inline_caches: usize,
    /// Classes that the target cannot name.
    pub classes: usize,
}

impl<'a> Transcoder<'a> {
    /// A conversion to `target`.
    pub fn new(target: Version) -> Self {
        Self {
            target,
            metadata: None,
            apk_name: None,
        }
    }

    /// Supplies the `.profm`, which is needed to reach 001, and to reach 015 or 016 from below.
    pub fn metadata(self, metadata: Option<&'a Metadata>) -> Self {
        Self { metadata, ..self }
    }

    /// Renames `classes.dex` to `name` and `classes2.dex` to `name!classes2.dex`, as installing does.
    pub fn apk_name(self, name: Option<&'a [u8]>) -> Self {
        Self {
            apk_name: name,
            ..self
        }
    }

    /// Converts `profile`.
    ///
    /// # Errors
    /// [`ErrorKind::Metadata`] if metadata is needed and absent or unsuitable, and
    /// [`ErrorKind::Unsupported`] if the source lacks what the target must record.
    pub fn run(&self, mut profile: Profile) -> Result<(Profile, Losses)> {
        let (source, target) = (profile.version.unwrap_or(self.target), self.target);
        if !source.has_method_ids() && target > source {
            return Err(Error::unsupported(format!(
                "version {source} cannot become {target}: it lacks the dex facts that later versions record"
            )));
        }
        let mut losses = Losses::default();
        profile.version = Some(target);
        self.apply_metadata(source, &mut profile, &mut losses)?;
        for entry in profile.entries.values_mut() {
            entry.fingerprint = entry.fingerprint.for_version(target);
            self.narrow(entry, &mut losses)?;
        }
        let named_owner =
            |owner| owner == cache::OWN || (owner == cache::EXTRA) == target.has_type_ids();
        losses.inline_caches += profile
            .translate_caches(|packed| named_owner(cache::unpack(packed).0).then_some(packed));
        if !target.has_type_ids() {
            profile.extra.clear();
        } else if !source.has_type_ids() {
            profile
                .entries
                .iter()
                .try_for_each(|(key, entry)| check_types_fit(key, entry))?;
        }
        profile.rename_dexes(|dex| {
            let key = Key::parse(dex.key());
            let respell = source.separator() != target.separator() || key.apk().is_none();
            if respell {
                key.respell(self.apk_name, target.separator())
            } else {
                dex.key().to_vec()
            }
        })?;
        Ok((profile, losses))
    }

    fn apply_metadata(
        &self,
        source: Version,
        profile: &mut Profile,
        losses: &mut Losses,
    ) -> Result<()> {
        let target = self.target;
        let needs_class_defs = target == Version::V001 && source != target;
        let needs_type_ids = target.has_type_ids() && !source.has_type_ids();
        if !(needs_class_defs || needs_type_ids) || profile.entries.is_empty() {
            return Ok(());
        }
        let refuse = |what: &str| {
            Error::new(
                ErrorKind::Metadata,
                format!("version {source} becomes {target} only with {what}"),
            )
        };
        let metadata = self
            .metadata
            .ok_or_else(|| refuse("its metadata (.profm)"))?;
        if needs_type_ids && !metadata.has_type_ids {
            return Err(refuse("metadata of version 002, and this is 001"));
        }
        let find = metadata.finder();
        for (key, entry) in &mut profile.entries {
            let found = find(key)?;
            if needs_type_ids {
                entry.fingerprint.type_ids = found.type_ids;
            } else {
                losses.classes += std::mem::take(&mut entry.classes)
                    .len()
                    .saturating_sub(found.class_defs.len());
                entry.class_defs = found.class_defs.clone();
            }
        }
        Ok(())
    }

    /// Drops from `entry` what the target has no place for.
    fn narrow(&self, entry: &mut Entry, losses: &mut Losses) -> Result<()> {
        let target = self.target;
        let planes = target.flag_mask().count_ones() as usize;
        if entry.planes.len() > planes {
            let mut dropped = Bits::default();
            entry
                .planes
                .drain(planes..)
                .for_each(|plane| dropped.unite(&plane));
            losses.method_flags += dropped.len();
            if !target.has_method_ids() {
                if let Some(method) = dropped
                    .last()
                    .filter(|&method| method > u32::from(u16::MAX))
                {
                    return Err(Error::unsupported(format!(
                        "version {target} cannot list method {method}"
                    )));
                }
                entry.mark(0, dropped);
            }
        }
        if !target.has_type_ids() {
            losses.classes += std::mem::take(&mut entry.extra_classes).len();
        }
        if target == Version::V001 {
            losses.inline_caches += std::mem::take(&mut entry.sites).all().len();
        }
        Ok(())
    }
}

/// An index past the metadata's count would be read as an extra descriptor.
fn check_types_fit(key: &[u8], entry: &Entry) -> Result<()> {
    let cached = entry.sites.all().iter().flat_map(|site| site.cache.types());
    let highest = cached
        .map(|packed| u32::from(cache::unpack(packed).1))
        .chain(entry.classes.last())
        .max();
    highest
        .map_or(Ok(()), |index| check_type_index(&entry.fingerprint, index))
        .map_err(|error| {
            Error::new(
                ErrorKind::Metadata,
                format!("the metadata does not fit {}: {error}", Escaped(key)),
            )
        })
}
