//! Merging any number of profiles from devices, some of them damaged or from other builds.
//!
//! Files are streamed by several threads, with one open per thread. The result is the same bytes
//! at any thread count, and the same again when parts of the list go through
//! [`Merger::partial`] first.

mod build;
mod partial;
mod pass;
mod skipped;
mod union;

use std::path::PathBuf;
use std::str::FromStr;
use std::{fmt, io};

pub(crate) use partial::MAGIC as PARTIAL_MAGIC;
pub use partial::Partial;
pub use skipped::{Cause, Skipped};

use crate::{DexId, Error, ErrorKind, Metadata, Profile};
use build::{Build, Wanted};
use pass::{Admit, Pass, Reading};

/// A share from 0 to 100, exact to four decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Percent {
    millionths: u32,
}

impl Percent {
    /// `None` unless `percent` is from 0 to 100.
    pub fn new(percent: f64) -> Option<Self> {
        (0.0..=100.0).contains(&percent).then(|| Self {
            millionths: (percent * 1e4).round() as u32,
        })
    }

    /// The smallest whole number that is at least this share of `total`.
    pub fn of(self, total: u64) -> u64 {
        (u128::from(total) * u128::from(self.millionths)).div_ceil(1_000_000) as u64
    }
}

impl FromStr for Percent {
    type Err = Error;

    /// Takes a decimal number, with or without `%`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let number = text.trim().trim_end_matches('%').parse().ok();
        number
            .and_then(Self::new)
            .ok_or_else(|| Error::malformed("expected a percentage from 0 to 100"))
    }
}

/// The input that stopped a merge: the first in the list that is at fault.
#[derive(Debug)]
#[non_exhaustive]
pub struct InputError {
    /// The file. It is absent if the list itself could not be read.
    pub path: Option<PathBuf>,
    /// What is wrong with it.
    pub error: Error,
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        self.error.fmt(f)
    }
}

impl std::error::Error for InputError {}

/// The result of a merge.
#[derive(Debug)]
#[non_exhaustive]
pub struct Merged {
    /// The union, with its entries in the order of their APK.
    pub profile: Profile,
    /// The union of the metadata that came with the profiles, unless it disagrees.
    pub metadata: Option<Metadata>,
    /// How many profiles went into the union.
    pub devices: u64,
    /// How many inputs listed no dex. They belong to no build and do not count as devices.
    pub empty: u64,
    /// The inputs that were passed over.
    pub skipped: Skipped,
    /// Methods that too few devices used.
    pub rare_methods: u64,
    /// Classes that too few devices used.
    pub rare_classes: u64,
}

/// How to merge a list of files. Each is a profile, a zip that holds one, or a [`Partial`].
#[derive(Clone, Debug)]
pub struct Merger {
    threads: usize,
    skip_bad: bool,
    min_percent: Option<Percent>,
    wanted: Wanted,
}

impl Default for Merger {
    fn default() -> Self {
        Self {
            threads: 1,
            skip_bad: false,
            min_percent: None,
            wanted: Wanted::default(),
        }
    }
}

impl Merger {
    /// A plain union on one thread, which any bad input stops.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads with this many threads.
    pub fn threads(self, threads: usize) -> Self {
        Self {
            threads: threads.max(1),
            ..self
        }
    }

    /// Passes over damaged files, and over all builds but the one that most devices have.
    pub fn skip_bad(self, skip_bad: bool) -> Self {
        Self { skip_bad, ..self }
    }

    /// Keeps only the methods and classes that at least this share of the devices used. A method
    /// that is kept has the flags and inline caches of all devices.
    pub fn min_percent(self, min_percent: Option<Percent>) -> Self {
        Self {
            min_percent,
            ..self
        }
    }

    /// Takes only profiles of the APK with these dex files, whose keys are `classes.dex` and so on.
    /// Call it again for each split APK.
    pub fn apk(mut self, dexes: impl IntoIterator<Item = DexId>) -> Self {
        self.wanted.add_apk(dexes);
        self
    }

    /// Merges the files that `inputs` lists, calling `progress` after each.
    ///
    /// `inputs` must give the same list every time. It is called again to find the first of several
    /// faults, and when the first few files are not of the commonest build.
    pub fn merge<I>(
        &self,
        inputs: impl Fn() -> I,
        progress: impl Fn() + Sync,
    ) -> Result<Merged, InputError>
    where
        I: Iterator<Item = io::Result<PathBuf>> + Send,
    {
        /// Enough files to guess the commonest build, which spares a second pass.
        const SAMPLE: usize = 32;
        let reading = Reading::new(self, self.min_percent.is_some());
        let mut pass = if self.skip_bad {
            let sample = reading.run(
                || inputs().take(SAMPLE),
                Admit::Only(&Build::default()),
                || {},
            )?;
            let guess = sample.census.commonest(&self.wanted);
            let first = reading.run(&inputs, Admit::Only(&guess), &progress)?;
            let build = first.census.commonest(&self.wanted);
            let mut pass = if first.census.admits_alike(&guess, &build, &self.wanted) {
                first
            } else {
                drop(first);
                reading.run(&inputs, Admit::Only(&build), || {})?
            };
            pass.census
                .count_refused(&build, &self.wanted, &mut pass.skipped);
            pass
        } else {
            reading.run(&inputs, Admit::All, &progress)?
        };
        if pass.union.devices == 0 && pass.skipped.total() > 0 {
            let message = format!("no input is usable: {}", pass.skipped);
            return Err(InputError {
                path: None,
                error: Error::new(ErrorKind::Malformed, message),
            });
        }
        let threshold = self
            .min_percent
            .map_or(0, |percent| percent.of(pass.union.devices));
        let (rare_methods, rare_classes) = pass.union.drop_rare(threshold);
        let Pass {
            union,
            empty,
            skipped,
            blank_version,
            ..
        } = pass;
        let devices = union.devices;
        let (mut profile, metadata) = union.finish();
        profile.version = profile.version.or(blank_version);
        Ok(Merged {
            profile,
            metadata,
            devices,
            empty,
            skipped,
            rare_methods,
            rare_classes,
        })
    }

    /// Merges part of a list without deciding anything: builds stay apart and uses stay counted,
    /// whatever [`apk`](Self::apk) and [`min_percent`](Self::min_percent) say. Merging the partial
    /// results in list order then equals merging the whole list.
    pub fn partial<I>(
        &self,
        inputs: impl Fn() -> I,
        progress: impl Fn() + Sync,
    ) -> Result<Partial, InputError>
    where
        I: Iterator<Item = io::Result<PathBuf>> + Send,
    {
        Ok(Partial::new(Reading::new(self, true).run(
            inputs,
            Admit::Apart,
            progress,
        )?))
    }
}
