//! Putting entries that come in any order, with repeats, into canonical order.

use std::ops::Range;

use foldhash::HashMap;

use super::combine::Trouble;
use super::entry::{Entry, Kind, Meta, NameId};
use crate::model::location::Location;

/// A record's position in a [`Forest`].
pub(crate) type NodeId = usize;

#[derive(Debug, Default)]
pub(crate) struct Node {
    pub(crate) total: u64,
    pub(crate) meta: Meta,
    /// Where its contents are in `Forest::items`, once those are sorted.
    items: Range<usize>,
}

/// Records that can be added to in any order.
#[derive(Debug, Default)]
pub(crate) struct Forest {
    pub(crate) nodes: Vec<Node>,
    inlinees: HashMap<(NodeId, Location, NameId), NodeId>,
    /// Entries with the node that they belong to. The count of a `Record` is its own node.
    pub(crate) items: Vec<(NodeId, Entry)>,
}

impl Forest {
    pub(crate) fn new_root(&mut self) -> NodeId {
        self.nodes.push(Node::default());
        self.nodes.len() - 1
    }

    pub(crate) fn find_inlinee(
        &self,
        parent: NodeId,
        at: Location,
        name: NameId,
    ) -> Option<NodeId> {
        self.inlinees.get(&(parent, at, name)).copied()
    }

    /// Makes an inlinee impossible to find. Its item stays.
    pub(crate) fn forget_inlinee(&mut self, parent: NodeId, at: Location, name: NameId) {
        self.inlinees.remove(&(parent, at, name));
    }

    /// Finds or makes an inlinee.
    pub(crate) fn inlinee(&mut self, parent: NodeId, at: Location, name: NameId) -> NodeId {
        let new_node = self.nodes.len();
        let node = *self.inlinees.entry((parent, at, name)).or_insert(new_node);
        if node == new_node {
            self.nodes.push(Node::default());
            self.push(parent, Entry::inlinee(0, at, name, node as u64));
        }
        node
    }

    /// Adds a line, call target or vtable count.
    pub(crate) fn push(&mut self, node: NodeId, entry: Entry) {
        self.items.push((node, entry));
    }

    /// Adds the entries of a function to `root`. Each must be at most one level below the last
    /// record before it. Several top records count as parts of one function.
    pub(crate) fn add_function(&mut self, root: NodeId, entries: &[Entry]) -> Trouble {
        let mut trouble = Trouble::default();
        let mut open = vec![root];
        for &entry in entries {
            open.truncate(entry.depth().max(1) as usize);
            let mut node = open[open.len() - 1];
            match entry.kind() {
                Kind::Record => {
                    if entry.depth() > 0 {
                        node = self.inlinee(node, entry.location, entry.name);
                        open.push(node);
                    }
                    self.nodes[node].total = trouble.add(self.nodes[node].total, entry.count);
                }
                Kind::Meta => {
                    self.nodes[node].meta = self.nodes[node].meta.updated(entry.as_meta())
                }
                _ => self.push(node, entry),
            }
        }
        trouble
    }

    /// Sorts and sums what was added. This must come before [`emit`](Self::emit).
    pub(crate) fn sort(&mut self) -> Trouble {
        let mut trouble = Trouble::default();
        self.items
            .sort_unstable_by_key(|(node, entry)| (*node, entry.rank()));
        self.items.dedup_by(|(node, entry), (kept_node, kept)| {
            let is_repeat = node == kept_node && entry.rank() == kept.rank();
            if is_repeat {
                kept.count = trouble.add(kept.count, entry.count);
            }
            is_repeat
        });
        let mut start = 0;
        for run in self.items.chunk_by(|(a, _), (b, _)| a == b) {
            let (node, _) = run[0];
            self.nodes[node].items = start..start + run.len();
            start += run.len();
        }
        trouble
    }

    /// Appends the function at `root` to `out`.
    pub(crate) fn emit(&self, root: NodeId, name: NameId, out: &mut Vec<Entry>) {
        // For each open record, its items that are still to come.
        let mut open = vec![self.emit_header(Entry::root(name, root as u64), out)];
        while let Some(items) = open.last_mut() {
            let Some(index) = items.next() else {
                open.pop();
                continue;
            };
            let (_, entry) = self.items[index];
            let entry = entry.at_depth(open.len() as u32);
            if entry.is(Kind::Record) {
                open.push(self.emit_header(entry, out));
            } else {
                out.push(entry);
            }
        }
    }

    /// Appends a record and its metadata, and gives the range of its items.
    fn emit_header(&self, mut record: Entry, out: &mut Vec<Entry>) -> Range<usize> {
        let node = &self.nodes[record.count as NodeId];
        record.count = node.total;
        out.push(record);
        out.extend(node.meta.entry(record.depth() + 1));
        node.items.clone()
    }
}

/// Makes functions canonical, reusing its buffers.
#[derive(Debug, Default)]
pub(crate) struct Normalizer {
    forest: Forest,
    /// By depth, the least rank that the next entry may have.
    ranks: Vec<u128>,
}

impl Normalizer {
    /// Makes `entries[start..]` canonical. They must be as [`Forest::add_function`] takes them.
    pub(crate) fn normalize(&mut self, entries: &mut Vec<Entry>, start: usize) -> Trouble {
        if self.sort_targets(&mut entries[start..]) {
            return Trouble::default();
        }
        let forest = &mut self.forest;
        forest.nodes.clear();
        forest.items.clear();
        // Clearing costs by capacity, which one huge function must not raise for all later ones.
        forest.inlinees.clear();
        forest.inlinees.shrink_to(entries.len() - start);

        let name = entries[start].name;
        let root = forest.new_root();
        let mut trouble = forest.add_function(root, &entries[start..]);
        trouble.overflow |= forest.sort().overflow;
        entries.truncate(start);
        forest.emit(root, name, entries);
        trouble
    }

    /// Sorts each run of call targets or vtables by name, which is all that most functions need,
    /// and tells whether that left the function canonical.
    pub(crate) fn sort_targets(&mut self, function: &mut [Entry]) -> bool {
        const USUAL_DEPTH: usize = 16;
        self.ranks.clear();
        let mut at = 1;
        while let Some(&entry) = function.get(at) {
            let depth = entry.depth() as usize;
            let rank = entry.rank();
            if self.ranks.len() < depth + 2 {
                self.ranks.resize(depth + USUAL_DEPTH, 0);
            }
            // Branching on the kind of entry would often be mispredicted, so there is only this
            // one test, which seldom fails.
            let is_late = entry.is(Kind::Meta) & (self.ranks[depth] > 0);
            if (rank < self.ranks[depth]) | is_late | (depth == 0) {
                let Some(end) = sort_run(function, at) else {
                    return false;
                };
                self.ranks[depth] = function[end - 1].rank() + 1;
                at = end;
                continue;
            }
            self.ranks[depth] = rank + 1;
            self.ranks[depth + 1] = 0;
            at += 1;
        }
        true
    }
}

/// Sorts the run of call targets or vtables that the entry `at` continues, and gives its end. Gives
/// `None` if it continues no such run, or if a name is in the run twice.
fn sort_run(function: &mut [Entry], at: usize) -> Option<usize> {
    let entry = function[at];
    let is_in_run = |other: &&Entry| {
        other.kind() == entry.kind()
            && other.depth() == entry.depth()
            && other.location == entry.location
    };
    let start = at - function[..at].iter().rev().take_while(is_in_run).count();
    if start == at || !matches!(entry.kind(), Kind::Target | Kind::Vtable) {
        return None;
    }
    let end = at + function[at..].iter().take_while(is_in_run).count();
    let run = &mut function[start..end];
    run.sort_unstable_by_key(|entry| entry.name);
    run.is_sorted_by(|a, b| a.name < b.name).then_some(end)
}
