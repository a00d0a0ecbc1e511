//! Mending what optimisation did to the line table.
//!
//! A compiler reads the profile before it optimises, so it looks for code where the source has
//! it. Counts that optimisation moved elsewhere are lost on it, or mislead it.

use std::collections::BTreeSet;

use crate::accumulate::Accumulate;
use crate::tree::{Node, NodeId, ROOT, Tree};

/// Adds these inlinees to their functions' own records, since a compiler would not find them where
/// they are. Calls that were merged into one, for instance, have no line.
pub(super) fn promote(tree: &mut Tree, inlinees: BTreeSet<NodeId>) {
    // Innermost first, since promoting a node can merge away those below it.
    for id in inlinees.into_iter().rev() {
        if has_run(tree, id) {
            let entries = entries(tree, id);
            tree.record(id).head.accumulate(entries);
            tree.promote(id);
        } else {
            tree.detach(id);
        }
    }
}

fn has_run(tree: &Tree, top: NodeId) -> bool {
    let mut pending = vec![top];
    while let Some(node) = pending.pop().map(|id| &tree.nodes[id]) {
        if node.record.as_ref().is_some_and(|record| record.total > 0) {
            return true;
        }
        pending.extend(node.children.values());
    }
    false
}

/// The count of an inlinee's first line, which may lie in a further inlinee.
pub(super) fn entries(tree: &Tree, mut id: NodeId) -> u64 {
    loop {
        let node = &tree.nodes[id];
        let line = node
            .record
            .as_ref()
            .and_then(|record| record.body.first_key_value());
        match (line, node.children.first_key_value()) {
            (line, Some(((call, _), &child))) if line.is_none_or(|line| call < line.0) => {
                id = child
            }
            (line, _) => return line.map_or(0, |line| line.1.count),
        }
    }
}

/// Drops the inlinees in which nothing ran. LLVM takes the call of such a one as cold, yet often
/// the call is hot, and its usual path was folded into the caller's own lines.
pub(super) fn drop_idle_inlinees(tree: &mut Tree) {
    for id in tree.attached().into_iter().rev() {
        let node = &tree.nodes[id];
        let is_idle = node.record.as_ref().is_none_or(|record| record.total == 0);
        if is_idle && node.children.is_empty() && node.parent != ROOT {
            tree.detach(id);
        }
    }
}

/// Keeps the counts of the lines that call contexts. Nesting takes a call's count off its line, but
/// the compiler may not inline the callee after all, and then needs it.
pub(super) fn keep_call_counts(tree: &mut Tree) {
    for id in tree.attached() {
        let node = &tree.nodes[id];
        let is_call = node
            .record
            .as_ref()
            .is_some_and(|record| !record.was_inlined);
        let Node {
            parent, call, name, ..
        } = *node;
        let caller = tree.nodes[parent].record.as_mut().filter(|_| is_call);
        if let Some(line) = caller.and_then(|caller| caller.body.get_mut(&call)) {
            line.targets.remove(&name);
        }
    }
}

#[cfg(test)]
mod tests {
    use pgokit_binary::Location;

    use super::*;
    use crate::symbolizer::Names;

    #[test]
    fn lineless_inlinees_join_their_function_and_idle_ones_go() {
        let mut tree = Tree::new();
        let mut names = Names::default();
        let at = |line| Location {
            line,
            discriminator: 0,
        };
        let mut add = |parent, call, name: &str, count| {
            let id = tree.child(parent, at(call), names.intern(name.as_bytes()));
            tree.record(id).add(at(2), count);
            id
        };
        let main = add(ROOT, 0, "main", 1);
        let get = add(ROOT, 0, "get", 5);
        let merged = add(main, 65000, "get", 70);
        let never = add(main, 65000, "fail", 0);
        let check = add(merged, 1, "check", 80);
        let wrapper = add(main, 3, "wrapper", 0);
        let idle = add(main, 4, "idle", 0);
        let work = add(wrapper, 1, "work", 9);
        add(idle, 1, "work", 0);

        promote(&mut tree, [merged, never].into());
        drop_idle_inlinees(&mut tree);
        assert_eq!(tree.attached(), [main, get, wrapper, check, work]);
        let get = tree.record(get);
        assert_eq!((get.head, get.total, get.body[&at(2)].count), (80, 75, 75));
    }
}
