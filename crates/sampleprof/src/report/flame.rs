//! The flame graph of a profile's contexts and inlinees.

use std::cmp::Reverse;

use foldhash::HashMap;
use pgokit_report::{Flame, Section};
use sample_profile::{Name, Profile};

use super::names::demangled;

struct Node<'a> {
    parent: Option<usize>,
    name: Name<'a>,
    is_inlined: bool,
    /// The totals of the records that ended up here.
    stored: u64,
    /// What its children hold: those inlined, which `stored` includes, and those called.
    below: [u64; 2],
}

impl Node<'_> {
    fn value(&self) -> u64 {
        self.stored.max(self.below[1]).saturating_add(self.below[0])
    }
}

pub(crate) fn flame_graph(title: &str, profile: &Profile) -> Section {
    let mut nodes = tree(profile);
    let mut total: u64 = 0;
    // Children come after their parents, so each is complete by the time it is reached.
    for index in (0..nodes.len()).rev() {
        let (value, kind) = (nodes[index].value(), usize::from(nodes[index].is_inlined));
        let sum = nodes[index]
            .parent
            .map_or(&mut total, |parent| &mut nodes[parent].below[kind]);
        *sum = sum.saturating_add(value);
    }
    let mut order: Vec<_> = nodes
        .iter()
        .map(|node| Reverse(node.value()))
        .zip(0..)
        .filter(|(value, _)| value.0 > 0)
        .collect();
    order.sort_unstable();
    let mut flame = Flame::new(title, total, "samples", &["function", "inlined"]);
    let (mut boxes, mut rest) = (HashMap::default(), order.into_iter());
    while !flame.is_full()
        && let Some((Reverse(value), index)) = rest.next()
    {
        let node: &Node<'_> = &nodes[index];
        let parent = node.parent.map(|parent| boxes[&parent]);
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
    let (mut nodes, mut index) = (Vec::new(), HashMap::default());
    let mut add = |parent: Option<usize>, name, is_inlined, total: u64| {
        let at = *index.entry((parent, name, is_inlined)).or_insert_with(|| {
            nodes.push(Node {
                parent,
                name,
                is_inlined,
                stored: 0,
                below: [0; 2],
            });
            nodes.len() - 1
        });
        nodes[at].stored = total.saturating_add(nodes[at].stored);
        Some(at)
    };
    for function in profile.functions() {
        let callers = function.frames().take(function.frames().len() - 1);
        let mut path = vec![callers.fold(None, |parent, (name, _)| add(parent, name, false, 0))];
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
