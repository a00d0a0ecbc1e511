//! Merging an app's current profiles into its reference, and judging whether that brought enough to
//! compile the app again: ART's `ProfileAssistant::ProcessProfilesInternal`.

use compilation_profile::{Profile, Progress, Version};

use crate::classpath::Classpath;
use crate::error::{Error, ErrorKind, Result};

/// ART's `kMinNewMethodsForCompilation`.
const MIN_NEW_METHODS: usize = 100;
/// ART's `kMinNewClassesForCompilation`.
const MIN_NEW_CLASSES: usize = 50;

/// What a profile is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProfileKind {
    /// An app.
    #[default]
    App,
    /// The boot image.
    Boot,
}

impl ProfileKind {
    pub(crate) fn newest_version(self) -> Version {
        match self {
            Self::App => Version::V015,
            Self::Boot => Version::V016,
        }
    }

    fn check(self, profile: &Profile) -> Result<()> {
        match (self, profile.version().is_boot()) {
            (Self::App, true) => {
                Err(ErrorKind::WrongKind("a boot profile, which needs --boot-image-merge").into())
            }
            (Self::Boot, false) => {
                Err(ErrorKind::WrongKind("an app profile, but --boot-image-merge was given").into())
            }
            _ => Ok(()),
        }
    }
}

/// How a merge is forced. Either way, bad profiles are passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Force {
    /// `--force-merge`: keep the result without judging it.
    Merge,
    /// `--force-merge-and-analyze`: keep it if one hot method or class is new.
    MergeAndAnalyze,
}

/// How to merge. The default is profman's.
#[derive(Clone, Debug)]
pub struct MergeOptions {
    kind: ProfileKind,
    pub(crate) force: Option<Force>,
    min_new_methods_percent: u8,
    min_new_classes_percent: u8,
    pub(crate) progress: Progress,
}

impl Default for MergeOptions {
    fn default() -> Self {
        Self {
            kind: ProfileKind::App,
            force: None,
            min_new_methods_percent: 2,
            min_new_classes_percent: 2,
            progress: Progress::default(),
        }
    }
}

impl MergeOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the kind of profile to expect.
    #[must_use]
    pub fn kind(self, kind: ProfileKind) -> Self {
        Self { kind, ..self }
    }

    /// Forces the merge.
    #[must_use]
    pub fn force(self, force: Option<Force>) -> Self {
        Self { force, ..self }
    }

    /// The growth in hot methods that is worth compiling, if it is also at least 100 of them.
    #[must_use]
    pub fn min_new_methods_percent(self, min_new_methods_percent: u8) -> Self {
        Self {
            min_new_methods_percent,
            ..self
        }
    }

    /// The growth in classes that is worth compiling, if it is also at least 50 of them.
    #[must_use]
    pub fn min_new_classes_percent(self, min_new_classes_percent: u8) -> Self {
        Self {
            min_new_classes_percent,
            ..self
        }
    }

    /// Reports how many files [`merge_files`](crate::merge_files) has read.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }
}

/// What to do after a merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MergeOutcome {
    /// Keep the result, which was not judged.
    Forced,
    /// Keep the result and compile.
    Compile,
    /// Too little is new.
    TooLittle,
    /// The result has no hot method and no class.
    Empty,
}

impl MergeOutcome {
    /// Whether the result becomes the reference.
    pub fn keeps_result(self) -> bool {
        matches!(self, Self::Forced | Self::Compile)
    }

    /// profman's exit code.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Forced => 0,
            Self::Compile => 1,
            Self::TooLittle => 2,
            Self::Empty => 7,
        }
    }
}

/// A merge into a reference profile, one current profile at a time.
#[derive(Debug)]
pub struct ReferenceMerge<'a> {
    classpath: &'a Classpath<'a>,
    options: MergeOptions,
    /// `None` while every file so far has been empty, so that the version is still open.
    merged: Option<Profile>,
    old_methods: usize,
    old_classes: usize,
}

impl<'a> ReferenceMerge<'a> {
    /// Starts from `reference`, which is `None` for a file of no bytes. Entries that belong to no
    /// dex of `classpath` are dropped from it and from every later profile.
    pub fn new(
        mut reference: Option<Profile>,
        classpath: &'a Classpath<'a>,
        options: MergeOptions,
    ) -> Result<Self> {
        if let Some(reference) = &mut reference {
            reference.check_sections()?;
            // profman counts a reference of the wrong kind as a bad profile.
            if let Err(error) = options.kind.check(reference) {
                return Err(version_mismatch(error.reason().to_string()));
            }
            classpath.filter(reference);
        }
        Ok(Self {
            old_methods: reference.as_ref().map_or(0, Profile::count_hot_methods),
            old_classes: reference.as_ref().map_or(0, Profile::count_classes),
            merged: reference,
            classpath,
            options,
        })
    }

    /// Fails if `profile` is of a kind or version that cannot be merged. A forced merge passes over
    /// such a profile, but not over one that [`add`](Self::add) finds to be from another build.
    pub fn check(&self, profile: &Profile) -> Result<()> {
        self.options.kind.check(profile)?;
        profile.check_sections()?;
        match &self.merged {
            Some(merged) if merged.version() != profile.version() => Err(version_mismatch(
                format!("version {}, not {}", profile.version(), merged.version()),
            )),
            _ => Ok(()),
        }
    }

    /// Adds a current profile, or fails and changes nothing.
    pub fn add(&mut self, mut profile: Profile) -> Result<()> {
        self.check(&profile)?;
        self.classpath.filter(&mut profile);
        match &mut self.merged {
            Some(merged) => merged.merge(&profile)?,
            None => self.merged = Some(profile),
        }
        Ok(())
    }

    /// Judges the result, and returns it.
    pub fn finish(self) -> (MergeOutcome, Profile) {
        let options = &self.options;
        let merged = self
            .merged
            .unwrap_or_else(|| Profile::new(options.kind.newest_version()));
        let methods = merged.count_hot_methods();
        let classes = merged.count_classes();
        let needed = |old: usize, percent: u8, at_least: usize| match options.force {
            Some(_) => old + 1,
            None => old + (old * usize::from(percent) / 100).max(at_least),
        };
        let outcome = if options.force == Some(Force::Merge) {
            MergeOutcome::Forced
        } else if methods + classes == 0 {
            MergeOutcome::Empty
        } else if methods
            >= needed(
                self.old_methods,
                options.min_new_methods_percent,
                MIN_NEW_METHODS,
            )
            || classes
                >= needed(
                    self.old_classes,
                    options.min_new_classes_percent,
                    MIN_NEW_CLASSES,
                )
        {
            MergeOutcome::Compile
        } else {
            MergeOutcome::TooLittle
        };
        (outcome, merged)
    }
}

pub(crate) fn version_mismatch(reason: String) -> Error {
    compilation_profile::Error::from(compilation_profile::ErrorKind::VersionMismatch)
        .with_reason(reason)
        .into()
}
