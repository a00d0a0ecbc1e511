//! `--json` and `--html`.

use std::path::Path;

use anyhow::Result;
use pgokit_cli::{Progress, ReportArgs, write_json, write_output};
use sample_pages::{Sources, overlap_page, profile_page};
use sample_profile::report::{OverlapReport, ProfileReport};
use sample_profile::{Overlap, Profile, Thresholds, TrimCurve};

/// What trimming `profile` would save, if a report is wanted and there are contexts to trim.
pub(crate) fn trim_curve(
    reports: &ReportArgs,
    profile: &Profile,
    thresholds: Thresholds,
) -> Option<TrimCurve> {
    if !profile.is_context_sensitive() || !reports.is_wanted() {
        return None;
    }
    let progress = Progress::items("trying depths", 0);
    TrimCurve::new(
        profile,
        thresholds.cold_count(profile),
        &progress.callback(),
    )
}

/// Writes the reports on `profile`, which is the file at `path`. Only the page needs `sources`.
pub(crate) fn write_profile_reports(
    reports: &ReportArgs,
    profile: &Profile,
    path: &Path,
    thresholds: Thresholds,
    curve: Option<&TrimCurve>,
    sources: impl FnOnce() -> Sources,
) -> Result<()> {
    let report = std::cell::LazyCell::new(|| ProfileReport::new(profile, thresholds, curve));
    if let Some(json) = &reports.json {
        write_json(json, "sample.profile", 1, &*report)?;
    }
    if let Some(html) = &reports.html {
        let page = profile_page(profile, &report, &path.to_string_lossy(), sources());
        write_output(html, |out| Ok(page.write(out)?))?;
    }
    Ok(())
}

pub(crate) fn write_overlap_reports(
    reports: &ReportArgs,
    overlap: &Overlap<'_>,
    test: &Profile,
    subject: &str,
) -> Result<()> {
    let report = std::cell::LazyCell::new(|| OverlapReport::new(overlap));
    if let Some(json) = &reports.json {
        write_json(json, "sample.overlap", 1, &*report)?;
    }
    if let Some(html) = &reports.html {
        let page = overlap_page(overlap, &report, test, subject);
        write_output(html, |out| Ok(page.write(out)?))?;
    }
    Ok(())
}
