//! What every method works with, and what it gives.

use std::fs;
use std::path::{Path, PathBuf};

use sample_profgen::Anchors;

use crate::error::{ErrorKind, InFile, Result};
use crate::flags::Purpose;
use crate::options::{Method, Options};
use crate::process::Logged;
use crate::project::{Build, Ordering, Stage, Workload, Workspace};

/// The percentage of a kept or given profile that must apply, unless the options say otherwise.
const MIN_APPLIED: f64 = 50.0;

/// Where a method's counts come from.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Training(&'a Workload),
    Files(&'a [PathBuf]),
}

/// A build that has applied a profile.
pub(crate) struct Optimised {
    pub(crate) method: Method,
    pub(crate) build: Build,
    /// From 0 to 1.
    pub(crate) applied: f64,
    /// The profile to keep, in the work folder.
    pub(crate) profile: PathBuf,
    /// The same, as the compiler was given it.
    pub(crate) for_compiler: PathBuf,
    /// What the counts of a sample profile are attached to.
    pub(crate) anchors: Anchors,
}

pub(crate) struct Job<'a> {
    pub(crate) workspace: &'a Workspace<'a>,
    pub(crate) options: &'a Options,
}

impl Job<'_> {
    pub(crate) fn build(
        &self,
        name: &'static str,
        title: &str,
        purpose: Purpose<'_>,
    ) -> Result<Build> {
        self.options.observer.step(title);
        let is_optimised = purpose.profile().is_some();
        self.workspace.build(&Stage {
            name,
            title,
            purpose,
            for_bolt: self.options.bolt && is_optimised,
            ordering: match self.options.startup && is_optimised {
                true => Ordering::Before,
                false => Ordering::None,
            },
        })
    }

    /// A path for what a method makes on the way.
    pub(crate) fn scratch(&self, name: &str) -> Result<PathBuf> {
        let folder = self.workspace.work.join("profiles");
        fs::create_dir_all(&folder).in_file(&folder)?;
        Ok(folder.join(name))
    }

    /// Announces the training run, and gives its log.
    pub(crate) fn start_training(&self) -> Logged<'static> {
        self.training_log("training")
    }

    /// The same for any `step` that runs the training command.
    pub(crate) fn training_log(&self, step: &'static str) -> Logged<'static> {
        self.options.observer.step(step);
        Logged {
            step,
            log: self.workspace.work.join("training.log"),
            advice: "the training command must exit with 0",
        }
    }

    /// Fails if a build with so little of the profile would only seem optimised.
    pub(crate) fn check_applied(&self, applied: f64, source: Source<'_>) -> Result<()> {
        let wanted = match source {
            Source::Training(_) if applied == 0.0 => return Err(not_trained().into()),
            // The rest of a fresh profile is the code of a test harness or of other programs.
            Source::Training(_) => self.options.min_applied.unwrap_or(0.0),
            Source::Files(_) => self.options.min_applied.unwrap_or(MIN_APPLIED),
        };
        let percent = 100.0 * applied;
        if percent < wanted {
            return Err(ErrorKind::Stale { percent, wanted }.into());
        }
        Ok(())
    }
}

pub(crate) fn not_trained() -> ErrorKind {
    ErrorKind::NotTrained(
        "each build has a folder of its own, so run the program by its name, by a path relative to the project, as \"$PGOKIT_BINARY\", or through cargo",
    )
}

pub(crate) fn write_profile(path: &Path, bytes: &[u8]) -> Result<()> {
    pgokit_fs::write_atomic(path, bytes).in_file(path)
}
