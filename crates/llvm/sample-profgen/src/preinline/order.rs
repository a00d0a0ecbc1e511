//! The order in which functions decide what to inline: callers first, as in llvm-profgen's
//! `CSPreInliner::buildTopDownOrder`.

use std::collections::{BTreeMap, BTreeSet};

use crate::accumulate::Accumulate;
use crate::symbolizer::{Name, Names};
use crate::tree::{NodeId, ROOT, Tree};

/// Calls of up to `cold` times in all are left out, since they vary from run to run.
pub(super) fn top_down(tree: &Tree, names: &Names, cold: u64) -> Vec<Name> {
    let mut functions = BTreeSet::new();
    let mut calls = BTreeMap::<(Name, Name), u64>::new();
    for id in tree.attached() {
        let node = &tree.nodes[id];
        functions.insert(node.name);
        if node.parent != ROOT {
            let edge = (tree.nodes[node.parent].name, node.name);
            calls
                .entry(edge)
                .or_default()
                .accumulate(call_count(tree, id).unwrap_or(0));
        }
    }
    let mut functions: Vec<Name> = functions.into_iter().collect();
    functions.sort_by_key(|&name| names.text(name));
    let index: BTreeMap<Name, usize> = functions.iter().copied().zip(0..).collect();
    let mut callees = vec![Vec::new(); functions.len()];
    for ((caller, callee), _) in calls.into_iter().filter(|call| call.1 > cold) {
        callees[index[&caller]].push(index[&callee]);
    }
    for list in &mut callees {
        list.sort_unstable();
    }
    bottom_up(&callees)
        .into_iter()
        .rev()
        .map(|index| functions[index])
        .collect()
}

/// The members of each strongly connected component, callees' components first (Tarjan).
fn bottom_up(edges: &[Vec<usize>]) -> Vec<usize> {
    const NEW: usize = 0;
    const DONE: usize = usize::MAX;
    // For a node on `open`: the lowest height of that stack that it is known to reach.
    let mut low = vec![NEW; edges.len()];
    let mut open = Vec::new();
    let mut order = Vec::new();
    for root in 0..edges.len() {
        let mut path = Vec::new();
        let mut entering = Some(root).filter(|&root| low[root] == NEW);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                low[node] = open.len();
                path.push((node, open.len(), edges[node].iter().peekable()));
            }
            let Some((node, height, rest)) = path.last_mut() else {
                break;
            };
            match rest.peek() {
                Some(&&next) if low[next] == NEW => entering = Some(next),
                Some(&&next) => {
                    low[*node] = low[*node].min(low[next]);
                    rest.next();
                }
                None => {
                    if low[*node] == *height {
                        for member in open.drain(*height - 1..).rev() {
                            low[member] = DONE;
                            order.push(member);
                        }
                    }
                    path.pop();
                }
            }
        }
    }
    order
}

/// How often a context is entered from its parent, if both have records.
pub(super) fn call_count(tree: &Tree, id: NodeId) -> Option<u64> {
    let node = &tree.nodes[id];
    let line = tree.nodes[node.parent]
        .record
        .as_ref()?
        .body
        .get(&node.call);
    let seen = line
        .and_then(|line| line.targets.get(&node.name))
        .copied()
        .unwrap_or(0);
    Some(seen.max(node.record.as_ref()?.entries()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn callees_come_first() {
        let edges = [vec![3], vec![2], vec![1, 4], vec![1], vec![]];
        assert_eq!(super::bottom_up(&edges), [4, 2, 1, 3, 0]);
    }
}
