//! A profile file, as the runtime describes it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use compilation_profile::{Key, Version};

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
    #[must_use]
    pub fn code_path(mut self, path: impl Into<Vec<u8>>) -> Self {
        self.code_paths.insert(path.into());
        self
    }

    /// Names the reference profile, which
    /// [`Policy::first_save_delay`](crate::Policy::first_save_delay) looks at.
    #[must_use]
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
