//! What a check finds.

/// One thing that must hold for a profile to be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// The profile is where the installer looks.
    Present,
    /// It and its metadata are not deflated.
    Stored,
    /// It is sound.
    Readable,
    /// It has the version that its place calls for.
    Version,
    /// It is within ART's limit.
    Size,
    /// It has hot methods or classes.
    Content,
    /// Each entry has the checksum and counts of its dex.
    Checksum,
    /// The `.profm` lets it become 015.
    Metadata,
    /// The app has androidx's profileinstaller.
    Installer,
    /// A `.dm` file is named after its APK.
    Name,
}

impl Check {
    /// Its name in reports, such as `checksum`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Present => "present",
            Self::Stored => "stored",
            Self::Readable => "readable",
            Self::Version => "version",
            Self::Size => "size",
            Self::Content => "content",
            Self::Checksum => "checksum",
            Self::Metadata => "metadata",
            Self::Installer => "installer",
            Self::Name => "name",
        }
    }
}

/// How one check came out, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// All is well.
    Pass,
    /// Some devices will not use the profile.
    Warning,
    /// The check needs the app, which was not given.
    Unchecked,
    /// The profile, or part of it, will not be used.
    Failure,
}

/// The outcome of one check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What was checked.
    pub check: Check,
    /// How it came out.
    pub status: Status,
    /// What was found.
    pub detail: String,
}

/// The findings on one profile. Checks that an earlier failure makes pointless are left out.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    findings: Vec<Finding>,
}

impl Verdict {
    pub(super) fn add(&mut self, check: Check, status: Status, detail: impl Into<String>) {
        self.findings.push(Finding {
            check,
            status,
            detail: detail.into(),
        });
    }

    pub(super) fn pass(&mut self, check: Check, detail: impl Into<String>) {
        self.add(check, Status::Pass, detail);
    }

    pub(super) fn warn(&mut self, check: Check, detail: impl Into<String>) {
        self.add(check, Status::Warning, detail);
    }

    pub(super) fn fail(&mut self, check: Check, detail: impl Into<String>) {
        self.add(check, Status::Failure, detail);
    }

    /// The findings, in the order of the checks.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The worst status among them.
    pub fn status(&self) -> Status {
        self.findings
            .iter()
            .map(|finding| finding.status)
            .max()
            .unwrap_or(Status::Unchecked)
    }
}
