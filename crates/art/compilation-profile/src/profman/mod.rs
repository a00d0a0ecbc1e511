//! The jobs of ART's profman, with the results that it gives as of Android 14.
//!
//! Where [`names`](crate::names) finds a dex by checksum alone, profman also wants its key to
//! match the place where the APK is installed.

mod assess;
mod boot_image;
mod create;
mod dump;
mod generate;
mod rule_lines;

use dex_index::{App, AppKind};

pub use assess::{Baseline, Thresholds, Verdict};
pub use boot_image::{BootImage, BootImageLists, BootImageOptions};
pub use create::Created;
pub use generate::TestProfile;
pub use rule_lines::RuleLines;

use crate::error::Result;
use crate::{Dex, DexId, Key, Profile, key};

/// The dex files of some apps, each at its location on a device.
#[derive(Debug, Default)]
pub struct Classpath<'a> {
    dexes: Vec<Located<'a>>,
}

#[derive(Debug)]
struct Located<'a> {
    location: Vec<u8>,
    id: DexId,
    tables: &'a dex_index::Dex,
}

impl Located<'_> {
    fn is(&self, entry: Dex<'_>) -> bool {
        self.id.fingerprint.checksum == entry.fingerprint().checksum
            && self.id.key == Key::parse(entry.key()).base()
    }
}

impl<'a> Classpath<'a> {
    /// No dex files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the dex files of `app`, which is installed at `location`.
    pub fn add(&mut self, app: &'a App, location: &[u8]) {
        for (number, file) in app.dexes().iter().enumerate() {
            let location = if number == 0 {
                location.to_vec()
            } else {
                [location, b"!", file.name().as_bytes()].concat()
            };
            let mut id = DexId::of(file).with_key(Key::of_location(&location));
            if app.kind() == AppKind::Dex {
                id.fingerprint.checksum = file.dex().header_checksum();
            }
            self.dexes.push(Located {
                location,
                id,
                tables: file.dex(),
            });
        }
    }

    /// Whether there are no dex files.
    pub fn is_empty(&self) -> bool {
        self.dexes.is_empty()
    }

    /// Drops the entries whose key and checksum match no dex. An empty classpath keeps them all.
    pub fn filter(&self, profile: &mut Profile) {
        profile.retain_dexes(|entry| self.is_empty() || self.dexes.iter().any(|dex| dex.is(entry)));
    }

    /// Gives each entry the key of the dex with its checksum and counts, keeping its annotation.
    /// Returns whether there are entries and all found a dex.
    ///
    /// # Errors
    /// Fails, changing nothing, if two entries would get the same key.
    pub fn update_keys(&self, profile: &mut Profile) -> Result<bool> {
        let mut all_found = profile.dexes().len() > 0;
        profile.rename_dexes(|entry| {
            let same = self
                .dexes
                .iter()
                .filter(|dex| dex.id.fingerprint.agrees_with(&entry.fingerprint()));
            let found = same.min_by_key(|dex| !dex.is(entry));
            all_found &= found.is_some();
            found.map_or(entry.key().to_vec(), |dex| {
                key::annotate(&dex.id.key, Key::parse(entry.key()).annotation())
            })
        })?;
        Ok(all_found)
    }
}
