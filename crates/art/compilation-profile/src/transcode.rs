//! Converting a profile to another version.

use foldhash::HashMap;

use crate::error::{Error, ErrorKind, Result};
use crate::key::{Escaped, Key};
use crate::metadata::{Metadata, MetadataIndex, MetadataVersion};
use crate::model::bits::Bits;
use crate::model::build::{check_method_index, check_type_index};
use crate::model::cache;
use crate::model::entry::{Entry, HOT_BIT};
use crate::model::identity::DexId;
use crate::model::profile::Profile;
use crate::version::Version;

/// A conversion to one version, keeping all that the version can hold.
#[derive(Clone, Copy, Debug)]
pub struct Transcoder<'a> {
    target: Version,
    metadata: Option<&'a Metadata>,
    dexes: &'a [DexId],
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
    /// Classes that the target cannot name, or cannot mark as not to be preloaded.
    pub classes: usize,
}

impl<'a> Transcoder<'a> {
    /// A conversion to `target`.
    pub fn new(target: Version) -> Self {
        Self {
            target,
            metadata: None,
            dexes: &[],
            apk_name: None,
        }
    }

    /// Supplies the `.profm`, which is needed to reach 001, and to reach 015 or 016 from below.
    #[must_use]
    pub fn metadata(self, metadata: Option<&'a Metadata>) -> Self {
        Self { metadata, ..self }
    }

    /// Supplies the numbers of ids that later versions record, in place of metadata. The dex files
    /// are found by checksum. With these, version 005 can go up too.
    #[must_use]
    pub fn dexes(self, dexes: &'a [DexId]) -> Self {
        Self { dexes, ..self }
    }

    /// Renames `classes.dex` to `name` and `classes2.dex` to `name!classes2.dex`, as installing does.
    #[must_use]
    pub fn apk_name(self, apk_name: Option<&'a [u8]>) -> Self {
        Self { apk_name, ..self }
    }

    /// Converts `profile`.
    ///
    /// # Errors
    /// [`ErrorKind::Metadata`] if metadata is needed and absent or unsuitable, and
    /// [`ErrorKind::Unsupported`] if the source lacks what the target must record.
    pub fn run(&self, mut profile: Profile) -> Result<(Profile, Losses)> {
        let source = profile.version;
        let target = self.target;
        let can_go_up =
            source.has_method_ids() || source == Version::V005 && !self.dexes.is_empty();
        if target > source && !can_go_up {
            return Err(Error::unsupported(format!(
                "version {source} cannot become {target}: it lacks the dex facts that later versions record"
            )));
        }
        let mut losses = Losses::default();
        if target == Version::V001 && source != target {
            losses.classes += self.replace_classes_with_definitions(&mut profile)?;
        }
        if target.has_type_ids() && !source.has_type_ids()
            || target.has_method_ids() && !source.has_method_ids()
        {
            self.add_id_counts(&mut profile)?;
        }
        profile.version = target;
        for entry in profile.entries.values_mut() {
            entry.fingerprint = entry.fingerprint.for_version(target);
            self.narrow(entry, &mut losses)?;
        }
        losses.inline_caches += profile.translate_caches(|packed| {
            let has_name = match cache::unpack(packed) {
                (cache::OWN, _) => true,
                (cache::EXTRA, _) => target.has_type_ids(),
                _foreign => !target.has_type_ids(),
            };
            has_name.then_some(packed)
        });
        if !target.has_type_ids() {
            profile.extra.clear();
        }
        if target > source {
            for (key, entry) in &profile.entries {
                check_indices_fit(entry).map_err(|error| {
                    Error::new(
                        ErrorKind::Metadata,
                        format!("the metadata does not fit {}: {error}", Escaped(key)),
                    )
                })?;
            }
        }
        profile.rename_dexes(|dex| {
            let key = Key::parse(dex.key());
            if source.separator() != target.separator() || key.apk().is_none() {
                key.respell(self.apk_name, target.separator())
            } else {
                dex.key().to_vec()
            }
        })?;
        Ok((profile, losses))
    }

    fn needs(&self, source: Version, what: &str) -> Error {
        let reason = format!("version {source} becomes {} only with {what}", self.target);
        Error::new(ErrorKind::Metadata, reason)
    }

    /// Returns how many classes have no definition in the metadata.
    fn replace_classes_with_definitions(&self, profile: &mut Profile) -> Result<usize> {
        if profile.entries.is_empty() {
            return Ok(0);
        }
        let Some(metadata) = self.metadata else {
            return Err(self.needs(profile.version, "its metadata (.profm)"));
        };
        let index = MetadataIndex::new(metadata);
        let mut lost = 0;
        for (key, entry) in &mut profile.entries {
            let classes = std::mem::take(&mut entry.classes.indices);
            entry.class_defs = index.find(key)?.class_defs.clone();
            lost += classes.len().saturating_sub(entry.class_defs.len());
        }
        Ok(lost)
    }

    /// Completes each fingerprint from the known dex files, or else from the metadata.
    fn add_id_counts(&self, profile: &mut Profile) -> Result<()> {
        let source = profile.version;
        let index = self.metadata.map(MetadataIndex::new);
        let known: HashMap<_, _> = self
            .dexes
            .iter()
            .map(|dex| (dex.fingerprint.checksum, dex.fingerprint))
            .collect();
        for (key, entry) in &mut profile.entries {
            if let Some(known) = known.get(&entry.fingerprint.checksum)
                && known.agrees_with(&entry.fingerprint)
            {
                entry.fingerprint = *known;
                continue;
            }
            let Some(index) = index.as_ref().filter(|_| source.has_method_ids()) else {
                if self.dexes.is_empty() {
                    return Err(self.needs(source, "its metadata (.profm)"));
                }
                return Err(self.needs(source, &format!("the numbers of ids in {}", Escaped(key))));
            };
            if self.metadata.map(Metadata::version) == Some(MetadataVersion::V001) {
                return Err(self.needs(source, "metadata of version 002, and this is 001"));
            }
            entry.fingerprint.type_ids = index.find(key)?.type_ids;
        }
        Ok(())
    }

    /// Drops from `entry` what the target has no place for.
    fn narrow(&self, entry: &mut Entry, losses: &mut Losses) -> Result<()> {
        let target = self.target;
        let flag_count = target.flag_mask().count_ones() as usize;
        let mut lost_a_flag = Bits::default();
        for plane in entry.planes.drain(flag_count.min(entry.planes.len())..) {
            lost_a_flag.unite(&plane);
        }
        losses.method_flags += lost_a_flag.len();
        if !target.has_method_ids() {
            // These versions have one list of methods, all of which count as hot.
            if let Some(method) = lost_a_flag.last()
                && method > u32::from(u16::MAX)
            {
                return Err(Error::unsupported(format!(
                    "version {target} cannot list method {method}"
                )));
            }
            entry.mark(HOT_BIT, lost_a_flag);
        }
        if !target.has_type_ids() {
            losses.classes += std::mem::take(&mut entry.classes.extra).len();
            losses.classes += std::mem::take(&mut entry.no_preload).len();
        }
        if target == Version::V001 {
            losses.inline_caches += std::mem::take(&mut entry.sites).len();
        }
        Ok(())
    }
}

/// Checks the indices against counts that came from elsewhere. A type index past the count would be
/// read as an extra descriptor.
fn check_indices_fit(entry: &Entry) -> Result<()> {
    if let Some(method) = entry.hot().last() {
        check_method_index(&entry.fingerprint, method)?;
    }
    let cached = entry
        .sites
        .iter()
        .flat_map(|site| site.cache.types())
        .map(cache::unpack);
    let own = cached
        .filter(|&(owner, _)| owner == cache::OWN)
        .map(|(_, index)| u32::from(index));
    if let Some(highest) = own.chain(entry.classes.indices.last()).max() {
        check_type_index(&entry.fingerprint, highest)?;
    }
    Ok(())
}
