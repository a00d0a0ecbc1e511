//! What `merge` says of its work.

use anyhow::Result;
use compilation_profile::Profile;
use compilation_profile::fleet::{Merged, Skipped};
use pgokit_cli::{note, warn, write_json};
use serde::Serialize;

use super::flags::Args;
use crate::text::{count, printable};

#[derive(Serialize)]
struct Report {
    profile_version: Option<&'static str>,
    merged: u64,
    empty: u64,
    skipped: Vec<SkippedCause>,
    hot_methods: usize,
    classes: usize,
    rare_methods: u64,
    rare_classes: u64,
}

#[derive(Serialize)]
struct SkippedCause {
    cause: &'static str,
    count: u64,
    first: String,
}

pub(super) fn left_out(skipped: &Skipped, empty: u64) {
    if skipped.total() > 0 {
        let mut text = format!("skipped {}:", count(skipped.total(), "file"));
        for inputs in skipped.causes() {
            text += &format!("\n  {}", printable(&inputs.to_string()));
        }
        warn(text);
    }
    if empty > 0 {
        note(format_args!("{} listed no dex", count(empty, "input")));
    }
}

pub(super) fn merged(merged: &Merged, args: &Args) -> Result<()> {
    let profile = merged.profile.as_ref();
    let skipped = merged.skipped.causes().map(|inputs| SkippedCause {
        cause: inputs.cause.as_str(),
        count: inputs.count,
        first: inputs.first.display().to_string(),
    });
    let report = Report {
        profile_version: profile.map(|profile| profile.version().as_str()),
        merged: merged.devices,
        empty: merged.empty,
        skipped: skipped.collect(),
        hot_methods: profile.map_or(0, Profile::count_hot_methods),
        classes: profile.map_or(0, Profile::count_classes),
        rare_methods: merged.rare_methods,
        rare_classes: merged.rare_classes,
    };
    note(format_args!(
        "merged {}: {}, {}",
        count(report.merged, "profile"),
        count(report.hot_methods, "hot method"),
        count(report.classes, "class")
    ));
    if args.min_percent.is_some() {
        note(format_args!(
            "left out as too rare: {}, {}",
            count(report.rare_methods, "method"),
            count(report.rare_classes, "class")
        ));
    }
    if let Some(path) = &args.json {
        write_json(path, "art.merge", 1, &report)?;
    }
    Ok(())
}
