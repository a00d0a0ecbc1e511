//! Trades functions between real pages, so that those that run together share fewer of them.

use super::Budget;
use super::bins::{Bins, MAX_EVICTIONS, Seat};
use super::net::Net;
use super::pack::{Page, TAIL_SHARE};
use super::windows::Windows;
use crate::order::{Program, by_falling};

/// Only the densest pages are refined, which bounds the memory of the windows.
const MAX_PAGES: usize = 8192;

/// Moves a party to a related page and makes room there. Overhangs stay where they are.
fn propose(bins: &mut Bins<'_>, rooms: &[u64], node: usize) -> bool {
    let (nodes, home) = (&bins.net.nodes, bins.seat(node).bin);
    let via = (bins.random.below(3) == 0)
        .then(|| nodes[node].draw_neighbour(&mut bins.random))
        .flatten();
    let target = bins.draw_bin(via.unwrap_or(node));
    if target == home || rooms[target as usize] < nodes[node].size {
        return false;
    }
    bins.gather(node, 4);
    for i in 0..bins.party.len() {
        if !bins.seat(bins.party[i]).hangs {
            bins.shift(bins.party[i], Seat::inside(target));
        }
    }
    for _ in 0..MAX_EVICTIONS {
        let excess = bins.bin(target).size.saturating_sub(rooms[target as usize]);
        if excess == 0 {
            break;
        }
        let Some(victim) = bins.draw_victim(target, excess) else {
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
        bins.shift(victim, Seat::inside(bin));
    }
    bins.bin(target).size <= rooms[target as usize]
}

/// Whether the trial is within `allowance` once its effect on the windows is counted. If not,
/// the windows are left as they were.
fn passes(bins: &mut Bins<'_>, windows: &mut Windows, allowance: f64) -> bool {
    // A node is seldom the only one of its page in more than this share of its windows.
    const LIKELY_GAIN: f64 = 0.3;
    let visits: usize = bins.trial().map(|(node, ..)| windows.visits(node)).sum();
    if bins.delta - LIKELY_GAIN * windows.cost(visits as f64) > allowance {
        return false;
    }
    bins.steps += visits as u64 / 2;
    let change: i32 = bins
        .trial()
        .map(|(node, from, to)| windows.shift(node, from, to))
        .sum();
    let passes = bins.delta + windows.cost(change.into()) < allowance;
    if !passes {
        bins.trial()
            .for_each(|(node, from, to)| _ = windows.shift(node, to, from));
    }
    passes
}

pub(super) fn refine(program: &Program, net: &Net, pages: &mut [Page], mut budget: Budget<'_>) {
    let count = pages.len().min(MAX_PAGES);
    let pages = &mut pages[..count];
    // One more bin, without room, holds all that is on none of these pages.
    let elsewhere = count as u32;
    let mut seats = vec![Seat::inside(elsewhere); net.nodes.len()];
    let (mut borders, mut rooms) = (vec![0.0; count + 1], vec![0; count + 1]);
    for (bin, page) in pages.iter().enumerate() {
        page.members
            .iter()
            .for_each(|&node| seats[node] = Seat::inside(bin as u32));
        rooms[bin] = page.room;
        if let Some(node) = page.overhang {
            seats[node] = Seat {
                bin: bin as u32,
                hangs: true,
            };
            borders[bin + 1] += TAIL_SHARE * net.nodes[node].ties;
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
    let mut windows = Windows::new(program, net, &seats, count, budget.steps);
    let mut bins = Bins::new(net, seats, borders, true);

    let stake =
        |node: usize| net.nodes[node].calls() + windows.cost(windows.visits(node) as f64 / 2.0);
    let ranked = by_falling(movable, |&node| stake(node));
    let stakes: Vec<f64> = ranked.iter().map(|&node| stake(node)).collect();
    let hottest = stakes[(stakes.len() / 10).min(100)].max(1e-12) * 0.05;
    let coldest = (stakes[stakes.len() / 2] * 0.01).max(hottest * 1e-3);
    for stage in budget.stages(hottest, coldest) {
        let awake = stakes
            .partition_point(|&stake| stake > stage.temperature)
            .max(1);
        while bins.steps < stage.until {
            let rank = bins.random.below(awake);
            // Light nodes are in good groups already, which much heat would scatter.
            let allowance = bins
                .random
                .allowance(stage.temperature.min(0.1 * stakes[rank]));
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
