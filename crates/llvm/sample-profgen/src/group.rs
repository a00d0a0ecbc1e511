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

/// The estimates of all contexts together. Each lists all its entries as calls from outside, so those
/// that known calls explain must not count twice.
pub(crate) fn flat_estimates(all: impl Iterator<Item = AddressCounts>) -> Contexts {
    let mut flat = AddressCounts::default();
    let mut unexplained = BTreeMap::<u64, i128>::new();
    for counts in all {
        for ((first, last), count) in counts.ranges().iter() {
            flat.add_range(first, last, count);
        }
        for ((from, to), count) in counts.branches().iter() {
            let entries = unexplained.entry(to).or_default();
            if from == EXTERNAL {
                *entries += i128::from(count);
            } else {
                *entries -= i128::from(count);
                flat.add_branch(from, to, count);
            }
        }
    }
    for (to, entries) in unexplained {
        if entries > 0 {
            flat.add_branch(EXTERNAL, to, u64::try_from(entries).unwrap_or(u64::MAX));
        }
    }
    flat.compact();
    Contexts::Flat(flat)
}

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
pub(crate) fn by_frames(
    all: impl Iterator<Item = (Vec<u64>, AddressCounts)>,
    symbols: &mut Symbolizer<'_>,
    options: &Options,
    source: Source,
) -> Contexts {
    let mut contexts = FrameContexts::default();
    let mut runs = HashMap::default();
    for (calls, mut counts) in all {
        counts.compact();
        let mut by_scope = BTreeMap::<Option<ScopeId>, AddressCounts>::new();
        for ((first, last), count) in counts.ranges().iter() {
            let runs = runs
                .entry((first, last))
                .or_insert_with(|| split(symbols, first, last));
            for &(first, last, scope) in runs.iter() {
                by_scope
                    .entry(scope)
                    .or_default()
                    .add_range(first, last, count);
            }
        }
        for ((from, to), count) in counts.branches().iter() {
            // Estimates list the entries of a context with that context, as calls from outside.
            let scope = if source == Source::Timer && from == EXTERNAL {
                symbols.outermost_scope(to)
            } else {
                symbols.site(from).map(|site| site.scope)
            };
            by_scope
                .entry(scope)
                .or_default()
                .add_branch(from, to, count);
        }
        let callers = caller_frames(symbols, &calls, options.mends(source));
        for (scope, counts) in by_scope {
            let mut frames = Vec::new();
            let mut inlined = false;
            if let Some((scope, callers)) = scope.zip(callers.as_ref()) {
                let path = symbols.path(scope);
                inlined = !path.callers.is_empty();
                frames.extend(callers);
                frames.extend(
                    path.callers
                        .iter()
                        .map(|&frame| symbols.base_frame(frame, scope)),
                );
                shorten(
                    &mut frames,
                    options.compress_recursion,
                    options.max_context_depth,
                );
                frames.push(Frame {
                    name: path.name,
                    location: Location::default(),
                });
            }
            let context = contexts.entry(frames).or_default();
            context.inlined |= inlined;
            context.counts.absorb(counts);
        }
    }
    Contexts::Frames(contexts)
}

/// The source frames of a stack of calls.
///
/// Under a call without debug info llvm-profgen has no context, and drops the counts. In Rust those are
/// nearly all, since the `main` that starts the runtime is one. With `mends` the context starts anew.
fn caller_frames(symbols: &mut Symbolizer<'_>, calls: &[u64], mends: bool) -> Option<Vec<Frame>> {
    let mut frames = Vec::new();
    for &call in calls {
        let Some(site) = symbols.site(call) else {
            if !mends {
                return None;
            }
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
    Some(frames)
}

/// Cuts a range wherever the chain of inlined calls changes.
fn split(symbols: &mut Symbolizer<'_>, first: u64, last: u64) -> Vec<(u64, u64, Option<ScopeId>)> {
    let instructions = symbols.binary.instructions(first..last + 1);
    let addresses: Vec<u64> = instructions
        .map(|instruction| instruction.address)
        .collect();
    let mut runs: Vec<(u64, u64, Option<ScopeId>)> = Vec::new();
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
