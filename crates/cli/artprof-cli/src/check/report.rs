//! What `check` reports of an app or a profile.

use std::io::{self, Write};
use std::path::Path;

use compilation_profile::Percent;
use compilation_profile::check::{Status, Verdict};
use compilation_profile::rules::StartupLayout;
use serde::{Serialize, Serializer};

use crate::compile::report::Listing;
use crate::text::{count, percent, percent_down, printable};

#[derive(Serialize)]
pub(super) struct Report {
    file: String,
    will_be_used: bool,
    findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    startup: Option<StartupReport>,
    #[serde(skip)]
    status: Status,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    status: &'static str,
    detail: String,
}

#[derive(Serialize)]
pub(super) struct StartupReport {
    #[serde(serialize_with = "serialize_status")]
    status: Status,
    classes: usize,
    in_first_dex: usize,
    percent: f64,
    page_size: usize,
    pages: usize,
    fewest_pages: usize,
    pages_of_first_dex: usize,
    misplaced: Vec<Misplaced>,
}

#[derive(Serialize)]
struct Misplaced {
    class: String,
    dex: String,
}

fn status_word(status: Status) -> &'static str {
    match status {
        Status::Pass => "ok",
        Status::Warning => "warning",
        Status::Unchecked => "unknown",
        _ => "failed",
    }
}

fn serialize_status<S: Serializer>(status: &Status, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(status_word(*status))
}

impl StartupReport {
    pub(super) fn new(layout: StartupLayout, min_in_first_dex: Option<Percent>) -> Self {
        let classes = layout.classes();
        let in_first_dex = layout.classes_in_first_dex;
        let status = match min_in_first_dex {
            Some(share) if (in_first_dex as u64) < share.of(classes as u64) => Status::Failure,
            None if in_first_dex < classes => Status::Warning,
            _ => Status::Pass,
        };
        let misplaced = layout.misplaced.into_iter().map(|found| Misplaced {
            class: found.class,
            dex: found.dex,
        });
        Self {
            status,
            classes,
            in_first_dex,
            percent: percent(in_first_dex, classes),
            page_size: StartupLayout::PAGE_SIZE,
            pages: layout.pages,
            fewest_pages: layout.fewest_pages,
            pages_of_first_dex: layout.pages_of_first_dex,
            misplaced: misplaced.collect(),
        }
    }

    pub(super) fn status(&self) -> Status {
        self.status
    }

    fn write_text(&self, listing: Listing, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "{:<8} startup   {} of {} ({}) in classes.dex, on {} of its {} of 4 KiB; {} would hold them",
            status_word(self.status),
            self.in_first_dex,
            count(self.classes, "class"),
            percent_down(self.in_first_dex, self.classes),
            self.pages,
            count(self.pages_of_first_dex, "page"),
            self.fewest_pages
        )?;
        let shown = match listing {
            Listing::All => usize::MAX,
            Listing::FirstFew => 50,
        };
        for Misplaced { class, dex } in self.misplaced.iter().take(shown) {
            writeln!(out, "    in {dex}: {}", printable(class))?;
        }
        if self.misplaced.len() > shown {
            writeln!(
                out,
                "    ... and {} more; --all lists them",
                self.misplaced.len() - shown
            )?;
        }
        Ok(())
    }
}

impl Report {
    pub(super) fn new(path: &Path, verdict: &Verdict, startup: Option<StartupReport>) -> Self {
        let findings = verdict.findings().iter().map(|finding| Finding {
            check: finding.check.as_str(),
            status: status_word(finding.status),
            detail: finding.detail.clone(),
        });
        Self {
            file: path.display().to_string(),
            will_be_used: verdict.status() <= Status::Warning,
            findings: findings.collect(),
            startup,
            status: verdict.status(),
        }
    }

    pub(super) fn write_text(&self, listing: Listing, out: &mut dyn Write) -> io::Result<()> {
        for Finding {
            check,
            status,
            detail,
        } in &self.findings
        {
            writeln!(out, "{status:<8} {check:<9} {}", printable(detail))?;
        }
        if let Some(startup) = &self.startup {
            startup.write_text(listing, out)?;
        }
        let verdict = match self.status {
            Status::Pass => "will be used",
            Status::Warning => "will be used, but not in every case",
            Status::Unchecked => "cannot be judged without its APK: add --apk",
            _ => "will NOT be used as intended",
        };
        writeln!(out, "{}: the profile {verdict}", printable(&self.file))
    }
}
