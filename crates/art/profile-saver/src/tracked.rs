//! One profile file, and what waits in memory to go into it.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use compilation_profile::{ErrorKind, Flags, Key, Profile, Version};

use crate::{Notice, Policy, Store};

/// A profile file, and the code whose use it records.
#[derive(Clone, Debug)]
pub struct TrackedFile {
    pub(crate) path: PathBuf,
    pub(crate) version: Version,
    pub(crate) code_paths: BTreeSet<Vec<u8>>,
    pub(crate) reference: Option<PathBuf>,
}

impl TrackedFile {
    /// The file at `path`, to be written in `version`. Without code paths it records all code.
    pub fn new(path: impl Into<PathBuf>, version: Version) -> Self {
        Self {
            path: path.into(),
            version,
            code_paths: BTreeSet::new(),
            reference: None,
        }
    }

    /// Records the APK at `path`, with all its dex files.
    pub fn code_path(mut self, path: impl Into<Vec<u8>>) -> Self {
        self.code_paths.insert(path.into());
        self
    }

    /// Names the reference profile, which [`Policy::first_save_delay`] looks at.
    pub fn reference(self, path: impl Into<PathBuf>) -> Self {
        Self {
            reference: Some(path.into()),
            ..self
        }
    }

    pub(crate) fn covers(&self, location: &[u8]) -> bool {
        self.code_paths.is_empty() || self.code_paths.contains(base_path(location))
    }
}

/// The APK's path in a dex location such as `/data/app/base.apk!classes2.dex`.
pub(crate) fn base_path(location: &[u8]) -> &[u8] {
    Key::parse(location).apk().unwrap_or(location)
}

/// How a round went for one file.
pub(crate) enum Outcome {
    Written(u64),
    Skipped,
    Failed(io::Error),
}

#[derive(Debug)]
pub(crate) struct Tracked {
    pub(crate) file: TrackedFile,
    /// What has been recorded since the last save.
    pub(crate) cache: Profile,
    /// What the file held when it was last read or written.
    known: Profile,
}

impl Tracked {
    pub(crate) fn new(file: TrackedFile) -> Self {
        Self {
            cache: Profile::new(file.version),
            known: Profile::default(),
            file,
        }
    }

    pub(crate) fn cached_entries(&self) -> u64 {
        self.cache
            .dexes()
            .map(|dex| (dex.count_methods(Flags::ALL) + dex.count_classes()) as u64)
            .sum()
    }

    /// Whether neither the file nor its reference profile has data.
    pub(crate) fn is_fresh(&self, store: &mut dyn Store) -> bool {
        let has_data = |path: &PathBuf| {
            store.read(path).is_ok_and(|bytes| {
                Profile::from_bytes(&bytes).is_ok_and(|profile| !profile.is_empty())
            })
        };
        !std::iter::once(&self.file.path)
            .chain(&self.file.reference)
            .any(has_data)
    }

    pub(crate) fn has_enough(&mut self, policy: &Policy, store: &mut dyn Store) -> bool {
        if self.cache.dexes().len() == 0 {
            return false;
        }
        if policy.reloads_file {
            let loaded = store
                .read(&self.file.path)
                .ok()
                .and_then(|bytes| Profile::from_bytes(&bytes).ok());
            self.known = loaded
                .filter(|profile| profile.version() == self.cache.version())
                .unwrap_or_default();
        }
        let mut merged = self.known.clone();
        // Data of another build is in the way, and must go at once.
        merged.merge(&self.cache).is_err()
            || merged.count_hot_methods() - self.known.count_hot_methods() >= policy.min_new_methods
            || merged.count_classes() - self.known.count_classes() >= policy.min_new_classes
    }

    /// Merges the cache into the file. It is dropped only once the file holds it.
    pub(crate) fn save(
        &mut self,
        store: &mut dyn Store,
        patience: Duration,
        mut notify: impl FnMut(Notice<'_>),
    ) -> Outcome {
        if self.cache.dexes().len() == 0 {
            return Outcome::Skipped;
        }
        let (mut result, mut discarded, mut written) = (Profile::default(), None, None);
        let updated = store.update(&self.file.path, patience, &mut |bytes| {
            let merged = Profile::from_bytes(bytes)
                .map_err(Stale::Yes)
                .and_then(|old| {
                    let mut merged = old.clone();
                    merged.merge(&self.cache).map_err(Stale::judge)?;
                    Ok((merged != old, merged))
                });
            let changed;
            (changed, result) = match merged {
                Ok(merged) => merged,
                Err(Stale::No(error)) => return Err(io::Error::other(error)),
                Err(Stale::Yes(error)) => {
                    discarded = Some(error);
                    (true, self.cache.clone())
                }
            };
            let bytes = changed
                .then(|| result.to_bytes())
                .transpose()
                .map_err(io::Error::other)?;
            written = bytes.as_ref().map(|bytes| bytes.len() as u64);
            Ok(bytes)
        });
        if let Err(error) = updated {
            notify(Notice::WriteFailed(&error));
            return Outcome::Failed(error);
        }
        discarded
            .iter()
            .for_each(|reason| notify(Notice::Replaced(reason)));
        (self.known, self.cache) = (result, Profile::new(self.file.version));
        written.map_or(Outcome::Skipped, Outcome::Written)
    }
}

/// Whether an error means that the file's data is of no more use.
enum Stale {
    Yes(compilation_profile::Error),
    No(compilation_profile::Error),
}

impl Stale {
    fn judge(error: compilation_profile::Error) -> Self {
        match error.kind() {
            ErrorKind::DexMismatch | ErrorKind::VersionMismatch => Self::Yes(error),
            _ => Self::No(error),
        }
    }
}
