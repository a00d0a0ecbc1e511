//! The names behind a profile's indices, from the apps it was made for.

use std::borrow::Cow;

use dex_index::{App, AppDex, AppKind, Method};

use crate::model::bits::Bits;
use crate::{Dex, DexId, Fingerprint, Key, Type};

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
        self.apps.iter().find_map(|&app| {
            let is_wanted = |file: &&AppDex| {
                let own = fingerprint(file);
                // For a bare dex, profman records the checksum in its header.
                let by_header = Fingerprint {
                    checksum: file.dex().header_checksum(),
                    ..own
                };
                own.agrees_with(&wanted)
                    || app.kind() == AppKind::Dex && by_header.agrees_with(&wanted)
            };
            app.dexes().iter().find(is_wanted).map(|file| DexNames {
                app,
                dex: file.dex(),
            })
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

/// The names in one dex, translated back if its app has a mapping.
#[derive(Clone, Copy, Debug)]
pub struct DexNames<'a> {
    app: &'a App,
    dex: &'a dex_index::Dex,
}

impl<'a> DexNames<'a> {
    /// The dex's tables.
    pub fn dex(self) -> &'a dex_index::Dex {
        self.dex
    }

    /// Whether every method and class of `entry` is within the dex's tables.
    pub(crate) fn cover(self, entry: Dex<'_>) -> bool {
        let within = |set: &Bits, count: u32| set.last().is_none_or(|last| last < count);
        let (entry, dex) = (entry.entry, self.dex);
        entry
            .planes
            .iter()
            .all(|plane| within(plane, dex.method_count()))
            && within(&entry.classes, dex.type_count())
            && within(&entry.class_defs, dex.classes().len() as u32)
    }

    /// The name of a method.
    pub fn method(self, index: u32) -> Option<Method<'a>> {
        Some(self.app.original_method(self.dex.method(index)?))
    }

    /// The descriptor of a class.
    pub fn class(self, class: Type<'_>) -> Option<String> {
        let descriptor: Cow<'_, str> = match class {
            Type::Index(index) => self.dex.type_descriptor(index)?.into(),
            Type::Descriptor(text) => dex_index::decode_name(text),
            Type::Foreign(..) => return None,
        };
        Some(self.app.original_type(&descriptor).into_owned())
    }

    /// The descriptor of the class at a position among the definitions.
    pub fn class_def(self, position: u16) -> Option<String> {
        self.class(Type::Index(self.dex.class(position.into())?.type_index()))
    }
}

/// What stays the same of a key from build to install: the dex's number and the annotation.
pub(crate) fn role(key: &[u8]) -> (u32, Option<&[u8]>) {
    let key = Key::parse(key);
    (key.number(), key.annotation())
}
