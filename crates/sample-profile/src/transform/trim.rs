//! Shrinking a context-sensitive profile by shortening or dropping its cold contexts.

use std::num::NonZeroUsize;

use crate::Profile;
use crate::storage::{Entry, Frame, Kind, Meta, Rule, Store, Table, View};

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
    /// Shortens or drops cold contexts, in one pass. A flat profile is left as it is.
    pub fn trim_cold_contexts(&mut self, options: &TrimOptions) {
        if !self.traits.contexts || options.keep.is_none() && !options.drop_cold {
            return;
        }
        let is_cold = |function: &View<'_>| function.total() < options.threshold;
        let mut kept = Table::adopt(
            self.store
                .iter()
                .filter(|function| !is_cold(function))
                .collect(),
            |_| {},
        );
        if let Some(frames) = options.keep {
            for function in by_last_frames(self.store.iter().filter(is_cold), frames.get()).iter() {
                if !(options.drop_cold && is_cold(&function) && kept.find(function.key).is_none()) {
                    kept.add(function, Rule::FirstWins);
                }
            }
        }
        self.replace_store(kept.into_store());
    }

    /// The contexts added up by their leaf function.
    pub(crate) fn by_leaf(&self) -> Store {
        by_last_frames(self.store.iter(), 1)
    }
}

/// Adds up `functions` by the last `frames` frames of their keys. The sums have no attributes.
fn by_last_frames<'a>(functions: impl Iterator<Item = View<'a>>, frames: usize) -> Store {
    let (mut sums, mut plain) = (Table::default(), Vec::<Entry>::new());
    for function in functions {
        let key: &[Frame] = &function.key[function.key.len().saturating_sub(frames)..];
        let (meta, mut body) = (Meta::of(function.body), function.body);
        if meta.attributes != 0 {
            debug_assert!(body[1].is(Kind::Meta));
            plain.clear();
            plain.push(body[0]);
            plain.extend(
                Meta {
                    attributes: 0,
                    ..meta
                }
                .entry(1),
            );
            plain.extend_from_slice(&body[2..]);
            body = &plain;
        }
        sums.add(
            View {
                key,
                body,
                ..function
            },
            Rule::FirstWins,
        );
    }
    sums.into_store()
}
