//! The page-aware order, in four steps.
//!
//! 1. [`partition`] anneals the hot functions into groups that each fit a page.
//! 2. [`pack`] puts the groups on real pages, densest first, related ones together.
//! 3. [`refine`] trades functions between those pages, against a model of the TLB.
//! 4. [`emit`] lists the pages and pads between them with code that hardly runs.
//!
//! The annealings minimise
//!
//! ```text
//! cost  = far calls / all calls + Σ price(bin) + window_weight · pages per window / the same at the start
//! price = scale · √(cut · bytes)
//! ```
//!
//! A *tie* between two functions says how closely they run together: their calls either way, and a
//! share for having a caller in common. A bin's *cut* is the sum of the ties that leave it, so its
//! price stands for the TLB misses on entering it. Counts are damped by a power below 1 throughout.
//! Only step 3 has the last term; see [`windows`]. The constants are in [`tuning`].

mod bins;
mod lottery;
mod model;
mod pack;
mod padding;
mod partition;
mod random;
mod refine;
mod schedule;
mod tuning;
mod windows;

use self::model::Model;
use self::pack::Page;
use self::padding::Padding;
use self::partition::Group;
use self::schedule::{Phase, Schedule};
use self::tuning::TUNING;
use super::options::OrderOptions;
use super::program::{MAX_CODE_BYTES, Program, by_falling};
use super::{cdsort, classic};

/// The hot pieces and their padding, for code that starts at `start`.
pub(super) fn order(program: &Program, start: u64, options: &OrderOptions) -> Vec<usize> {
    let page = options.page_size.bytes().min(MAX_CODE_BYTES);
    let base = start % page;
    // With too little code to pad with, or too few steps, chaining can do better.
    let chain = || cdsort::order(program);
    // The search stays on this thread, whose allocator can then reuse its memory: 30 MB for LLVM.
    let (packed, chained) = std::thread::scope(|scope| {
        let helper = (pgokit_parallel::threads() > 1).then(|| scope.spawn(chain));
        let packed = search(program, &Model::new(program, page), base, options);
        match helper.map(|helper| helper.join()) {
            Some(Ok(chained)) => (packed, chained),
            Some(Err(panic)) => std::panic::resume_unwind(panic),
            None => (packed, chain()),
        }
    });
    let far = |sequence: &[usize]| far_calls(program, sequence, base, page);
    if far(&chained) < far(&packed) {
        chained
    } else {
        packed
    }
}

fn search(program: &Program, model: &Model, base: u64, options: &OrderOptions) -> Vec<usize> {
    // A small program can afford more steps for each arc; beyond that the work is linear.
    let arcs = program.arcs.len() as f64;
    let steps =
        (arcs * TUNING.steps_per_arc_small).min(TUNING.fixed_steps + arcs * TUNING.steps_per_arc);
    let schedule = |phase| Schedule {
        steps: (options.effort * steps) as u64,
        phase,
        progress: &options.progress,
    };

    let groups = partition::partition(model, schedule(Phase::Partition));
    let (groups, rarely_run) = split_rarely_run(model, groups);
    // Cold code is taken from its end, so that most of it stays in one run.
    let padding = Padding::new(
        &program.pieces,
        rarely_run.iter().copied(),
        program.hot..program.pieces.len(),
    );
    let mut pages = pack::pack(model, groups, base, padding.clone());
    refine::refine(program, model, &mut pages, schedule(Phase::Refine));
    let mut sequence = emit(program, model, pages, base, padding);
    let mut listed = vec![false; program.pieces.len()];
    sequence.extend(rarely_run);
    sequence.retain(|&piece| !std::mem::replace(&mut listed[piece], true));
    pad_last_page(program, &mut sequence, &listed, base, model.page);
    sequence
}

/// The calls that cross a page if `sequence`, which has all hot pieces, is placed from `base`.
fn far_calls(program: &Program, sequence: &[usize], base: u64, page: u64) -> u64 {
    // The first and last page of each piece.
    let mut spans = vec![(0, 0); program.pieces.len()];
    let mut at = base;
    for &index in sequence {
        let piece = program.pieces[index];
        at = piece.end_after(at);
        let start = at - piece.size;
        spans[index] = (start / page, (start + piece.size.saturating_sub(1)) / page);
    }
    let far = program
        .arcs
        .iter()
        .filter(|arc| spans[arc.from] != (spans[arc.to].0, spans[arc.to].0));
    far.map(|arc| arc.count).sum()
}

/// Pads the last hot page with the smallest cold functions. The next run will call some that
/// the profile missed, and this gives the most of them a page that is mapped anyway.
fn pad_last_page(
    program: &Program,
    sequence: &mut Vec<usize>,
    listed: &[bool],
    base: u64,
    page: u64,
) {
    let Some(last) = sequence.pop() else { return };
    let pieces = &program.pieces;
    let start = sequence
        .iter()
        .fold(base, |at, &piece| pieces[piece].end_after(at));
    // Where all hot code fits one page, nothing has needed padding and nothing gets any.
    if start > base + page {
        let mut cold: Vec<usize> = (program.hot..pieces.len())
            .filter(|&piece| !listed[piece])
            .collect();
        cold.sort_by_key(|&piece| pieces[piece].size);
        let boundary = (start + 1).next_multiple_of(page);
        let mut at = start;
        for piece in cold {
            at = pieces[piece].end_after(at);
            if pieces[last].end_after(at) > boundary {
                break;
            }
            sequence.push(piece);
        }
    }
    sequence.push(last);
}

/// The groups by falling density, and apart from them the nodes of the last ones, which have
/// too few calls to need a plan.
fn split_rarely_run(model: &Model, groups: Vec<Group>) -> (Vec<Group>, Vec<usize>) {
    let heat = |group: &Group| {
        group
            .nodes()
            .map(|node| model.nodes[node].ties + model.nodes[node].recursion)
            .sum::<f64>()
    };
    let mut groups = by_falling(groups, |group| {
        (group.cut + TUNING.inner_tie_weight * heat(group)) / group.size as f64
    });
    let mut allowance = TUNING.rarely_run_share;
    let mut planned = groups.len();
    while planned > 0 && heat(&groups[planned - 1]) <= allowance {
        allowance -= heat(&groups[planned - 1]);
        planned -= 1;
    }
    let rarely_run = groups
        .split_off(planned)
        .iter()
        .flat_map(Group::nodes)
        .collect();
    (groups, rarely_run)
}

/// Lists the pages' functions. Room that a page does not use passes on to the next, and
/// is padded only where a function would otherwise start before its page.
fn emit(
    program: &Program,
    model: &Model,
    pages: Vec<Page>,
    base: u64,
    mut padding: Padding,
) -> Vec<usize> {
    let mut ranks = vec![0; program.hot];
    for (rank, node) in classic::c3(program).into_iter().enumerate() {
        ranks[node] = rank;
    }
    let mut sequence = Vec::new();
    let mut at = base;
    for Page {
        start,
        room,
        mut members,
        overhang,
    } in pages
    {
        // Falling alignments leave no holes; within one, callers and callees share cache lines.
        members.sort_by_key(|&node| (std::cmp::Reverse(program.pieces[node].align), ranks[node]));
        let Some(first) = members.first().copied().or(overhang) else {
            continue;
        };
        let align = program.pieces[first].align;
        let used: u64 = members
            .iter()
            .map(|&node| model.nodes[node].size)
            .chain(overhang.map(|node| model.nodes[node].head))
            .sum();
        let boundary = start - start % model.page;
        at = padding.pad(
            at,
            boundary,
            start + room.saturating_sub(used),
            align,
            &mut sequence,
        );
        if at.next_multiple_of(align) < boundary {
            // Something has to straddle the boundary, so let it be what loses least.
            let least = (0..members.len()).min_by(|&a, &b| {
                model.nodes[members[a]]
                    .calls()
                    .total_cmp(&model.nodes[members[b]].calls())
            });
            if let Some(least) = least {
                members[..=least].rotate_right(1);
            }
        }
        for node in members.into_iter().chain(overhang) {
            at = program.pieces[node].end_after(at);
            sequence.push(node);
        }
    }
    sequence
}
