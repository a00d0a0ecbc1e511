//! How to merge.

use std::path::PathBuf;
#[cfg(feature = "apps")]
use std::sync::Arc;

use pgokit_fs::FailureMode;
use pgokit_parallel::Progress;

use super::census::WantedApks;
use crate::limits::Limits;
use crate::percent::Percent;

/// How to merge. The default is a plain union, which any bad input stops.
#[derive(Clone, Debug, Default)]
pub struct MergeOptions {
    pub(super) failure_mode: FailureMode,
    pub(super) min_percent: Option<Percent>,
    pub(super) output: Option<PathBuf>,
    pub(super) limits: Limits,
    pub(super) progress: Progress,
    pub(super) wanted: WantedApks,
    #[cfg(feature = "apps")]
    pub(super) apps: Vec<Arc<dex_index::App>>,
}

impl MergeOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what to do about damaged inputs, and those of another build or version. If they may be
    /// skipped they are counted by cause, and the build that most devices have is kept.
    #[must_use]
    pub fn failure_mode(self, failure_mode: FailureMode) -> Self {
        Self {
            failure_mode,
            ..self
        }
    }

    /// Names the file that the result will replace. If it is an input it is never skipped, since
    /// what it holds would be lost.
    #[must_use]
    pub fn output(self, path: impl Into<PathBuf>) -> Self {
        Self {
            output: Some(path.into()),
            ..self
        }
    }

    /// Keeps only the methods and classes that at least this share of the devices used. A method
    /// that is kept has the flags and inline caches of all devices.
    #[must_use]
    pub fn min_percent(self, min_percent: Option<Percent>) -> Self {
        Self {
            min_percent,
            ..self
        }
    }

    /// Takes only profiles of this APK. Call it again for each split APK.
    ///
    /// The APK also has what is needed to convert profiles. If the inputs are a mix of versions 009,
    /// 010 and 015, or of installed and shipped profiles, all become 015 with a device's keys.
    #[cfg(feature = "apps")]
    #[must_use]
    pub fn apk(mut self, app: impl Into<Arc<dex_index::App>>) -> Self {
        let app = app.into();
        self.wanted
            .add_apk(app.dexes().iter().map(crate::model::identity::DexId::of));
        self.apps.push(app);
        self
    }

    /// Replaces the default limits, which apply to each input.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Reports how many inputs the present pass has read.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }
}
