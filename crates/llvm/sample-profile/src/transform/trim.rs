//! Shrinking a context-sensitive profile by shortening or dropping its cold contexts.

use std::num::NonZeroUsize;

use super::by_leaf::{Part, by_last_frames};
use crate::model::profile::Profile;
use crate::storage::combine::Rule;
use crate::storage::store::View;
use crate::storage::table::Table;

/// What [`Profile::trim_cold_contexts`] does.
#[derive(Clone, Copy, Debug)]
pub struct TrimOptions {
    threshold: u64,
    keep: Option<NonZeroUsize>,
    drop_cold: bool,
}

impl TrimOptions {
    /// Contexts with a total below `threshold` are cold. Alone, this changes nothing.
    pub fn new(threshold: u64) -> Self {
        Self {
            threshold,
            keep: None,
            drop_cold: false,
        }
    }

    /// Cuts each cold context down to its last `frames` frames, adding up those that become equal.
    #[must_use]
    pub fn keep_last_frames(self, frames: NonZeroUsize) -> Self {
        Self {
            keep: Some(frames),
            ..self
        }
    }

    /// Drops contexts that are cold, and stay so after any cutting.
    #[must_use]
    pub fn drop_cold(self, drop_cold: bool) -> Self {
        Self { drop_cold, ..self }
    }
}

impl Profile {
    /// Shortens or drops cold contexts, in one pass. A flat profile is left as it is. Agrees with
    /// `SampleContextTrimmer::trimAndMergeColdContextProfiles`.
    pub fn trim_cold_contexts(&mut self, options: &TrimOptions) {
        if !self.traits.contexts || options.keep.is_none() && !options.drop_cold {
            return;
        }
        let trim_group = |slots: Vec<usize>| trim(self.store.gather(&slots), options);
        let parts = pgokit_parallel::map(self.groups_by_leaf(), trim_group);
        self.replace_with_parts(parts);
    }
}

/// Trims `contexts`, which include all that have the same leaves.
fn trim<'a>(contexts: impl Iterator<Item = View<'a>>, options: &TrimOptions) -> Part {
    let is_cold = |context: &View<'_>| context.total() < options.threshold;
    let mut kept = Table::default();
    let mut cold = Vec::new();
    for context in contexts {
        if is_cold(&context) {
            cold.push(context);
        } else {
            kept.add(context, Rule::FirstWins);
        }
    }
    let Some(frames) = options.keep else {
        return kept.into();
    };
    let shortened = Part::from(by_last_frames(cold.into_iter(), frames.get()));
    for context in shortened.store.iter() {
        let stays_cold = is_cold(&context) && kept.slot_of(context.key).is_none();
        if !(options.drop_cold && stays_cold) {
            kept.add(context, Rule::FirstWins);
        }
    }
    let mut part = Part::from(kept);
    part.mismatched_samples = part
        .mismatched_samples
        .saturating_add(shortened.mismatched_samples);
    part
}
