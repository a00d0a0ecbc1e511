//! The dex files that a job is about.

use compilation_profile::{Dex, DexId, Key, Profile, Type};
use dex_index::{App, AppKind, Class, decode_name};

use crate::error::{Error, ErrorKind, Result};

/// The dex files of some apps, each at its location on a device. An entry of a profile belongs to
/// one of them if it has its checksum and the key of its location.
#[derive(Debug, Default)]
pub struct Classpath<'a> {
    pub(crate) dexes: Vec<InstalledDex<'a>>,
}

#[derive(Debug)]
pub(crate) struct InstalledDex<'a> {
    pub(crate) location: Vec<u8>,
    pub(crate) id: DexId,
    pub(crate) tables: &'a dex_index::Dex,
}

impl InstalledDex<'_> {
    pub(crate) fn owns(&self, entry: Dex<'_>) -> bool {
        self.id.fingerprint().checksum == entry.fingerprint().checksum
            && self.id.key() == Key::parse(entry.key()).base()
    }

    /// A type as this dex's entry names it. `encoded` is `descriptor` in modified UTF-8.
    pub(crate) fn type_of<'t>(&self, descriptor: &str, encoded: &'t [u8]) -> Type<'t> {
        self.tables
            .find_type(descriptor)
            .map_or(Type::Descriptor(encoded), Type::Index)
    }

    /// The id of `name(parameters)result` in a class of this dex.
    pub(crate) fn method_id(&self, class: Class<'_>, member: &str) -> Option<u32> {
        let (name, signature) = member.split_at(member.find('(')?);
        self.tables.find_method(class.type_index(), name, signature)
    }
}

/// How updating a profile's keys went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyUpdate {
    /// Every entry found its dex.
    Matched,
    /// An entry matches no dex, or there is no hot method and no class. The app would not be
    /// compiled by this profile.
    NoMatch,
}

impl KeyUpdate {
    /// profman's exit code.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Matched => 0,
            Self::NoMatch => 21,
        }
    }
}

impl<'a> Classpath<'a> {
    /// No dex files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the dex files of `app`, which is installed at `location`.
    pub fn add(&mut self, app: &'a App, location: &[u8]) {
        for (position, file) in app.dexes().iter().enumerate() {
            let tables = file.dex();
            let location = match position {
                0 => location.to_vec(),
                _ => [location, b"!", file.name().as_bytes()].concat(),
            };
            // ART's `DexFileLoader` knows a bare dex by the checksum in its header.
            let checksum = match app.kind() {
                AppKind::Dex => tables.header_checksum(),
                _ => file.checksum(),
            };
            let id = DexId::new(
                Key::of_location(&location),
                checksum,
                tables.type_count(),
                tables.method_count(),
            );
            self.dexes.push(InstalledDex {
                location,
                id,
                tables,
            });
        }
    }

    /// Whether there are no dex files.
    pub fn is_empty(&self) -> bool {
        self.dexes.is_empty()
    }

    pub(crate) fn dex_of(&self, entry: Dex<'_>) -> Option<&InstalledDex<'a>> {
        self.dexes.iter().find(|dex| dex.owns(entry))
    }

    /// The descriptor of a class or cached type of `entry`.
    pub(crate) fn descriptor(&self, entry: Dex<'_>, kind: Type<'_>) -> Option<String> {
        let (owner, index) = match kind {
            Type::Descriptor(text) => return Some(decode_name(text).into_owned()),
            Type::Index(index) => (entry, index),
            Type::Foreign(key, index) => (entry.profile().dex(key)?, index),
            _ => return None,
        };
        self.dex_of(owner)?
            .tables
            .type_descriptor(index)
            .map(str::to_owned)
    }

    /// Drops the entries that belong to no dex. An empty classpath keeps them all.
    pub fn filter(&self, profile: &mut Profile) {
        profile.retain_dexes(|entry| self.is_empty() || self.dex_of(entry).is_some());
    }

    /// Gives each entry the key of the dex with its checksum and counts, keeping its annotation, as
    /// ART's `UpdateProfileKeys` does. Like that, it leaves a profile without hot methods and
    /// classes as it is.
    ///
    /// # Errors
    /// Fails, changing nothing, if two entries would get the same key.
    pub fn update_keys(&self, profile: &mut Profile) -> Result<KeyUpdate> {
        if profile.count_hot_methods() + profile.count_classes() == 0 {
            return Ok(KeyUpdate::NoMatch);
        }
        let mut update = KeyUpdate::Matched;
        let new_key = |entry: Dex<'_>| {
            let mut candidates = self
                .dexes
                .iter()
                .filter(|dex| dex.id.fingerprint().agrees_with(&entry.fingerprint()));
            // Of two equal dex files, an entry stays with the one whose key it has.
            let own = candidates.clone().find(|dex| dex.owns(entry));
            let Some(dex) = own.or_else(|| candidates.next()) else {
                update = KeyUpdate::NoMatch;
                return entry.key().to_vec();
            };
            Key::annotated(dex.id.key(), Key::parse(entry.key()).annotation())
        };
        profile
            .rename_dexes(new_key)
            .map_err(|error| Error::from(ErrorKind::KeysCollide(error)))?;
        Ok(update)
    }
}
