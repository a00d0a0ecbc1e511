//! Counting the inputs that a merge passed over.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use super::input::{InputGroup, Origin};
use crate::error::ErrorKind;

/// Why an input was passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// It could not be opened or read.
    Unreadable,
    /// It is some other kind of file.
    NotAProfile,
    /// It ends early.
    Truncated,
    /// It fails a checksum or breaks its format.
    Damaged,
    /// It is over a limit.
    TooLarge,
    /// It has another format version.
    OtherVersion,
    /// It is for other dex files.
    OtherBuild,
}

impl Cause {
    /// Every cause. A partial result stores the position in this list, so only append.
    pub(super) const ALL: &[Self] = &[
        Self::Unreadable,
        Self::NotAProfile,
        Self::Truncated,
        Self::Damaged,
        Self::TooLarge,
        Self::OtherVersion,
        Self::OtherBuild,
    ];

    pub(super) fn of(kind: &ErrorKind) -> Self {
        match kind {
            ErrorKind::Io(_) => Self::Unreadable,
            ErrorKind::NotAProfile => Self::NotAProfile,
            ErrorKind::Truncated => Self::Truncated,
            ErrorKind::Limit => Self::TooLarge,
            ErrorKind::UnknownVersion | ErrorKind::VersionMismatch | ErrorKind::Metadata => {
                Self::OtherVersion
            }
            _ => Self::Damaged,
        }
    }

    /// A short name, such as `other build`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::NotAProfile => "not a profile",
            Self::Truncated => "truncated",
            Self::Damaged => "damaged",
            Self::TooLarge => "too large",
            Self::OtherVersion => "other version",
            Self::OtherBuild => "other build",
        }
    }
}

/// The inputs that were passed over for one cause. It displays as `2 truncated (first: cut.prof)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SkippedInputs<'a> {
    /// Why.
    pub cause: Cause,
    /// How many.
    pub count: u64,
    /// The first of them in the list.
    pub first: &'a Path,
}

/// The inputs that were passed over, by cause.
#[derive(Clone, Debug, Default)]
pub struct Skipped(pub(super) BTreeMap<Cause, InputGroup>);

impl Skipped {
    pub(super) fn add(&mut self, cause: Cause, count: u64, origin: &Origin) {
        self.0
            .entry(cause)
            .or_insert_with(|| InputGroup::starting_at(origin))
            .add(count, origin);
    }

    /// The causes that occurred.
    pub fn causes(&self) -> impl Iterator<Item = SkippedInputs<'_>> {
        self.0.iter().map(|(&cause, group)| SkippedInputs {
            cause,
            count: group.count,
            first: &group.first.path,
        })
    }

    /// How many inputs were passed over.
    pub fn total(&self) -> u64 {
        self.0
            .values()
            .map(|group| group.count)
            .fold(0, u64::saturating_add)
    }
}

impl fmt::Display for SkippedInputs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} (first: {})",
            self.count,
            self.cause.as_str(),
            self.first.display()
        )
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let causes: Vec<_> = self.causes().map(|inputs| inputs.to_string()).collect();
        f.write_str(&causes.join(", "))
    }
}
