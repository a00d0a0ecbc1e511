//! The page-aware order, in four steps.
//!
//! 1. [`partition`] anneals the hot functions into groups that each fit a page.
//! 2. [`pack`] puts the groups on real pages, densest first, related ones together.
//! 3. [`refine`] trades functions between those pages, against a model of the TLB.
//! 4. [`emit`] lists the pages and pads between them with code that hardly runs.

mod bins;
mod filler;
mod net;
mod pack;
mod partition;
mod random;
mod refine;
mod windows;

use filler::Filler;
use net::Net;
use pack::Page;
use partition::Group;

use super::{MAX_CODE_BYTES, OrderOptions, Program, by_falling, cdsort, classic};

/// The share of all ties that the functions without a planned page may have.
const LUKEWARM: f64 = 0.0005;

/// How long an annealing may run, in links visited.
struct Budget<'p> {
    steps: u64,
    progress: &'p mut dyn FnMut(f64),
}

/// A stretch of annealing at one temperature.
struct Stage {
    temperature: f64,
    /// The count of steps at which it ends.
    until: u64,
    is_late: bool,
}

impl Budget<'_> {
    /// Cools by equal factors, and ends with stages that accept only gains.
    fn stages(&mut self, hottest: f64, coldest: f64) -> impl Iterator<Item = Stage> {
        const STAGES: u64 = 200;
        (1..=STAGES).map(move |stage| {
            let done = stage as f64 / STAGES as f64;
            (self.progress)(done);
            let temperature = if done < 0.99 {
                hottest * (coldest / hottest).powf(done)
            } else {
                0.0
            };
            Stage {
                temperature,
                until: self.steps / STAGES * stage,
                is_late: done > 0.9,
            }
        })
    }
}

pub(super) fn order(
    program: &Program,
    options: &OrderOptions,
    progress: &mut dyn FnMut(f64),
) -> Vec<usize> {
    let net = Net::new(program, options.page_size.bytes().min(MAX_CODE_BYTES));
    let base = options.base % net.page;
    // A small program can afford more steps for each arc; beyond that the work is linear.
    let arcs = program.arcs.len() as f64;
    let steps = (options.effort * (arcs * 100_000.0).min(7e7 + arcs * 2500.0)) as u64;

    let groups = partition::partition(
        &net,
        Budget {
            steps,
            progress: &mut |done| progress(done / 2.0),
        },
    );
    let (groups, lukewarm) = split_lukewarm(&net, groups);
    // Cold code is taken from its end, so that most of it stays in one run.
    let filler = Filler::new(
        &program.pieces,
        lukewarm.iter().copied(),
        program.hot..program.pieces.len(),
    );
    let mut pages = pack::pack(&net, groups, base, filler.clone());
    refine::refine(
        program,
        &net,
        &mut pages,
        Budget {
            steps,
            progress: &mut |done| progress(0.5 + done / 2.0),
        },
    );
    let mut sequence = emit(program, &net, pages, base, filler);
    let mut listed = vec![false; program.pieces.len()];
    sequence.extend(lukewarm);
    sequence.retain(|&piece| !std::mem::replace(&mut listed[piece], true));
    pad_last_page(program, &mut sequence, &listed, base, net.page);
    // With too little code to pad with, or too few steps, chaining can do better.
    let far = |sequence: &Vec<usize>| far_calls(program, sequence, base, net.page);
    [sequence, cdsort::order(program)]
        .into_iter()
        .min_by_key(far)
        .unwrap_or_default()
}

/// The calls that cross a page if `sequence`, which has all hot pieces, is placed from `base`.
fn far_calls(program: &Program, sequence: &[usize], base: u64, page: u64) -> u64 {
    let (mut spans, mut at) = (vec![(0, 0); program.pieces.len()], base);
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
        let (mut at, boundary) = (start, (start + 1).next_multiple_of(page));
        sequence.extend(cold.into_iter().take_while(|&piece| {
            at = pieces[piece].end_after(at);
            pieces[last].end_after(at) <= boundary
        }));
    }
    sequence.push(last);
}

/// The groups by falling density, and apart from them the nodes of the last ones, which have
/// too few calls to need a plan.
fn split_lukewarm(net: &Net, groups: Vec<Group>) -> (Vec<Group>, Vec<usize>) {
    let heat = |group: &Group| {
        group
            .nodes()
            .map(|node| net.nodes[node].ties + net.nodes[node].recursion)
            .sum::<f64>()
    };
    let mut groups = by_falling(groups, |group| {
        (group.border + 0.05 * heat(group)) / group.size as f64
    });
    let mut allowance = LUKEWARM;
    let last = groups.iter().rposition(|group| {
        allowance -= heat(group);
        allowance < 0.0
    });
    let lukewarm = groups
        .split_off(last.map_or(0, |last| last + 1))
        .iter()
        .flat_map(Group::nodes)
        .collect();
    (groups, lukewarm)
}

/// Lists the pages' functions. Room that a page does not use passes on to the next, and
/// is padded only where a function would otherwise start before its page.
fn emit(
    program: &Program,
    net: &Net,
    pages: Vec<Page>,
    base: u64,
    mut filler: Filler,
) -> Vec<usize> {
    let mut ranks = vec![0; program.hot];
    classic::c3(program)
        .into_iter()
        .enumerate()
        .for_each(|(rank, node)| ranks[node] = rank);
    let (mut sequence, mut at) = (Vec::new(), base);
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
            .map(|&node| net.nodes[node].size)
            .chain(overhang.map(|node| net.nodes[node].head))
            .sum();
        let boundary = start - start % net.page;
        at = filler.pad(
            at,
            boundary,
            start + room.saturating_sub(used),
            align,
            &mut sequence,
        );
        if at.next_multiple_of(align) < boundary {
            // Something has to straddle the boundary, so let it be what loses least.
            let least = (0..members.len()).min_by(|&a, &b| {
                net.nodes[members[a]]
                    .calls()
                    .total_cmp(&net.nodes[members[b]].calls())
            });
            least
                .into_iter()
                .for_each(|least| members[..=least].rotate_right(1));
        }
        for node in members.into_iter().chain(overhang) {
            at = program.pieces[node].end_after(at);
            sequence.push(node);
        }
    }
    sequence
}
