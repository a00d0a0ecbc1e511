//! A large function that many small ones are added to.
//!
//! Walking a sorted run for each addition would take quadratic time. Here every count has a place
//! in a hash table, so an addition costs only the size of the newcomer.

use foldhash::HashMap;

use super::combine::{Agreement, Rule, Trouble};
use super::entry::{Entry, Kind, Meta, NameId, records, subtree};
use super::forest::{Forest, NodeId};

#[derive(Debug)]
pub(super) struct IndexedFunction {
    name: NameId,
    forest: Forest,
    root: NodeId,
    /// Where each line, call target and vtable count is among the forest's items, by its record
    /// and rank.
    items: HashMap<(NodeId, u128), usize>,
}

impl IndexedFunction {
    pub(super) fn new(body: &[Entry]) -> Self {
        let mut forest = Forest::default();
        let mut function = Self {
            name: body[0].name,
            root: forest.new_root(),
            forest,
            items: HashMap::default(),
        };
        function.add(body, Rule::SameSource);
        function
    }

    pub(super) fn checksum(&self) -> u64 {
        self.forest.nodes[self.root].meta.checksum
    }

    /// Does what [`combine`](super::combine::combine) does.
    pub(super) fn add(&mut self, mut new: &[Entry], rule: Rule) -> Trouble {
        let mut trouble = Trouble::default();
        let mut open: Vec<NodeId> = Vec::new();
        while let Some(entry) = new.first() {
            open.truncate(entry.depth() as usize);
            if !entry.is(Kind::Record) {
                self.add_count(open[open.len() - 1], entry, &mut trouble);
                new = &new[1..];
                continue;
            }
            let new_node = self.forest.nodes.len();
            let node = match open.last() {
                Some(&parent) => self.forest.inlinee(parent, entry.location, entry.name),
                None => self.root,
            };
            let record = &mut self.forest.nodes[node];
            let new_meta = Meta::of(new);
            if node == new_node {
                record.meta = new_meta;
            } else if let Some(meta) = rule.merged_meta(record.meta, new_meta) {
                record.meta = meta;
            } else {
                trouble.note_dropped(entry);
                new = &new[subtree(new).len()..];
                continue;
            }
            record.total = trouble.add(record.total, entry.count);
            open.push(node);
            new = &new[new_meta.header_len()..];
        }
        trouble
    }

    fn add_count(&mut self, node: NodeId, entry: &Entry, trouble: &mut Trouble) {
        let next = self.forest.items.len();
        let index = *self.items.entry((node, entry.rank())).or_insert(next);
        match self.forest.items.get_mut(index) {
            Some((_, sum)) => sum.count = trouble.add(sum.count, entry.count),
            None => self.forest.push(node, *entry),
        }
    }

    /// Does what [`Agreement::of_functions`] does.
    pub(super) fn agreement(&self, new: &[Entry]) -> Agreement {
        let mut weakest = Agreement::Settled;
        // For each open record of `new`, ours in its place.
        let mut open: Vec<Option<NodeId>> = Vec::new();
        for record in records(new) {
            let entry = &record[0];
            open.truncate(entry.depth() as usize);
            let node = match open.last() {
                Some(&Some(parent)) => self.forest.find_inlinee(parent, entry.location, entry.name),
                Some(None) => None,
                None => Some(self.root),
            };
            let checksum = node.map(|node| self.forest.nodes[node].meta.checksum);
            weakest = weakest.min(Agreement::of_record(checksum, Meta::of(record).checksum));
            open.push(node);
        }
        weakest
    }

    /// Appends the function to `out`, in canonical order.
    pub(super) fn emit(mut self, out: &mut Vec<Entry>) {
        self.forest.sort();
        self.forest.emit(self.root, self.name, out);
    }
}
