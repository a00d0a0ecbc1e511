//! A profile under construction: a trie of calls, with a record on some of its nodes. For a
//! flat profile the inner nodes are inlinees; for a context-sensitive one, contexts.

use std::collections::BTreeMap;

use pgokit_binary::Location;

use crate::accumulate::Accumulate;
use crate::symbolizer::{Frame, Name};

#[derive(Default)]
pub(crate) struct Line {
    pub(crate) count: u64,
    pub(crate) targets: BTreeMap<Name, u64>,
}

#[derive(Default)]
pub(crate) struct Record {
    pub(crate) total: u64,
    pub(crate) head: u64,
    pub(crate) checksum: u64,
    pub(crate) was_inlined: bool,
    pub(crate) should_inline: bool,
    pub(crate) body: BTreeMap<Location, Line>,
}

impl Record {
    pub(crate) fn line(&mut self, location: Location) -> &mut Line {
        self.body.entry(location).or_default()
    }

    /// Adds to a line and to the total.
    pub(crate) fn add(&mut self, location: Location, count: u64) {
        self.line(location).count.accumulate(count);
        self.total.accumulate(count);
    }

    /// The instructions of a line run equally often or less, so the line takes their maximum.
    pub(crate) fn raise(&mut self, location: Location, count: u64) {
        let line = self.line(location);
        line.count = line.count.max(count);
    }

    pub(crate) fn add_target(&mut self, location: Location, callee: Name, count: u64) {
        self.line(location)
            .targets
            .entry(callee)
            .or_default()
            .accumulate(count);
    }

    /// A line ran at least as often as it called.
    pub(crate) fn cover_calls(&mut self) {
        for line in self.body.values_mut() {
            line.count = line
                .count
                .max(line.targets.values().fold(0, |a, &b| b.saturating_add(a)));
        }
    }

    pub(crate) fn body_sum(&self) -> u64 {
        self.body
            .values()
            .fold(0, |sum, line| sum.saturating_add(line.count))
    }

    /// How often a context was entered, as far as its own record tells.
    pub(crate) fn entries(&self) -> u64 {
        let first = self.body.values().next().map_or(0, |line| line.count);
        [self.head, first]
            .into_iter()
            .find(|&n| n > 0)
            .unwrap_or(self.total.min(1))
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.total.accumulate(other.total);
        self.head.accumulate(other.head);
        self.should_inline |= other.should_inline;
        if self.checksum == 0 {
            self.checksum = other.checksum;
        }
        for (location, line) in other.body {
            self.line(location).count.accumulate(line.count);
            for (name, count) in line.targets {
                self.add_target(location, name, count);
            }
        }
    }
}

pub(crate) type NodeId = usize;
pub(crate) const ROOT: NodeId = 0;

#[derive(Default)]
pub(crate) struct Node {
    pub(crate) parent: NodeId,
    /// Where the parent calls it.
    pub(crate) call: Location,
    pub(crate) name: Name,
    pub(crate) children: BTreeMap<(Location, Name), NodeId>,
    pub(crate) record: Option<Record>,
}

/// Until nodes are promoted, children come after their parents.
pub(crate) struct Tree {
    pub(crate) nodes: Vec<Node>,
}

impl Tree {
    pub(crate) fn new() -> Self {
        Self {
            nodes: vec![Node::default()],
        }
    }

    pub(crate) fn child(&mut self, parent: NodeId, call: Location, name: Name) -> NodeId {
        let new = self.nodes.len();
        let id = *self.nodes[parent]
            .children
            .entry((call, name))
            .or_insert(new);
        if id == new {
            self.nodes.push(Node {
                parent,
                call,
                name,
                ..Node::default()
            });
        }
        id
    }

    /// The node of `name`, reached from the root through `callers`.
    pub(crate) fn descend(&mut self, callers: &[Frame], name: Name) -> NodeId {
        let (node, call) = callers
            .iter()
            .fold((ROOT, Location::default()), |(node, call), frame| {
                (self.child(node, call, frame.name), frame.location)
            });
        self.child(node, call, name)
    }

    pub(crate) fn record(&mut self, node: NodeId) -> &mut Record {
        self.nodes[node].record.get_or_insert_default()
    }

    /// Takes a node, with all below it, out of the tree.
    pub(crate) fn detach(&mut self, id: NodeId) {
        let Node {
            parent, call, name, ..
        } = self.nodes[id];
        self.nodes[parent].children.remove(&(call, name));
    }

    /// Moves a node, with all below it, to the root, and merges it with what is there.
    pub(crate) fn promote(&mut self, top: NodeId) {
        self.detach(top);
        let nodes = &mut self.nodes;
        let mut pending = vec![(top, ROOT, Location::default())];
        while let Some((id, parent, call)) = pending.pop() {
            let name = nodes[id].name;
            let target = *nodes[parent].children.entry((call, name)).or_insert(id);
            if target == id {
                nodes[id].parent = parent;
                nodes[id].call = call;
                continue;
            }
            match (nodes[id].record.take(), &mut nodes[target].record) {
                (Some(record), Some(existing)) => existing.merge(record),
                (record @ Some(_), empty) => *empty = record,
                (None, _) => {}
            }
            let children = std::mem::take(&mut nodes[id].children);
            pending.extend(
                children
                    .into_iter()
                    .map(|((call, _), child)| (child, target, call)),
            );
        }
    }

    /// The nodes that hang from the root, parents first.
    pub(crate) fn attached(&self) -> Vec<NodeId> {
        let mut found = vec![ROOT];
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            found.extend(self.nodes[node].children.values());
            next += 1;
        }
        found.split_off(1)
    }
}
