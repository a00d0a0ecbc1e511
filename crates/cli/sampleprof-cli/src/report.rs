//! `--json` and `--html`.

use std::path::Path;

use anyhow::Result;
use pgokit_cli::{Progress, ReportArgs, write_json, write_output};
use sample_pages::{overlap_page, profile_page};
use sample_profile::report::{OverlapReport, ProfileReport};
use sample_profile::{Merged, Overlap, Profile, Thresholds, TrimCurve};

/// Writes the reports on `profile`, which is the file at `path`.
pub(crate) fn write_profile_reports(
    reports: &ReportArgs,
    profile: &Profile,
    path: &Path,
    thresholds: Thresholds,
) -> Result<()> {
    let mut curve = None;
    if profile.is_context_sensitive() && reports.is_wanted() {
        let progress = Progress::items("trying depths", 0);
        curve = TrimCurve::new(
            profile,
            thresholds.cold_count(profile),
            &progress.callback(),
        );
    }
    write_reports(reports, profile, path, thresholds, curve.as_ref())
}

/// Likewise for the result of a merge, whose curve is that of the untrimmed sum.
pub(crate) fn write_merge_reports(
    reports: &ReportArgs,
    merged: &Merged,
    path: &Path,
    thresholds: Thresholds,
) -> Result<()> {
    write_reports(
        reports,
        &merged.profile,
        path,
        thresholds,
        merged.trim_curve.as_ref(),
    )
}

fn write_reports(
    reports: &ReportArgs,
    profile: &Profile,
    path: &Path,
    thresholds: Thresholds,
    curve: Option<&TrimCurve>,
) -> Result<()> {
    if let Some(json) = &reports.json {
        write_json(
            json,
            "sample.profile",
            1,
            &ProfileReport::new(profile, thresholds, curve),
        )?;
    }
    if let Some(html) = &reports.html {
        let page = profile_page(profile, &path.to_string_lossy(), thresholds, curve);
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
    if let Some(json) = &reports.json {
        write_json(json, "sample.overlap", 1, &OverlapReport::new(overlap))?;
    }
    if let Some(html) = &reports.html {
        write_output(html, |out| {
            Ok(overlap_page(overlap, test, subject).write(out)?)
        })?;
    }
    Ok(())
}
