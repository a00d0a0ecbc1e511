//! Putting entries that come in any order, with repeats, into canonical order.

use std::ops::Range;

use foldhash::HashMap;

use super::{Entry, Kind, Meta, NameId, Trouble};
use crate::Location;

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
    nodes: Vec<Node>,
    inlinees: HashMap<(usize, Location, NameId), usize>,
    /// Entries with the node that they belong to. The count of a `Record` is its own node.
    items: Vec<(usize, Entry)>,
}

impl Forest {
    pub(crate) fn new_root(&mut self) -> usize {
        self.nodes.push(Node::default());
        self.nodes.len() - 1
    }

    pub(crate) fn node(&mut self, node: usize) -> &mut Node {
        &mut self.nodes[node]
    }

    /// Finds or makes an inlinee.
    pub(crate) fn inlinee(&mut self, parent: usize, location: Location, name: NameId) -> usize {
        *self
            .inlinees
            .entry((parent, location, name))
            .or_insert_with(|| {
                self.items.push((
                    parent,
                    Entry::new(Kind::Record, 0, location, name, self.nodes.len() as u64),
                ));
                self.nodes.push(Node::default());
                self.nodes.len() - 1
            })
    }

    /// Adds a line, call target or vtable count.
    pub(crate) fn push(&mut self, node: usize, entry: Entry) {
        self.items.push((node, entry));
    }

    /// Sorts and sums what was added. This must come before [`emit`](Self::emit).
    pub(crate) fn sort(&mut self) -> Trouble {
        let mut trouble = Trouble::default();
        self.items
            .sort_unstable_by_key(|(node, entry)| (*node, entry.rank()));
        self.items.dedup_by(|(node, entry), (kept_node, kept)| {
            let same = node == kept_node && entry.rank() == kept.rank();
            if same {
                kept.count = trouble.add(kept.count, entry.count);
            }
            same
        });
        let mut start = 0;
        for run in self.items.chunk_by(|a, b| a.0 == b.0) {
            self.nodes[run[0].0].items = start..start + run.len();
            start += run.len();
        }
        trouble
    }

    /// Appends the function at `root` to `out`.
    pub(crate) fn emit(&self, root: usize, name: NameId, out: &mut Vec<Entry>) {
        let enter = |mut record: Entry, out: &mut Vec<Entry>| {
            let node = &self.nodes[record.count as usize];
            record.count = node.total;
            out.push(record);
            out.extend(node.meta.entry(record.depth() + 1));
            node.items.clone()
        };
        let mut open = vec![enter(Entry::root(name, root as u64), out)];
        while let Some(items) = open.last_mut() {
            match items
                .next()
                .map(|index| self.items[index].1.at_depth(open.len() as u32))
            {
                Some(entry) if entry.is(Kind::Record) => open.push(enter(entry, out)),
                Some(entry) => out.push(entry),
                None => drop(open.pop()),
            }
        }
    }
}

/// Makes functions canonical, reusing its buffers.
#[derive(Debug, Default)]
pub(crate) struct Normalizer {
    forest: Forest,
    /// The ranks of the inlinees that are open, by depth.
    ranks: Vec<u128>,
}

impl Normalizer {
    /// Makes `entries[start..]` canonical. Each entry must be at most one level below the last
    /// record before it. Several top records count as parts of one function.
    pub(crate) fn normalize(&mut self, entries: &mut Vec<Entry>, start: usize) -> Trouble {
        if self.sort_leaves(&mut entries[start..]) {
            return Trouble::default();
        }
        let forest = &mut self.forest;
        forest.nodes.clear();
        forest.items.clear();
        // Clearing costs by capacity, which one huge function must not raise for all later ones.
        forest.inlinees.clear();
        forest.inlinees.shrink_to(entries.len() - start);
        let (name, mut trouble) = (entries[start].name, Trouble::default());
        let mut open = vec![forest.new_root()];
        for entry in entries.drain(start..) {
            open.truncate(entry.depth().max(1) as usize);
            let mut node = open[open.len() - 1];
            match entry.kind() {
                Kind::Record => {
                    if entry.depth() > 0 {
                        node = forest.inlinee(node, entry.location, entry.name);
                        open.push(node);
                    }
                    forest.nodes[node].total = trouble.add(forest.nodes[node].total, entry.count);
                }
                Kind::Meta => {
                    forest.nodes[node].meta = forest.nodes[node].meta.updated(entry.as_meta())
                }
                _ => forest.push(node, entry),
            }
        }
        trouble.overflow |= forest.sort().overflow;
        forest.emit(0, name, entries);
        trouble
    }

    /// Sorts each run of call targets or vtables by name, which is all that most functions need,
    /// and tells whether that left the function canonical.
    pub(crate) fn sort_leaves(&mut self, function: &mut [Entry]) -> bool {
        self.ranks.clear();
        let (mut at, mut last) = (1, None::<(u32, u128)>);
        let mut sorted_until = 0;
        while let Some(&entry) = function.get(at) {
            let depth = entry.depth();
            if at >= sorted_until && matches!(entry.kind(), Kind::Target | Kind::Vtable) {
                let is_in_run = |other: &&Entry| {
                    other.kind() == entry.kind()
                        && other.depth() == depth
                        && other.location == entry.location
                };
                sorted_until = at + function[at..].iter().take_while(is_in_run).count();
                function[at..sorted_until].sort_unstable_by_key(|entry| entry.name);
                continue;
            }
            let rank = entry.rank();
            let previous = match last {
                _ if depth == 0 => return false,
                Some((last_depth, last_rank)) if last_depth == depth => Some(last_rank),
                _ => self.ranks.get(depth as usize - 1).copied(),
            };
            if previous.is_some_and(|previous| previous >= rank || entry.is(Kind::Meta)) {
                return false;
            }
            if entry.is(Kind::Record) {
                self.ranks.truncate(depth as usize - 1);
                self.ranks.push(rank);
            }
            last = Some((depth, rank));
            at += 1;
        }
        true
    }
}
