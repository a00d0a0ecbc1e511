//! A profile's contexts and inlinees as one tree, which is what a flame graph draws.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::model::name::Name;
use crate::model::profile::Profile;

/// The index of the node above all functions.
const ROOT: u32 = 0;

/// Frames and inlinees, with those that differ only in their call site made one.
#[derive(Debug)]
pub struct CallTree<'a> {
    /// Each comes after its parent.
    nodes: Vec<Node<'a>>,
}

/// A function at one place in a [`CallTree`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CallNode<'a> {
    /// A number that no other node has.
    pub id: u32,
    /// The node of its caller, unless it is at the top.
    pub parent: Option<u32>,
    /// The function.
    pub name: Name<'a>,
    /// Whether it was inlined into its caller.
    pub is_inlined: bool,
    /// Its samples, with those of all below it.
    pub samples: u64,
}

#[derive(Debug)]
struct Node<'a> {
    parent: u32,
    name: Name<'a>,
    is_inlined: bool,
    /// The totals of the records that ended up here, which include their inlinees.
    stored: u64,
    in_inlinees: u64,
    in_callees: u64,
}

impl<'a> Node<'a> {
    fn new(parent: u32, name: Name<'a>, is_inlined: bool) -> Self {
        Self {
            parent,
            name,
            is_inlined,
            stored: 0,
            in_inlinees: 0,
            in_callees: 0,
        }
    }

    fn samples(&self) -> u64 {
        self.stored
            .max(self.in_inlinees)
            .saturating_add(self.in_callees)
    }
}

impl<'a> CallTree<'a> {
    /// The tree of `profile`.
    pub fn new(profile: &'a Profile) -> Self {
        let mut nodes = vec![Node::new(ROOT, Name::new(b""), false)];
        let mut ids = HashMap::default();
        let mut add = |parent: u32, name, is_inlined, total: u64| {
            let id = *ids.entry((parent, name, is_inlined)).or_insert_with(|| {
                nodes.push(Node::new(parent, name, is_inlined));
                nodes.len() as u32 - 1
            });
            let node = &mut nodes[id as usize];
            node.stored = node.stored.saturating_add(total);
            id
        };
        for function in profile.functions() {
            let mut caller = ROOT;
            for (name, _) in function.frames().take(function.frames().len() - 1) {
                caller = add(caller, name, false, 0);
            }
            // By depth, the parent of a record.
            let mut parents = vec![caller];
            for record in function.record().walk() {
                let depth = record.depth();
                parents.truncate(depth + 1);
                parents.push(add(
                    parents[depth],
                    record.name(),
                    depth > 0,
                    record.total(),
                ));
            }
        }
        // Going backwards, each node is complete by the time it is reached.
        for id in (1..nodes.len()).rev() {
            let samples = nodes[id].samples();
            let Node {
                parent, is_inlined, ..
            } = nodes[id];
            let parent = &mut nodes[parent as usize];
            if is_inlined {
                parent.in_inlinees = parent.in_inlinees.saturating_add(samples);
            } else {
                parent.in_callees = parent.in_callees.saturating_add(samples);
            }
        }
        Self { nodes }
    }

    /// The samples of the whole tree.
    pub fn samples(&self) -> u64 {
        self.nodes[ROOT as usize].samples()
    }

    /// The nodes that have samples, the heaviest first. Each comes after its parent.
    pub fn heaviest_first(&self) -> impl ExactSizeIterator<Item = CallNode<'a>> {
        let node = |id: u32| &self.nodes[id as usize];
        let ids = 1..self.nodes.len() as u32;
        let mut ids: Vec<u32> = ids.filter(|&id| node(id).samples() > 0).collect();
        ids.sort_unstable_by_key(|&id| (Reverse(node(id).samples()), id));
        ids.into_iter().map(move |id| CallNode {
            id,
            parent: (node(id).parent != ROOT).then_some(node(id).parent),
            name: node(id).name,
            is_inlined: node(id).is_inlined,
            samples: node(id).samples(),
        })
    }
}
