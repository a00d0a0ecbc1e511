//! The flame graph of a profile's contexts and inlinees.

use std::cmp::Reverse;

use foldhash::HashMap;
use pgokit_report::{Flame, Section};
use sample_profile::{Name, Profile};

use super::names::demangled;

/// The index of the node above all functions.
const ROOT: u32 = 0;

struct Node<'a> {
    parent: u32,
    name: Name<'a>,
    is_inlined: bool,
    /// The totals of the records that ended up here.
    stored: u64,
    /// What its children hold: those inlined, which `stored` includes, and those called.
    below: [u64; 2],
}

impl<'a> Node<'a> {
    fn new(parent: u32, name: Name<'a>, is_inlined: bool) -> Self {
        Self {
            parent,
            name,
            is_inlined,
            stored: 0,
            below: [0; 2],
        }
    }

    fn value(&self) -> u64 {
        self.stored.max(self.below[1]).saturating_add(self.below[0])
    }
}

pub(crate) fn flame_graph(title: &str, profile: &Profile) -> Section {
    let mut nodes = tree(profile);
    // Children come after their parents, so each is complete by the time it is reached.
    for index in (1..nodes.len()).rev() {
        let (value, kind) = (nodes[index].value(), usize::from(nodes[index].is_inlined));
        let parent = nodes[index].parent as usize;
        let sum = &mut nodes[parent].below[kind];
        *sum = sum.saturating_add(value);
    }
    let mut order: Vec<_> = nodes
        .iter()
        .map(|node| Reverse(node.value()))
        .zip(0_u32..)
        .skip(1)
        .filter(|(value, _)| value.0 > 0)
        .collect();
    order.sort_unstable();
    let mut flame = Flame::new(
        title,
        nodes[ROOT as usize].value(),
        "samples",
        &["function", "inlined"],
    );
    let (mut boxes, mut rest) = (HashMap::default(), order.into_iter());
    while !flame.is_full()
        && let Some((Reverse(value), index)) = rest.next()
    {
        let node: &Node<'_> = &nodes[index as usize];
        let parent = boxes.get(&node.parent).copied();
        boxes.insert(
            index,
            flame.node(
                parent,
                &demangled(node.name),
                value,
                usize::from(node.is_inlined),
            ),
        );
    }
    Section::from(flame).with_left_out(rest.len())
}

/// The frames and inlinees, with those that differ only in their call site made one.
fn tree(profile: &Profile) -> Vec<Node<'_>> {
    let (mut nodes, mut index) = (
        vec![Node::new(ROOT, Name::new(b""), false)],
        HashMap::default(),
    );
    let mut add = |parent: u32, name, is_inlined, total: u64| {
        let at = *index.entry((parent, name, is_inlined)).or_insert_with(|| {
            nodes.push(Node::new(parent, name, is_inlined));
            nodes.len() as u32 - 1
        });
        let stored = &mut nodes[at as usize].stored;
        *stored = total.saturating_add(*stored);
        at
    };
    for function in profile.functions() {
        let callers = function.frames().take(function.frames().len() - 1);
        let mut path = vec![callers.fold(ROOT, |parent, (name, _)| add(parent, name, false, 0))];
        for record in function.record().walk() {
            path.truncate(record.depth() + 1);
            path.push(add(
                path[record.depth()],
                record.name(),
                record.depth() > 0,
                record.total(),
            ));
        }
    }
    nodes
}
