//! A whole profile, and its top-level functions.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::context::Context;
use super::location::Location;
use super::name::{Name, guid_name};
use super::record::Record;
use super::summary::Summary;
use super::traits::Traits;
use crate::storage::entry::{Frame, NameId};
use crate::storage::store::{Store, View};
use crate::storage::table::Mismatches;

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
    /// The greatest depth of a record with attributes.
    pub(crate) deepest_attributes: Option<u32>,
    pub(crate) symbols: BTreeSet<Box<[u8]>>,
    pub(crate) stored_summary: Option<Summary>,
    pub(crate) mismatches: Mismatches,
}

impl PartialEq for Profile {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
            && self.traits == other.traits
            && self.symbols == other.symbols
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
        let totals = self.store.iter().map(|function| function.total());
        totals.fold(0, u64::saturating_add)
    }

    /// How many samples were left out while this profile was merged or reshaped, because their
    /// record had another checksum than the one that it would have been added to.
    pub fn mismatched_samples(&self) -> u64 {
        self.mismatches.samples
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
        let mut key = Vec::new();
        for (name, location) in context.frames() {
            let name = self.id_of(name)?;
            key.push(Frame { name, location });
        }
        let slots = &self.store.slots;
        let found = slots.binary_search_by(|slot| self.store.view(slot).key.cmp(&key));
        Some(self.function_at(found.ok()?))
    }

    /// The function with this mangled name or, in a context-sensitive profile, the context with
    /// this text, such as `main:3 @ parse`.
    pub fn function_named<'n>(&self, name: impl Into<Name<'n>>) -> Option<Function<'_>> {
        let name = name.into();
        let context = match name.as_bytes() {
            Some(text) if self.traits.contexts => Context::parse(text).ok()?,
            _ => Context::new([], name),
        };
        self.function(&context)
    }

    /// The id of `name`, or else of its GUID.
    fn id_of(&self, name: Name<'_>) -> Option<NameId> {
        let search = |wanted: &[u8]| self.names.binary_search_by(|own| (**own).cmp(wanted));
        let found = search(name.0).or_else(|_| search(&guid_name(name.guid())));
        Some(found.ok()? as NameId)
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

    /// Adds the names in `text`, one on each line, to the symbol list.
    pub fn add_symbol_list(&mut self, text: &[u8]) {
        let lines = pgokit_parse::text::lines(text).map(|(_, line)| line.trim_ascii());
        self.add_symbols(lines.filter(|line| !line.is_empty()).map(Name::new));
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

    /// The slots in the order of [`functions`](Self::functions), which is that of LLVM's
    /// `sortFuncProfiles`.
    pub(crate) fn hottest_first(&self) -> Vec<usize> {
        let totals = self.store.iter().map(|function| Reverse(function.total()));
        let mut order: Vec<_> = totals.zip(0..).collect();
        pgokit_parallel::sort_by(&mut order, Ord::cmp);
        order.into_iter().map(|(_, slot)| slot).collect()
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
