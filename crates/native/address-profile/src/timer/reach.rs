//! The blocks that must have run, because they lie on the way to or from one that did.
//!
//! A function that loops for seconds is entered too seldom for a sample to show it. If its entry had
//! no count, a compiler would take the loop for dead code.

use std::collections::VecDeque;

use super::function::{CALLER, Model};
use super::network::Arc;
use super::tuning::TUNING;

/// Gives the least count to the ways from the entry to each block that ran, and from there to an
/// exit. Of several ways it takes that with the fewest cold edges.
pub(super) fn connect(model: &mut Model) {
    let warm: Vec<usize> = (0..model.blocks.len())
        .filter(|&index| model.is_warm(index))
        .collect();
    let forwards = |arc: &Arc| (arc.from, arc.to);
    let backwards = |arc: &Arc| (arc.to, arc.from);
    for ends in [forwards, backwards] {
        let mut ways_in = cheapest_ways(model, ends);
        // The arc of a block's samples has the block's index.
        for &block in &warm {
            let mut next = Some(block);
            while let Some(arc) = next {
                model.note_flow(arc);
                next = ways_in[ends(&model.arcs[arc]).0].take();
            }
        }
    }
}

/// For each node, the last arc of the way to it from the caller that has the fewest cold arcs.
fn cheapest_ways(model: &Model, ends: fn(&Arc) -> (usize, usize)) -> Vec<Option<usize>> {
    let mut leaving = vec![Vec::new(); model.nodes()];
    for (index, arc) in model.arcs.iter().enumerate() {
        if !model.is_hidden(index) {
            leaving[ends(arc).0].push(index);
        }
    }
    let mut ways_in = vec![None; model.nodes()];
    let mut queue: VecDeque<usize> = std::mem::take(&mut leaving[CALLER]).into();
    while let Some(arc) = queue.pop_front() {
        let node = ends(&model.arcs[arc]).1;
        if node == CALLER || ways_in[node].is_some() {
            continue;
        }
        ways_in[node] = Some(arc);
        // The hottest of the cold arcs is tried first.
        leaving[node].sort_by(|&a, &b| model.flows[b].total_cmp(&model.flows[a]));
        for &next in &leaving[node] {
            if model.flows[next] >= TUNING.cold_count {
                queue.push_front(next);
            } else {
                queue.push_back(next);
            }
        }
    }
    ways_in
}
