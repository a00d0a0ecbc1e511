//! From raw call stacks to the contexts that a profile is keyed by.

use std::collections::BTreeMap;
use std::rc::Rc;

use address_profile::{AddressCounts, EXTERNAL, Source};
use foldhash::HashMap;
use pgokit_binary::{Location, ScopeId};

use crate::Options;
use crate::contexts::{Contexts, FrameContexts};
use crate::recursion::shorten;
use crate::symbolizer::{Frame, Symbolizer};

/// With probes, a context stays a list of calls. Agrees with llvm-profgen's
/// `AddressStack::getContextKey`.
pub(crate) fn by_calls(
    all: impl Iterator<Item = (Vec<u64>, AddressCounts)>,
    options: &Options,
) -> Contexts {
    let depths = [
        options.max_context_depth,
        options.max_unsymbolized_context_depth,
    ];
    let depth = depths.into_iter().flatten().min();
    let mut contexts = BTreeMap::<Vec<u64>, AddressCounts>::new();
    for (mut calls, counts) in all {
        shorten(&mut calls, options.compress_recursion, depth);
        contexts.entry(calls).or_default().absorb(counts);
    }
    Contexts::Calls(contexts)
}

/// With lines, calls become source frames, and each inlined copy is a context of its own. Agrees
/// with llvm-profgen's `ProfiledBinary::getExpandedContext`.
///
/// Under a call without debug info llvm-profgen has no context, and drops the counts. That is followed
/// only while it loses little. In Rust it would lose nearly all, since the `main` that starts the
/// runtime is such a caller, so the context then starts anew below that call.
pub(crate) fn by_frames(
    all: impl Iterator<Item = (Vec<u64>, AddressCounts)>,
    symbols: &mut Symbolizer<'_>,
    options: &Options,
    source: Source,
) -> Contexts {
    const MAX_LOST_SHARE: f64 = 0.05;
    let mut grouping = FrameGrouping {
        symbols,
        options,
        source,
        contexts: FrameContexts::default(),
        runs: HashMap::default(),
    };
    let mut broken_stacks = Vec::new();
    let mut total = 0.0;
    for (calls, mut counts) in all {
        counts.compact();
        total += weight(&counts);
        match caller_frames(grouping.symbols, &calls) {
            Callers::Whole(callers) => grouping.add(Some(&callers), &counts),
            Callers::Innermost(callers) => broken_stacks.push((callers, counts)),
        }
    }
    let at_stake: f64 = broken_stacks.iter().map(|(_, counts)| weight(counts)).sum();
    let keeps_broken = options.mends(source) || at_stake > MAX_LOST_SHARE * total;
    for (callers, counts) in &broken_stacks {
        grouping.add(keeps_broken.then_some(callers), counts);
    }
    Contexts::Frames(grouping.contexts)
}

fn weight(counts: &AddressCounts) -> f64 {
    counts.ranges().iter().map(|(_, count)| count as f64).sum()
}

struct FrameGrouping<'g, 'a> {
    symbols: &'g mut Symbolizer<'a>,
    options: &'g Options,
    source: Source,
    contexts: FrameContexts,
    /// What [`split`] has made of each range.
    runs: HashMap<(u64, u64), Vec<Run>>,
}

impl FrameGrouping<'_, '_> {
    /// Adds the counts of one call stack. Without `callers` they go to the empty context.
    fn add(&mut self, callers: Option<&[Frame]>, counts: &AddressCounts) {
        for (scope, counts) in self.by_scope(counts) {
            let mut frames = Vec::new();
            let mut inlined = false;
            if let Some((scope, callers)) = scope.zip(callers) {
                let path = self.symbols.path(scope);
                inlined = !path.callers.is_empty();
                frames.extend(callers);
                frames.extend(
                    path.callers
                        .iter()
                        .map(|&frame| self.symbols.base_frame(frame, scope)),
                );
                shorten(
                    &mut frames,
                    self.options.compress_recursion,
                    self.options.max_context_depth,
                );
                frames.push(Frame {
                    name: path.name,
                    location: Location::default(),
                });
            }
            let context = self.contexts.entry(frames).or_default();
            context.inlined |= inlined;
            context.counts.absorb(counts);
        }
    }

    fn by_scope(&mut self, counts: &AddressCounts) -> BTreeMap<Option<ScopeId>, AddressCounts> {
        let mut by_scope = BTreeMap::<Option<ScopeId>, AddressCounts>::new();
        for ((first, last), count) in counts.ranges().iter() {
            let runs = (self.runs.entry((first, last)))
                .or_insert_with(|| split(self.symbols, first, last));
            for &(first, last, scope) in runs.iter() {
                by_scope
                    .entry(scope)
                    .or_default()
                    .add_range(first, last, count);
            }
        }
        for ((from, to), count) in counts.branches().iter() {
            // Estimates list the entries of a context with that context, as calls from outside.
            let scope = if self.source == Source::Timer && from == EXTERNAL {
                self.symbols.outermost_scope(to)
            } else {
                self.symbols.site(from).map(|site| site.scope)
            };
            by_scope
                .entry(scope)
                .or_default()
                .add_branch(from, to, count);
        }
        by_scope
    }
}

/// The source frames of a stack of calls.
enum Callers {
    Whole(Vec<Frame>),
    /// Those below the last call without debug info.
    Innermost(Vec<Frame>),
}

fn caller_frames(symbols: &mut Symbolizer<'_>, calls: &[u64]) -> Callers {
    let mut frames = Vec::new();
    let mut is_whole = true;
    for &call in calls {
        let Some(site) = symbols.site(call) else {
            is_whole = false;
            frames.clear();
            continue;
        };
        let path = symbols.path(site.scope);
        let leaf = Frame {
            name: path.name,
            location: site.location,
        };
        let all = path.callers.iter().copied().chain([leaf]);
        frames.extend(all.map(|frame| symbols.base_frame(frame, site.scope)));
    }
    if is_whole {
        Callers::Whole(frames)
    } else {
        Callers::Innermost(frames)
    }
}

/// The first and the last instruction of a stretch of code in one scope.
type Run = (u64, u64, Option<ScopeId>);

/// Cuts a range wherever the chain of inlined calls changes.
fn split(symbols: &mut Symbolizer<'_>, first: u64, last: u64) -> Vec<Run> {
    let instructions = symbols.binary.instructions(first..last + 1);
    let addresses: Vec<u64> = instructions
        .map(|instruction| instruction.address)
        .collect();
    let mut runs: Vec<Run> = Vec::new();
    let mut previous: Option<Rc<[Frame]>> = None;
    for address in addresses {
        let scope = symbols.site(address).map(|site| site.scope);
        let callers = scope.map(|scope| symbols.path(scope).callers);
        match runs.last_mut() {
            Some(run) if callers.is_some() && callers == previous => run.1 = address,
            _ => runs.push((address, address, scope)),
        }
        previous = callers;
    }
    runs
}
