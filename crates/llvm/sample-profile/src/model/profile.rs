//! A whole profile, and its top-level functions.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::error::{ErrorKind, Result};
use crate::storage::{Frame, NameId, Store, View};
use crate::{Context, Location, Name, Record, Summary, parallel};

/// What holds for a profile as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Traits {
    pub(crate) contexts: bool,
    pub(crate) probes: bool,
    pub(crate) flow_sensitive: bool,
    pub(crate) preinlined: bool,
    /// Some name that is known only by its GUID holds `.__uniq.`.
    pub(crate) hidden_uniq: bool,
}

impl Traits {
    /// Checks that counts of `self` and of `other` mean the same thing.
    pub(crate) fn check_compatible(self, other: Self) -> Result<()> {
        let keys = |traits: Self| {
            if traits.contexts {
                "context-sensitive"
            } else {
                "flat"
            }
        };
        let locations = |traits: Self| {
            if traits.probes {
                "probe-based"
            } else {
                "line-based"
            }
        };
        match [keys, locations]
            .into_iter()
            .find(|kind| kind(self) != kind(other))
        {
            Some(kind) => Err(ErrorKind::Incompatible {
                found: kind(self),
                expected: kind(other),
            }
            .into()),
            None => Ok(()),
        }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            contexts: self.contexts | other.contexts,
            probes: self.probes | other.probes,
            flow_sensitive: self.flow_sensitive | other.flow_sensitive,
            preinlined: self.preinlined | other.preinlined,
            hidden_uniq: self.hidden_uniq | other.hidden_uniq,
        }
    }
}

/// A sample profile: a record of counts for each function, or for each calling context.
///
/// Two profiles are equal if they hold the same counts, whatever order and encoding those came in.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// Exactly the names in use, sorted, so that ids compare as their names do.
    pub(crate) names: Vec<Arc<[u8]>>,
    /// Its slots are sorted by key.
    pub(crate) store: Store,
    pub(crate) traits: Traits,
    pub(crate) has_vtables: bool,
    pub(crate) symbols: BTreeSet<Box<[u8]>>,
    pub(crate) stored_summary: Option<Summary>,
}

impl PartialEq for Profile {
    fn eq(&self, other: &Self) -> bool {
        (&self.names, self.traits, &self.symbols) == (&other.names, other.traits, &other.symbols)
            && self.store.iter().eq(other.store.iter())
    }
}

impl Eq for Profile {}

impl Profile {
    /// The number of top-level functions or contexts.
    pub fn len(&self) -> usize {
        self.store.slots.len()
    }

    /// Whether there are no functions.
    pub fn is_empty(&self) -> bool {
        self.store.slots.is_empty()
    }

    /// The sum of the functions' totals, saturating.
    pub fn total(&self) -> u64 {
        self.store
            .iter()
            .fold(0, |sum, function| function.total().saturating_add(sum))
    }

    /// Whether records are keyed by calling context.
    pub fn is_context_sensitive(&self) -> bool {
        self.traits.contexts
    }

    /// Whether locations are pseudo-probes rather than lines.
    pub fn is_probe_based(&self) -> bool {
        self.traits.probes
    }

    /// Whether discriminators are flow-sensitive.
    pub fn is_flow_sensitive(&self) -> bool {
        self.traits.flow_sensitive
    }

    /// Whether it carries a pre-inliner's decisions.
    pub fn is_preinlined(&self) -> bool {
        self.traits.preinlined
    }

    /// Whether any record has vtable counts.
    pub fn has_vtables(&self) -> bool {
        self.has_vtables
    }

    /// The top-level functions as every format orders them: by total, falling, and then by key.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = Function<'_>> {
        self.hottest_first()
            .into_iter()
            .map(|index| self.function_at(index))
    }

    /// The function with this context; in a flat profile that is a context of one frame. A name
    /// also finds its GUID.
    pub fn function(&self, context: &Context) -> Option<Function<'_>> {
        let find = |name: &[u8]| {
            self.names
                .binary_search_by(|other| (**other).cmp(name))
                .ok()
        };
        let frame = |(name, location): (Name<'_>, Location)| {
            let id = find(name.0).or_else(|| find(&super::guid_name(name.guid())))?;
            Some(Frame {
                name: id as NameId,
                location,
            })
        };
        let key: Vec<Frame> = context.frames().map(frame).collect::<Option<_>>()?;
        let index = self
            .store
            .slots
            .binary_search_by(|slot| self.store.view(slot).key.cmp(&key))
            .ok()?;
        Some(self.function_at(index))
    }

    /// Every name that the profile mentions, sorted.
    pub fn names(&self) -> impl ExactSizeIterator<Item = Name<'_>> {
        self.names.iter().map(|name| Name(name))
    }

    /// The symbol list, sorted: functions that were in the profiled binary, sampled or not.
    /// Only extbinary stores it.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = Name<'_>> {
        self.symbols.iter().map(|name| Name(name))
    }

    /// Adds to the symbol list.
    pub fn add_symbols<'a>(&mut self, names: impl IntoIterator<Item = Name<'a>>) {
        self.symbols
            .extend(names.into_iter().map(|name| name.to_text().into()));
    }

    /// Empties the symbol list.
    pub fn clear_symbols(&mut self) {
        self.symbols.clear();
    }

    #[inline]
    pub(crate) fn name(&self, id: NameId) -> Name<'_> {
        Name(&self.names[id as usize])
    }

    pub(crate) fn function_at(&self, index: usize) -> Function<'_> {
        Function {
            profile: self,
            view: self.store.get(index),
        }
    }

    /// Cuts `order` into runs of functions that each make a job of a useful size.
    pub(crate) fn batches<'a>(
        &'a self,
        mut order: &'a [usize],
    ) -> impl Iterator<Item = &'a [usize]> {
        const ENTRIES: usize = 4096;
        std::iter::from_fn(move || {
            let mut size = 0;
            let is_full = |&index: &usize| {
                size += self.store.slots[index].key.len() + self.store.slots[index].body.len();
                size >= ENTRIES
            };
            let len = order
                .iter()
                .position(is_full)
                .map_or(order.len(), |last| last + 1);
            order.split_off(..len).filter(|batch| !batch.is_empty())
        })
    }

    pub(crate) fn hottest_first(&self) -> Vec<usize> {
        let mut order: Vec<_> = self
            .store
            .iter()
            .map(|function| Reverse(function.total()))
            .zip(0..)
            .collect();
        parallel::sort_by(&mut order, Ord::cmp);
        order.into_iter().map(|(_, index)| index).collect()
    }
}

/// A top-level entry of a profile: a function, in one calling context if the profile has those.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub(crate) profile: &'a Profile,
    pub(crate) view: View<'a>,
}

impl<'a> Function<'a> {
    /// Its key, as [`Context::frames`] gives it, without copying.
    pub fn frames(
        &self,
    ) -> impl ExactSizeIterator<Item = (Name<'a>, Location)> + DoubleEndedIterator + use<'a> {
        let profile = self.profile;
        self.view
            .key
            .iter()
            .map(move |frame| (profile.name(frame.name), frame.location))
    }

    /// Its key. In a flat profile that is just the name.
    pub fn context(&self) -> Context {
        Context::of_key(self.view.key, |id| self.profile.names[id as usize].clone())
    }

    /// Its counts.
    pub fn record(&self) -> Record<'a> {
        Record {
            names: &self.profile.names,
            entries: self.view.body,
        }
    }

    /// How many calls to it were sampled.
    pub fn head(&self) -> u64 {
        self.view.head
    }

    /// How often it was entered: its head in a context-sensitive profile, unless that is 0, and
    /// otherwise [`Record::head_estimate`].
    pub fn head_estimate(&self) -> u64 {
        if self.profile.traits.contexts && self.head() != 0 {
            self.head()
        } else {
            self.record().head_estimate()
        }
    }
}

impl std::fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Function")
            .field("context", &self.context().to_string())
            .field("total", &self.view.total())
            .finish_non_exhaustive()
    }
}
