//! Trades functions between real pages, so that those that run together share fewer of them.

use super::bins::{Bins, Placement};
use super::model::Model;
use super::pack::Page;
use super::schedule::Schedule;
use super::tuning::TUNING;
use super::windows::Windows;
use crate::order::program::{Program, by_falling};

/// Only the densest pages are refined, which bounds the memory of the windows.
const MAX_PAGES: usize = 8192;

/// Moves a move group to a related page and makes room there. Overhangs stay where they are.
fn propose(bins: &mut Bins<'_>, rooms: &[u64], node: usize) -> bool {
    let nodes = &bins.model.nodes;
    let home = bins.placement(node).bin;
    // One time in three, look two links away.
    let mut via = node;
    if bins.random.below(3) == 0 {
        via = nodes[node].draw_neighbour(&mut bins.random).unwrap_or(node);
    }
    let target = bins.draw_bin(via);
    if target == home || rooms[target as usize] < nodes[node].size {
        return false;
    }
    bins.gather(node, 4);
    for i in 0..bins.move_group.len() {
        if !bins.placement(bins.move_group[i]).overhangs {
            bins.shift(bins.move_group[i], Placement::inside(target));
        }
    }
    for _ in 0..TUNING.max_evictions {
        let excess = bins.bin(target).size.saturating_sub(rooms[target as usize]);
        if excess == 0 {
            break;
        }
        let Some(victim) = bins.choose_eviction(target, excess) else {
            return false;
        };
        let choices = [
            bins.draw_bin(victim),
            home,
            bins.random.below(rooms.len()) as u32,
        ];
        let fits = |&bin: &u32| {
            bin != target && bins.bin(bin).size + nodes[victim].size <= rooms[bin as usize]
        };
        let Some(bin) = choices.into_iter().find(fits) else {
            return false;
        };
        bins.shift(victim, Placement::inside(bin));
    }
    bins.bin(target).size <= rooms[target as usize]
}

/// Whether the trial is within `allowance` once its effect on the windows is counted. If not,
/// the windows are left as they were.
fn passes(bins: &mut Bins<'_>, windows: &mut Windows, allowance: f64) -> bool {
    let visits: usize = bins.trial().map(|(node, ..)| windows.visits(node)).sum();
    if bins.delta - TUNING.likely_window_gain * windows.cost(visits as f64) > allowance {
        return false;
    }
    bins.steps += visits as u64 / 2;
    let change: i32 = bins
        .trial()
        .map(|(node, from, to)| windows.shift(node, from, to))
        .sum();
    let passes = bins.delta + windows.cost(change.into()) < allowance;
    if !passes {
        for (node, from, to) in bins.trial() {
            windows.shift(node, to, from);
        }
    }
    passes
}

pub(super) fn refine(program: &Program, model: &Model, pages: &mut [Page], schedule: Schedule<'_>) {
    let count = pages.len().min(MAX_PAGES);
    let pages = &mut pages[..count];
    // One more bin, without room, holds all that is on none of these pages.
    let elsewhere = count as u32;
    let mut placements = vec![Placement::inside(elsewhere); model.nodes.len()];
    let mut cuts = vec![0.0; count + 1];
    let mut rooms = vec![0; count + 1];
    for (bin, page) in pages.iter().enumerate() {
        for &node in &page.members {
            placements[node] = Placement::inside(bin as u32);
        }
        rooms[bin] = page.room;
        if let Some(node) = page.overhang {
            placements[node] = Placement {
                bin: bin as u32,
                overhangs: true,
            };
            cuts[bin + 1] += TUNING.tail_share * model.nodes[node].ties;
        }
    }
    let movable: Vec<usize> = pages
        .iter()
        .flat_map(|page| &page.members)
        .copied()
        .collect();
    if count < 2 || movable.is_empty() {
        return;
    }
    let mut windows = Windows::new(program, model, &placements, count, schedule.steps);
    let mut bins = Bins::new(model, placements, cuts, true);

    let weight =
        |node: usize| model.nodes[node].calls() + windows.cost(windows.visits(node) as f64 / 2.0);
    let ranked = by_falling(movable, |&node| weight(node));
    let weights: Vec<f64> = ranked.iter().map(|&node| weight(node)).collect();
    let hottest = weights[(weights.len() / 10).min(100)].max(1e-12) * 0.05;
    let coldest = (weights[weights.len() / 2] * 0.01).max(hottest * 1e-3);
    for stage in schedule.stages(hottest, coldest) {
        let active = weights
            .partition_point(|&weight| weight > stage.temperature)
            .max(1);
        while bins.steps < stage.until {
            let rank = bins.random.below(active);
            // Light nodes are in good groups already, which much heat would scatter.
            let allowance = bins
                .random
                .allowance(stage.temperature.min(0.1 * weights[rank]));
            bins.begin();
            if propose(&mut bins, &rooms, ranked[rank])
                && passes(&mut bins, &mut windows, allowance)
            {
                bins.keep()
            } else {
                bins.undo()
            }
        }
    }
    for (bin, page) in (0..).zip(pages) {
        page.members = bins
            .members(bin)
            .filter(|&node| Some(node) != page.overhang)
            .collect();
    }
}
