//! What keeping the last K frames of cold contexts costs and saves, for each K.

use std::num::NonZeroUsize;

use pgokit_cli::{Progress, ReportArgs};
use pgokit_report::{Curve, Section};
use sample_profile::{Format, Profile, TrimOptions, WriteOptions};
use serde::Serialize;

use super::fraction;

/// Each K means trimming and encoding the profile once more, so past this one they double.
const EVERY_K_UP_TO: usize = 16;

#[derive(Serialize)]
pub(crate) struct TrimCurve {
    threshold: u64,
    points: Vec<Point>,
}

#[derive(Serialize)]
struct Point {
    frames: usize,
    contexts: usize,
    /// As extbinary.
    bytes: u64,
    /// The share of samples whose context stays whole.
    samples_kept: f64,
}

impl TrimCurve {
    /// The curve for `profile`, which is not yet trimmed, if it has contexts and a report is wanted.
    pub(crate) fn if_wanted(
        reports: &ReportArgs,
        profile: &Profile,
        threshold: impl FnOnce() -> u64,
    ) -> Option<Self> {
        if !profile.is_context_sensitive() || reports.json.is_none() && reports.html.is_none() {
            return None;
        }
        let threshold = threshold();
        let contexts: Vec<(usize, u64)> = profile
            .functions()
            .map(|function| (function.frames().len(), function.record().total()))
            .collect();
        let whole_at = |frames: usize| {
            contexts
                .iter()
                .filter(|&&(depth, total)| depth <= frames || total >= threshold)
                .fold(0, |sum, (_, total)| total.saturating_add(sum))
        };
        let deepest = contexts
            .iter()
            .filter(|&&(_, total)| total < threshold)
            .map(|&(depth, _)| depth)
            .max()?;
        let next = |&frames: &usize| {
            (frames < deepest).then(|| {
                deepest.min(if frames < EVERY_K_UP_TO {
                    frames + 1
                } else {
                    frames * 2
                })
            })
        };
        let depths: Vec<usize> = std::iter::successors(Some(1), next).collect();
        let progress = Progress::items("trying depths", depths.len() as u64);
        let point = |frames: usize| {
            let mut trimmed = profile.clone();
            trimmed.trim_cold_contexts(
                &TrimOptions::new(threshold).keep_last_frames(NonZeroUsize::new(frames)?),
            );
            progress.advance(1);
            let bytes = trimmed
                .encoded_size(&WriteOptions::new(Format::Extbinary))
                .ok()?;
            Some(Point {
                frames,
                contexts: trimmed.len(),
                bytes,
                samples_kept: fraction(whole_at(frames), whole_at(usize::MAX)),
            })
        };
        Some(Self {
            threshold,
            points: depths.into_iter().map(point).collect::<Option<_>>()?,
        })
    }

    pub(super) fn section(&self) -> Section {
        let mut curve = Curve::new(
            "Size against samples kept",
            "Size as extbinary (kB)",
            "Samples with their whole context (%)",
        );
        for point in &self.points {
            curve.point(
                &format!("K={}", point.frames),
                point.bytes as f64 / 1e3,
                100.0 * point.samples_kept,
            );
        }
        Section::from(curve).with_note(&format!(
            "When contexts with fewer than {} samples keep only their last K frames.",
            self.threshold
        ))
    }
}
