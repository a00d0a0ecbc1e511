//! Which functions run close together in time, as far as a call graph tells.
//!
//! A random walk calls and returns as often as the profile says. It is cut into windows that
//! each touch about as many pages as a TLB holds; fewer pages in a window mean fewer misses.

use super::bins::Placement;
use super::model::Model;
use super::random::Random;
use super::tuning::TUNING;
use crate::order::program::Program;

const WINDOWS: usize = 4096;
/// After this many steps the walk starts afresh, so that no loop holds it for good.
const STRETCH: u64 = 5000;
const MAX_STEPS: u64 = 20_000_000;
/// A step of the walk takes as long as this many of the search.
const STEP_COST: u64 = 8;

/// Weighted outcomes, as running sums.
#[derive(Default, Clone)]
struct Distribution(Vec<(f64, u32)>);

impl Distribution {
    fn add(&mut self, weight: f64, outcome: usize) {
        self.0.push((self.total() + weight, outcome as u32));
    }

    fn total(&self) -> f64 {
        self.0.last().map_or(0.0, |last| last.0)
    }

    /// The outcome at `drawn`, if that is within the total.
    fn at(&self, drawn: f64) -> Option<usize> {
        self.0
            .get(self.0.partition_point(|&(sum, _)| sum < drawn))
            .map(|&(_, outcome)| outcome as usize)
    }
}

struct Walk {
    callees: Vec<Distribution>,
    callers: Vec<Distribution>,
    starts: Distribution,
    stack: Vec<usize>,
    node: usize,
    steps: u64,
}

impl Walk {
    fn new(program: &Program) -> Self {
        let each = vec![Distribution::default(); program.hot];
        let mut walk = Self {
            callees: each.clone(),
            callers: each,
            starts: Distribution::default(),
            stack: Vec::new(),
            node: 0,
            steps: 0,
        };
        for arc in program.arcs_between() {
            let weight = (arc.count as f64).powf(TUNING.damping);
            walk.callees[arc.from].add(weight, arc.to);
            walk.callers[arc.to].add(weight, arc.from);
            walk.starts.add(weight, arc.to);
        }
        walk
    }

    /// The function that runs next. One returns as often as it is called.
    fn step(&mut self, random: &mut Random) -> usize {
        let callees = &self.callees[self.node];
        let callers = &self.callers[self.node];
        let drawn = random.fraction() * (callees.total() + callers.total());
        let next = if self.steps.is_multiple_of(STRETCH) {
            self.stack.clear();
            self.starts.at(random.fraction() * self.starts.total())
        } else if let Some(callee) = callees.at(drawn) {
            self.stack.push(self.node);
            Some(callee)
        } else {
            self.stack
                .pop()
                .or_else(|| callers.at(drawn - callees.total()))
        };
        self.node = next.unwrap_or(self.node);
        self.steps += 1;
        self.node
    }
}

pub(super) struct Windows {
    /// The windows in which each node runs.
    of_node: Vec<Vec<u16>>,
    /// For each page and window, how many of the page's nodes run. Empty until one does.
    counts: Vec<Vec<u16>>,
    /// The cost of one page in one window.
    unit: f64,
}

impl Windows {
    /// Walks over nodes placed on `pages` pages; the bin after those stands for all others.
    pub(super) fn new(
        program: &Program,
        model: &Model,
        placements: &[Placement],
        pages: usize,
        budget: u64,
    ) -> Self {
        let mut result = Self {
            of_node: vec![Vec::new(); program.hot],
            counts: vec![Vec::new(); pages + 1],
            unit: 0.0,
        };
        let mut walk = Walk::new(program);
        let mut random = Random::new();
        // A first-level instruction TLB has dozens of entries for small pages and few for larger ones.
        let entries = (40.0 * (4096.0 / model.page as f64).powf(0.75)).min(pages as f64 * 0.25);
        // For each page, the last window that touched it, and the last that ran its overhang's tail.
        let mut last_window = vec![WINDOWS; pages + 1];
        let mut last_tail = vec![WINDOWS; pages + 1];
        let mut touches = 0u64;
        for window in 0..WINDOWS {
            // Windows vary from half that size to twice it, so that no one TLB is favoured.
            let full = touches + (entries * (2.0 * random.fraction() - 1.0).exp2()).max(3.0) as u64;
            let end = (walk.steps + STRETCH).min(MAX_STEPS.min(budget / STEP_COST));
            while touches < full && walk.steps < end {
                let node = walk.step(&mut random);
                let page = placements[node].bin as usize;
                let mut touch = |page: usize| {
                    touches +=
                        u64::from(std::mem::replace(&mut last_window[page], window) != window)
                };
                if page == pages {
                    continue;
                }
                touch(page);
                if result.of_node[node].last() != Some(&(window as u16)) {
                    result.of_node[node].push(window as u16);
                    result.count(page, window);
                }
                // An overhang runs on into the next page about as often as its share there says.
                if placements[node].overhangs
                    && random.fraction() * (model.nodes[node].size.max(model.page) as f64)
                        < 0.5 * model.page as f64
                {
                    touch(page + 1);
                    if std::mem::replace(&mut last_tail[page], window) != window {
                        result.count(page + 1, window);
                    }
                }
            }
        }
        result.unit = TUNING.window_weight / touches.max(1) as f64;
        result
    }

    fn count(&mut self, page: usize, window: usize) {
        self.counts[page].resize(WINDOWS, 0);
        self.counts[page][window] += 1;
    }

    /// In how many windows a node runs.
    pub(super) fn visits(&self, node: usize) -> usize {
        self.of_node[node].len()
    }

    /// What so many more pages, summed over the windows, cost.
    pub(super) fn cost(&self, pages: f64) -> f64 {
        self.unit * pages
    }

    /// Moves a node to another page, and returns how many more pages the windows touch.
    pub(super) fn shift(&mut self, node: usize, from: u32, to: u32) -> i32 {
        let rows = self.counts.get_disjoint_mut([from as usize, to as usize]);
        let windows = &self.of_node[node];
        let Ok([from, to]) = rows else {
            return 0;
        };
        if windows.is_empty() {
            return 0;
        }
        to.resize(WINDOWS, 0);
        let mut change = 0;
        for &window in windows {
            let window = usize::from(window);
            from[window] -= 1;
            to[window] += 1;
            change += i32::from(to[window] == 1) - i32::from(from[window] == 0);
        }
        change
    }
}
