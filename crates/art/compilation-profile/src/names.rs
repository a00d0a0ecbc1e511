//! The names behind a profile's indices, from the apps it was made for.

use std::borrow::Cow;

use dex_index::{App, AppDex, AppKind, Method, encode_name};

use crate::error::{Error, ErrorKind, Result};
use crate::key::Escaped;
use crate::metadata::{Metadata, MetadataEntry, MetadataVersion};
use crate::model::bits::Bits;
use crate::model::cache::{self, InlineCache, Type};
use crate::model::dex::Dex;
use crate::model::identity::{DexId, Fingerprint};
use crate::model::profile::Profile;
use crate::transcode::{Losses, Transcoder};
use crate::version::Version;

impl DexId {
    /// The dex as build tools name it: `classes.dex`, `classes2.dex` and so on.
    pub fn of(file: &AppDex) -> Self {
        Self {
            key: file.name().into(),
            fingerprint: fingerprint(file),
        }
    }
}

fn fingerprint(file: &AppDex) -> Fingerprint {
    Fingerprint {
        checksum: file.checksum(),
        type_ids: Some(file.dex().type_count()),
        method_ids: Some(file.dex().method_count()),
    }
}

/// Finds names in some apps. Entries are matched to dex files by checksum, whatever their keys.
#[derive(Clone, Debug, Default)]
pub struct Names<'a> {
    apps: Vec<&'a App>,
}

impl<'a> Names<'a> {
    /// Searches `apps` in order.
    pub fn new(apps: impl IntoIterator<Item = &'a App>) -> Self {
        Self {
            apps: apps.into_iter().collect(),
        }
    }

    /// Whether there is no app to search.
    pub fn is_empty(&self) -> bool {
        self.apps.is_empty()
    }

    /// The names for an entry, if one of the apps has its dex.
    pub fn of(&self, entry: Dex<'_>) -> Option<DexNames<'a>> {
        let wanted = entry.fingerprint();
        for &app in &self.apps {
            for file in app.dexes() {
                let own = fingerprint(file);
                // For a bare dex, profman records the checksum in its header.
                let by_header = Fingerprint {
                    checksum: file.dex().header_checksum(),
                    ..own
                };
                if own.agrees_with(&wanted)
                    || app.kind() == AppKind::Dex && by_header.agrees_with(&wanted)
                {
                    return Some(DexNames { app, file });
                }
            }
        }
        None
    }

    /// Like [`of`](Self::of), with an error that names the entry.
    pub fn require(&self, entry: Dex<'_>) -> Result<DexNames<'a>> {
        self.of(entry).ok_or_else(|| {
            let reason = format!(
                "no dex of the app has the checksum {:08x} of {}: it is from another build or another APK",
                entry.fingerprint().checksum,
                Escaped(entry.key())
            );
            Error::new(ErrorKind::DexMismatch, reason)
        })
    }

    /// The metadata of `profile`, in version 002. Fails if the apps lack one of its dex files.
    pub fn metadata(&self, profile: &Profile) -> Result<Metadata> {
        let mut entries = Vec::new();
        for entry in profile.dexes() {
            let dex = self.require(entry)?.dex();
            let mut class_defs = entry.entry.class_defs.clone();
            for (position, class) in (0..=u32::from(u16::MAX)).zip(dex.classes()) {
                if entry
                    .entry
                    .classes
                    .indices
                    .contains(class.type_index().into())
                {
                    class_defs.insert(position);
                }
            }
            entries.push(MetadataEntry {
                key: entry.key().to_vec(),
                type_ids: Some(dex.type_count()),
                class_defs,
            });
        }
        Ok(Metadata {
            version: MetadataVersion::V002,
            entries,
        })
    }

    /// Converts `profile` as a [`Transcoder`] does, with the apps in place of metadata. A cached type
    /// of another dex, which metadata cannot carry up to 015, is kept by its descriptor.
    pub fn transcode(
        &self,
        mut profile: Profile,
        target: Version,
        apk_name: Option<&[u8]>,
    ) -> Result<(Profile, Losses)> {
        let mut metadata = None;
        if target == Version::V001 {
            metadata = Some(self.metadata(&profile)?);
        }
        let mut foreign = Vec::new();
        if target.has_type_ids() && !profile.version.has_type_ids() {
            foreign = self.take_foreign_caches(&mut profile);
        }
        let files = self.apps.iter().flat_map(|app| app.dexes());
        let dexes: Vec<_> = files.map(DexId::of).collect();
        let transcoder = Transcoder::new(target)
            .metadata(metadata.as_ref())
            .dexes(&dexes);
        let (mut profile, mut losses) = transcoder.apk_name(apk_name).run(profile)?;

        let ids: Vec<_> = profile.dexes().map(Dex::id).collect();
        for site in foreign {
            let seen = match &site.types {
                Some(types) => InlineCache::Types(types.iter().map(NamedType::as_type).collect()),
                None => InlineCache::Missing,
            };
            losses.inline_caches += usize::from(site.types.is_none());
            profile.add_inline_cache(&ids[site.dex], site.method, site.pc, &seen)?;
        }
        Ok((profile, losses))
    }

    /// Removes the caches that have a type of another dex, and returns them as 015 names types.
    fn take_foreign_caches(&self, profile: &mut Profile) -> Vec<NamedCache> {
        let mut taken = Vec::new();
        for (position, entry) in profile.dexes().enumerate() {
            let is_foreign = |kind: &Type<'_>| matches!(kind, Type::Foreign(..));
            for (method, pc, cache) in entry.sites() {
                if let InlineCache::Types(types) = cache
                    && types.iter().any(is_foreign)
                {
                    let types = types
                        .iter()
                        .map(|&kind| self.name_in_own_dex(entry, kind))
                        .collect();
                    taken.push(NamedCache {
                        dex: position,
                        method,
                        pc,
                        types,
                    });
                }
            }
        }
        for entry in profile.entries.values_mut() {
            entry.sites.retain(|site| {
                site.cache
                    .types()
                    .all(|packed| cache::unpack(packed).0 == cache::OWN)
            });
        }
        taken
    }

    fn name_in_own_dex(&self, entry: Dex<'_>, kind: Type<'_>) -> Option<NamedType> {
        let (key, index) = match kind {
            Type::Foreign(key, index) => (key, index),
            Type::Index(index) => return Some(NamedType::Index(index)),
            Type::Descriptor(text) => return Some(NamedType::Descriptor(text.to_vec())),
        };
        let descriptor = self
            .of(entry.profile.dex(key)?)?
            .dex()
            .type_descriptor(index)?;
        Some(match self.of(entry)?.dex().find_type(descriptor) {
            Some(own_index) => NamedType::Index(own_index),
            None => NamedType::Descriptor(encode_name(descriptor)),
        })
    }

    /// The descriptor of a class or cached type of `entry`.
    pub fn type_name(&self, entry: Dex<'_>, kind: Type<'_>) -> Option<String> {
        match kind {
            Type::Foreign(key, index) => {
                self.of(entry.profile.dex(key)?)?.class(Type::Index(index))
            }
            _ => self.of(entry)?.class(kind),
        }
    }
}

/// An inline cache that is on its way from one version to another.
struct NamedCache {
    /// The position of its entry.
    dex: usize,
    method: u16,
    pc: u16,
    /// `None` if the apps lack one of them.
    types: Option<Vec<NamedType>>,
}

enum NamedType {
    Index(u16),
    Descriptor(Vec<u8>),
}

impl NamedType {
    fn as_type(&self) -> Type<'_> {
        match self {
            Self::Index(index) => Type::Index(*index),
            Self::Descriptor(text) => Type::Descriptor(text),
        }
    }
}

/// The names in one dex, translated back if its app has a mapping.
#[derive(Clone, Copy, Debug)]
pub struct DexNames<'a> {
    app: &'a App,
    file: &'a AppDex,
}

impl<'a> DexNames<'a> {
    /// The dex's tables.
    pub fn dex(self) -> &'a dex_index::Dex {
        self.file.dex()
    }

    /// The dex file.
    pub fn file(self) -> &'a AppDex {
        self.file
    }

    /// The app that it is in.
    pub fn app(self) -> &'a App {
        self.app
    }

    /// Whether every method and class of `entry` is within the dex's tables.
    pub(crate) fn cover(self, entry: Dex<'_>) -> bool {
        let is_within = |set: &Bits, count: u32| set.last().is_none_or(|last| last < count);
        let entry = entry.entry;
        let dex = self.dex();
        entry
            .planes
            .iter()
            .all(|plane| is_within(plane, dex.method_count()))
            && is_within(&entry.classes.indices, dex.type_count())
            && is_within(&entry.no_preload.indices, dex.type_count())
            && is_within(&entry.class_defs, dex.classes().len() as u32)
    }

    /// The name of a method.
    pub fn method(self, index: u32) -> Option<Method<'a>> {
        Some(self.app.original_method(self.dex().method(index)?))
    }

    /// The descriptor of a class.
    pub fn class(self, class: Type<'_>) -> Option<String> {
        let descriptor: Cow<'_, str> = match class {
            Type::Index(index) => self.dex().type_descriptor(index)?.into(),
            Type::Descriptor(text) => dex_index::decode_name(text),
            Type::Foreign(..) => return None,
        };
        Some(self.app.original_type(&descriptor).into_owned())
    }

    /// The descriptor of the class at a position among the definitions.
    pub fn class_def(self, position: u16) -> Option<String> {
        self.class(Type::Index(self.dex().class(position.into())?.type_index()))
    }
}
