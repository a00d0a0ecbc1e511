//! Counts by source context to a tree of contexts. Agrees with llvm-profgen's
//! `CSProfileGenerator::generateLineNumBasedProfile`.

use address_profile::{EXTERNAL, Source};
use pgokit_binary::Location;

use crate::Options;
use crate::accumulate::Accumulate;
use crate::contexts::{FrameContexts, LineContext};
use crate::symbolizer::Symbolizer;
use crate::tree::{ROOT, Tree};

pub(super) fn build(
    symbols: &mut Symbolizer<'_>,
    contexts: &FrameContexts,
    options: &Options,
    source: Source,
) -> Tree {
    let is_estimate = source == Source::Timer;
    let mut tree = Tree::new();
    let mut addresses = Vec::new();
    for (frames, LineContext { counts, inlined }) in contexts {
        // The empty context holds calls from outside, which only count as entries.
        let mut node = ROOT;
        if let Some((leaf, callers)) = frames.split_last() {
            node = tree.descend(callers, leaf.name);
            let record = tree.record(node);
            record.was_inlined |= inlined;
            for stretch in counts
                .stretches()
                .iter()
                .filter(|stretch| stretch.count > 0)
            {
                let instructions = symbols.binary.instructions(stretch.start..stretch.end);
                addresses.extend(instructions.map(|instruction| instruction.address));
                for address in addresses.drain(..) {
                    let Some(site) = symbols.site(address) else {
                        continue;
                    };
                    let (location, factor) = symbols.base(site);
                    if !(options.mends(source) && symbols.is_lineless(site)) {
                        record.raise(location, stretch.count.saturating_mul(factor));
                    }
                    record.total.accumulate(stretch.count);
                }
            }
        }
        for ((from, to), count) in counts.branches().iter() {
            let Some(callee) = symbols.callee(to) else {
                continue;
            };
            let site = symbols.site(from).filter(|_| node != ROOT);
            if let Some(site) = site {
                tree.record(node)
                    .add_target(symbols.base(site).0, callee, count);
            }
            // An estimated call may lead to a context that no stack showed. Its counts are then in
            // another context of the callee, and so must its entries be.
            if is_estimate {
                if from == EXTERNAL && node != ROOT {
                    tree.record(node).head.accumulate(count);
                }
                continue;
            }
            let child = tree.child(
                node,
                site.map_or(Location::default(), |s| s.location),
                callee,
            );
            tree.record(child).head.accumulate(count);
        }
    }
    infer_unseen_calls(&mut tree);
    for record in tree
        .nodes
        .iter_mut()
        .filter_map(|node| node.record.as_mut())
    {
        if options.update_total_samples {
            record.total = record.body_sum();
        }
        record.cover_calls();
    }
    tree
}

/// No branch enters an inlined function, so its caller's count comes from its own first line.
fn infer_unseen_calls(tree: &mut Tree) {
    for id in (1..tree.nodes.len()).rev() {
        let node = &tree.nodes[id];
        let Some(record) = node
            .record
            .as_ref()
            .filter(|r| r.head == 0 && node.parent != ROOT)
        else {
            continue;
        };
        let count = record.entries().max(record.body.is_empty().into());
        let call = node.call;
        let name = node.name;
        let caller = tree.record(node.parent);
        caller.add(call, count);
        caller.add_target(call, name, count);
    }
}
