//! Shrinking a context-sensitive profile by shortening or dropping its cold contexts.

use std::num::NonZeroUsize;

use crate::storage::{Entry, Frame, Kind, Meta, Rule, Store, Table, View};
use crate::{Profile, parallel};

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
        let parts = parallel::map(self.groups_by_leaf(), |slots| {
            let mut kept = Table::default();
            let cold = self.store.gather(&slots).filter(|function| {
                if !is_cold(function) {
                    kept.add(*function, Rule::FirstWins);
                }
                is_cold(function) && options.keep.is_some()
            });
            for function in by_last_frames(cold, options.keep.map_or(1, NonZeroUsize::get)).iter() {
                if !(options.drop_cold && is_cold(&function) && kept.find(function.key).is_none()) {
                    kept.add(function, Rule::FirstWins);
                }
            }
            kept.into_store()
        });
        self.replace_store(parts.iter().flat_map(Store::iter).collect());
    }

    /// Adds the contexts up by their leaf function, and gives what `digest` makes of each part
    /// of the result.
    pub(crate) fn by_leaf<T: Send>(&self, digest: impl Fn(Store) -> T + Send + Sync) -> Vec<T> {
        parallel::map(self.groups_by_leaf(), |slots| {
            digest(by_last_frames(self.store.gather(&slots), 1))
        })
    }

    /// The slots in order, in groups that share no leaf and are small enough for the cache.
    fn groups_by_leaf(&self) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.len().div_ceil(2048).next_power_of_two()];
        let leaves: Vec<usize> = self
            .store
            .iter()
            .map(|function| function.leaf() as usize & (groups.len() - 1))
            .collect();
        leaves
            .into_iter()
            .enumerate()
            .for_each(|(slot, group)| groups[group].push(slot));
        groups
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
