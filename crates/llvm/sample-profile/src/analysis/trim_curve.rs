//! What keeping the last K frames of cold contexts costs and saves, for each K.

use std::num::NonZeroUsize;

use pgokit_parallel::Progress;
use serde::Serialize;

use crate::format::limits::Limits;
use crate::format::write_options::{Format, WriteOptions};
use crate::model::profile::Profile;
use crate::spelling::fraction;
use crate::transform::trim::TrimOptions;

/// The size of a profile against the samples that keep their whole context, for each number of
/// frames that cold contexts might keep.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TrimCurve {
    /// Contexts with a total below this are cold.
    pub threshold: u64,
    /// By rising number of frames.
    pub points: Vec<TrimPoint>,
}

/// The result of one way to trim.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct TrimPoint {
    /// How many frames a cold context keeps.
    pub frames: usize,
    /// How many contexts are left.
    pub contexts: usize,
    /// The size as extbinary.
    pub bytes: u64,
    /// The share of samples whose context stays whole.
    pub samples_kept: f64,
}

impl TrimCurve {
    /// The curve of an untrimmed profile, or `None` if it has no cold contexts. `progress` counts
    /// the points.
    pub fn new(profile: &Profile, threshold: u64, progress: &Progress) -> Option<Self> {
        if !profile.is_context_sensitive() {
            return None;
        }
        let contexts = profile.store.iter();
        let cold = contexts
            .clone()
            .filter(|context| context.total() < threshold);
        let depths = depths_to_try(cold.map(|context| context.key.len()).max()?);
        let extbinary = WriteOptions::new(Format::Extbinary).limits(Limits::none());
        let mut points = Vec::new();
        for &frames in &depths {
            let mut trimmed = profile.clone();
            let options = TrimOptions::new(threshold).keep_last_frames(NonZeroUsize::new(frames)?);
            trimmed.trim_cold_contexts(&options);
            let samples_kept = contexts
                .clone()
                .filter(|context| context.key.len() <= frames || context.total() >= threshold)
                .map(|context| context.total())
                .fold(0, u64::saturating_add);
            points.push(TrimPoint {
                frames,
                contexts: trimmed.len(),
                bytes: trimmed.encoded_size(&extbinary).ok()?,
                samples_kept: fraction(samples_kept, profile.total()),
            });
            progress.report(points.len() as u64, Some(depths.len() as u64));
        }
        Some(Self { threshold, points })
    }
}

fn depths_to_try(deepest: usize) -> Vec<usize> {
    /// Each depth means trimming and encoding the profile once more, so past this one they double.
    const EVERY_DEPTH_UP_TO: usize = 16;
    let mut depths = Vec::new();
    let mut depth = 1;
    while depth < deepest {
        depths.push(depth);
        depth += if depth < EVERY_DEPTH_UP_TO { 1 } else { depth };
    }
    depths.push(deepest);
    depths
}
