//! Making a profile from counts.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::Traits;
use crate::storage::{Entry, Forest, Frame, Kind, NameId, Store};
use crate::{Attributes, Location, Name, Profile};

/// A record within the [`ProfileBuilder`] that gave it out. Using it with another is a bug, and
/// may panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(usize);

/// Collects counts in any order. Everything that is added twice adds up, saturating. Totals are
/// never derived: add to each record's total yourself.
///
/// ```
/// use sample_profile::{Location, Name, ProfileBuilder};
///
/// let mut builder = ProfileBuilder::new();
/// let main = builder.function(Name::new(b"main"));
/// builder.add_total(main, 40);
/// builder.add_count(main, Location::new(2, 0), 40);
/// builder.add_call(main, Location::new(2, 0), Name::new(b"work"), 40);
/// assert_eq!(builder.finish().call_edges()[0].count, 40);
/// ```
#[derive(Debug, Default)]
pub struct ProfileBuilder {
    names: IndexSet<Arc<[u8]>, RandomState>,
    roots: IndexMap<Vec<Frame>, usize, RandomState>,
    heads: foldhash::HashMap<usize, u64>,
    forest: Forest,
    traits: Traits,
}

impl ProfileBuilder {
    /// A builder of a flat, line-based profile.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says whether locations are pseudo-probes.
    pub fn set_probe_based(&mut self, probe_based: bool) {
        self.traits.probes = probe_based;
    }

    /// Says whether discriminators are flow-sensitive.
    pub fn set_flow_sensitive(&mut self, flow_sensitive: bool) {
        self.traits.flow_sensitive = flow_sensitive;
    }

    /// Says whether the attributes hold a pre-inliner's decisions.
    pub fn set_preinlined(&mut self, preinlined: bool) {
        self.traits.preinlined = preinlined;
    }

    fn intern(&mut self, name: Name<'_>) -> NameId {
        self.names
            .get_index_of(name.0)
            .unwrap_or_else(|| self.names.insert_full(name.0.into()).0) as NameId
    }

    fn root(&mut self, key: Vec<Frame>) -> RecordId {
        RecordId(
            *self
                .roots
                .entry(key)
                .or_insert_with(|| self.forest.new_root()),
        )
    }

    /// Finds or makes the top-level record of a function.
    pub fn function(&mut self, name: Name<'_>) -> RecordId {
        let key = vec![Frame::leaf(self.intern(name))];
        self.root(key)
    }

    /// Finds or makes the record of `leaf` as reached through `callers`, root first. This makes
    /// the profile context-sensitive.
    pub fn context<'a>(
        &mut self,
        callers: impl IntoIterator<Item = (Name<'a>, Location)>,
        leaf: Name<'a>,
    ) -> RecordId {
        self.traits.contexts = true;
        let frames = callers.into_iter().chain([(leaf, Location::default())]);
        let key = frames
            .map(|(name, location)| Frame {
                name: self.intern(name),
                location,
            })
            .collect();
        self.root(key)
    }

    /// Finds or makes the record of a function inlined into `caller`.
    pub fn inlinee(&mut self, caller: RecordId, call_site: Location, name: Name<'_>) -> RecordId {
        let name = self.intern(name);
        RecordId(self.forest.inlinee(caller.0, call_site, name))
    }

    /// Adds to a record's total, but not to its caller's.
    pub fn add_total(&mut self, record: RecordId, count: u64) {
        let node = self.forest.node(record.0);
        node.total = node.total.saturating_add(count);
    }

    /// Adds to a top-level record's head. No format keeps one for an inlinee.
    pub fn add_head(&mut self, record: RecordId, count: u64) {
        let head = self.heads.entry(record.0).or_default();
        *head = head.saturating_add(count);
    }

    /// Adds to the count at a location. A count of 0 still lists the location.
    pub fn add_count(&mut self, record: RecordId, location: Location, count: u64) {
        self.forest.push(record.0, Entry::line(0, location, count));
    }

    /// Adds to a call target. The location gets listed, but its own count does not change.
    pub fn add_call(&mut self, record: RecordId, location: Location, target: Name<'_>, count: u64) {
        let target = self.intern(target);
        self.add_count(record, location, 0);
        self.forest.push(
            record.0,
            Entry::new(Kind::Target, 0, location, target, count),
        );
    }

    /// Adds to how often a vtable was seen at a virtual call.
    pub fn add_vtable(
        &mut self,
        record: RecordId,
        location: Location,
        vtable: Name<'_>,
        count: u64,
    ) {
        let vtable = self.intern(vtable);
        self.forest.push(
            record.0,
            Entry::new(Kind::Vtable, 0, location, vtable, count),
        );
    }

    /// Sets the checksum of a record's flow graph. Only probe-based profiles store it.
    pub fn set_checksum(&mut self, record: RecordId, checksum: u64) {
        self.forest.node(record.0).meta.checksum = checksum;
    }

    /// Sets a record's attributes.
    pub fn set_attributes(&mut self, record: RecordId, attributes: Attributes) {
        self.forest.node(record.0).meta.attributes = attributes.bits();
    }

    /// The profile.
    pub fn finish(mut self) -> Profile {
        self.forest.sort();
        let mut store = Store::default();
        for (key, &root) in &self.roots {
            store.frames.extend(key);
            self.forest
                .emit(root, key[key.len() - 1].name, &mut store.entries);
            store.end_function(self.heads.get(&root).copied().unwrap_or(0));
        }
        Profile::seal(store, &Vec::from_iter(self.names), self.traits)
    }
}
