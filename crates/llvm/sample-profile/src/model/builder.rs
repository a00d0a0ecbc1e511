//! Making a profile from counts, or editing one.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use super::location::Location;
use super::name::Name;
use super::profile::Profile;
use super::record::Attributes;
use super::traits::Traits;
use crate::storage::entry::{Entry, Frame, Kind, NameId};
use crate::storage::forest::{Forest, NodeId};
use crate::storage::store::Store;

/// A record within the [`ProfileBuilder`] that gave it out. Using it with another is a bug, and
/// may panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(NodeId);

/// Collects counts in any order. Everything that is added twice adds up, saturating. Totals are
/// never derived: add to each record's total yourself. [`Profile::to_builder`] starts from a profile.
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
    roots: IndexMap<Vec<Frame>, NodeId, RandomState>,
    heads: HashMap<NodeId, u64>,
    forest: Forest,
    traits: Traits,
    symbols: BTreeSet<Box<[u8]>>,
    /// Counts that were removed or replaced, each with how many items the forest had at the time.
    /// The items before that are dropped in one pass at the end, so removing costs no search.
    cleared: HashMap<(NodeId, Location, Kind), usize>,
    has_removed_inlinees: bool,
}

impl Profile {
    /// A builder that holds all of this profile, to edit it.
    ///
    /// ```
    /// use sample_profile::{Location, Profile};
    ///
    /// let mut builder = Profile::read(&b"main:9:1\n 1: 4\n 2: 5\n"[..])?.to_builder();
    /// let main = builder.function("main".into());
    /// builder.remove_line(main, Location::new(1, 0));
    /// builder.set_count(main, Location::new(2, 0), 7);
    /// builder.set_total(main, 7);
    /// assert_eq!(builder.finish(), Profile::read(&b"main:7:1\n 2: 7\n"[..])?);
    /// # Ok::<(), sample_profile::Error>(())
    /// ```
    pub fn to_builder(&self) -> ProfileBuilder {
        let mut builder = ProfileBuilder {
            names: self.names.iter().cloned().collect(),
            traits: self.traits,
            symbols: self.symbols.clone(),
            ..ProfileBuilder::default()
        };
        for function in self.store.iter() {
            let root = builder.root(function.key.to_vec());
            builder.set_head(root, function.head);
            builder.forest.add_function(root.0, function.body);
        }
        builder
    }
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
        let index = match self.names.get_index_of(name.0) {
            Some(index) => index,
            None => self.names.insert_full(name.0.into()).0,
        };
        index as NameId
    }

    fn root(&mut self, key: Vec<Frame>) -> RecordId {
        let root = self.roots.entry(key);
        RecordId(*root.or_insert_with(|| self.forest.new_root()))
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
        let node = &mut self.forest.nodes[record.0];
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
        self.forest
            .push(record.0, Entry::target(0, location, target, count));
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
        self.forest.nodes[record.0].meta.checksum = checksum;
    }

    /// Sets a record's attributes.
    pub fn set_attributes(&mut self, record: RecordId, attributes: Attributes) {
        self.forest.nodes[record.0].meta.attributes = attributes.bits();
    }

    /// Replaces a record's total.
    pub fn set_total(&mut self, record: RecordId, total: u64) {
        self.forest.nodes[record.0].total = total;
    }

    /// Replaces a top-level record's head.
    pub fn set_head(&mut self, record: RecordId, head: u64) {
        self.heads.insert(record.0, head);
    }

    /// Replaces the count at a location. Its call targets stay.
    pub fn set_count(&mut self, record: RecordId, location: Location, count: u64) {
        self.clear(record, location, Kind::Line);
        self.add_count(record, location, count);
    }

    /// Removes the count at a location, with its call targets and vtable counts.
    pub fn remove_line(&mut self, record: RecordId, location: Location) {
        for kind in [Kind::Line, Kind::Target, Kind::Vtable] {
            self.clear(record, location, kind);
        }
    }

    /// Removes a function inlined into `caller`, with all that it holds.
    pub fn remove_inlinee(&mut self, caller: RecordId, call_site: Location, name: Name<'_>) {
        let name = self.intern(name);
        self.forest.forget_inlinee(caller.0, call_site, name);
        self.has_removed_inlinees = true;
    }

    fn clear(&mut self, record: RecordId, location: Location, kind: Kind) {
        let items_so_far = self.forest.items.len();
        self.cleared
            .insert((record.0, location, kind), items_so_far);
    }

    fn drop_removed_items(&mut self) {
        let items = std::mem::take(&mut self.forest.items);
        for (index, (node, entry)) in items.into_iter().enumerate() {
            let stays = if entry.is(Kind::Record) {
                let current = self.forest.find_inlinee(node, entry.location, entry.name);
                current == Some(entry.count as NodeId)
            } else {
                let cleared_at = self.cleared.get(&(node, entry.location, entry.kind()));
                cleared_at.is_none_or(|&cleared_at| index >= cleared_at)
            };
            if stays {
                self.forest.push(node, entry);
            }
        }
    }

    /// The profile.
    pub fn finish(mut self) -> Profile {
        if self.has_removed_inlinees || !self.cleared.is_empty() {
            self.drop_removed_items();
        }
        self.forest.sort();
        let mut store = Store::default();
        for (key, &root) in &self.roots {
            let leaf = key[key.len() - 1].name;
            store.frames.extend(key);
            self.forest.emit(root, leaf, &mut store.entries);
            store.end_function(self.heads.get(&root).copied().unwrap_or(0));
        }
        let mut profile = Profile::seal(store, &Vec::from_iter(self.names), self.traits);
        profile.symbols = self.symbols;
        profile
    }
}
