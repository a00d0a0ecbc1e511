//! From raw call stacks to the contexts that a profile is keyed by.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;
use pgokit_binary::{Location, ScopeId};

use super::stacks::Stacks;
use crate::Options;
use crate::counts::{ByStack, Contexts, FrameContexts, Tally};
use crate::recursion::shorten;
use crate::symbolizer::{Frame, Symbolizer};

pub(super) fn by_context(
    by_stack: ByStack,
    has_stacks: bool,
    stacks: &Stacks,
    symbols: &mut Symbolizer<'_>,
    options: &Options,
) -> Contexts {
    if !has_stacks {
        return Contexts::Flat(by_stack.into_values().next().unwrap_or_default());
    }
    if symbols.binary.uses_probes() {
        let depth = [
            options.max_context_depth,
            options.max_unsymbolized_context_depth,
        ];
        let mut contexts = BTreeMap::<Vec<u64>, Tally>::new();
        for (stack, tally) in by_stack {
            let mut calls = stacks.calls(stack);
            shorten(
                &mut calls,
                options.compress_recursion,
                depth.into_iter().flatten().min(),
            );
            contexts.entry(calls).or_default().absorb(tally);
        }
        return Contexts::Calls(contexts);
    }
    let mut contexts = FrameContexts::default();
    let mut runs = HashMap::default();
    for (stack, mut tally) in by_stack {
        tally.ranges.compact();
        tally.branches.compact();
        let mut by_scope = BTreeMap::<Option<ScopeId>, Tally>::new();
        for ((first, last), count) in tally.ranges.iter() {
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
        for ((from, to), count) in tally.branches.iter() {
            let scope = symbols.site(from).map(|site| site.scope);
            by_scope
                .entry(scope)
                .or_default()
                .add_branch(from, to, count);
        }
        let callers = caller_frames(symbols, &stacks.calls(stack));
        for (scope, tally) in by_scope {
            let (mut frames, mut inlined) = (Vec::new(), false);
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
            context.tally.absorb(tally);
        }
    }
    Contexts::Frames(contexts)
}

/// The source frames of a stack of calls, unless one of them has no debug info.
fn caller_frames(symbols: &mut Symbolizer<'_>, calls: &[u64]) -> Option<Vec<Frame>> {
    let mut frames = Vec::new();
    for &call in calls {
        let site = symbols.site(call)?;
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
