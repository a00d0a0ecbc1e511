//! Counting the inputs that a merge passed over.

use std::collections::BTreeMap;
use std::fmt;

use super::pass::Origin;
use crate::ErrorKind;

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

    pub(super) fn of(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Io => Self::Unreadable,
            ErrorKind::NotAProfile => Self::NotAProfile,
            ErrorKind::Truncated => Self::Truncated,
            ErrorKind::Limit => Self::TooLarge,
            ErrorKind::UnknownVersion | ErrorKind::VersionMismatch => Self::OtherVersion,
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

/// How many inputs were passed over for each cause, and the first of each.
#[derive(Clone, Debug, Default)]
pub struct Skipped(pub(super) BTreeMap<Cause, (u64, Origin)>);

impl Skipped {
    pub(super) fn add(&mut self, cause: Cause, count: u64, origin: &Origin) {
        let (total, first) = self.0.entry(cause).or_insert_with(|| (0, origin.clone()));
        *total = total.saturating_add(count);
        first.keep_earlier(origin);
    }

    /// The causes that occurred, each with its count and its first file.
    pub fn causes(&self) -> impl Iterator<Item = (Cause, u64, &std::path::Path)> {
        self.0
            .iter()
            .map(|(&cause, (count, first))| (cause, *count, first.path.as_path()))
    }

    /// How many inputs were passed over.
    pub fn total(&self) -> u64 {
        self.causes()
            .fold(0, |total, (_, count, _)| total.saturating_add(count))
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |(cause, count, first): (Cause, u64, &std::path::Path)| {
            format!("{count} {} (first: {})", cause.as_str(), first.display())
        };
        f.write_str(&self.causes().map(describe).collect::<Vec<_>>().join(", "))
    }
}
