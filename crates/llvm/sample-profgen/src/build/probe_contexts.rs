//! Counts by stack of calls to a tree of contexts, for a binary with probes. Agrees with
//! llvm-profgen's `CSProfileGenerator::generateProbeBasedProfile`.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use pgokit_binary::{Location, Probe, ScopeId};

use super::tail_calls::TailCalls;
use crate::Options;
use crate::accumulate::Accumulate;
use crate::recursion::shorten;
use crate::symbolizer::{Frame, Symbolizer};
use crate::tree::{NodeId, ROOT, Tree};
use address_profile::AddressCounts;

pub(super) fn build(
    symbols: &mut Symbolizer<'_>,
    contexts: &BTreeMap<Vec<u64>, AddressCounts>,
    options: &Options,
) -> Tree {
    let tail_calls = options.infer_missing_frames.then(|| {
        TailCalls::new(
            &mut symbols.binary,
            contexts.values(),
            options.max_search_depth,
        )
    });
    let nodes = HashMap::default();
    let mut builder = Builder {
        symbols,
        options,
        tail_calls,
        tree: Tree::new(),
        nodes,
    };
    for (calls, counts) in contexts {
        builder.nodes.clear();
        builder.add_blocks(calls, counts);
        builder.add_calls(calls, counts);
    }
    builder.tree
}

struct Builder<'s, 'a> {
    symbols: &'s mut Symbolizer<'a>,
    options: &'s Options,
    tail_calls: Option<TailCalls>,
    tree: Tree,
    /// The node of each scope under the current calls.
    nodes: HashMap<ScopeId, NodeId>,
}

impl Builder<'_, '_> {
    fn add_blocks(&mut self, calls: &[u64], counts: &AddressCounts) {
        let mut covered = BTreeSet::new();
        for stretch in counts
            .stretches()
            .iter()
            .filter(|stretch| stretch.count > 0)
        {
            let probes = self.symbols.probes(stretch.start, stretch.end);
            for probe in probes.into_iter().filter(|probe| !probe.is_call) {
                let node = self.node(calls, probe);
                covered.insert((probe.site.scope, node));
                self.tree
                    .record(node)
                    .add(probe.site.location, stretch.count);
                if probe.site.location.line == 1 {
                    self.add_entry(node, probe.site.scope, stretch.count);
                }
            }
        }
        // A probe at 0 did not run; one that is missing was optimised away.
        for (scope, node) in covered {
            for &location in self.symbols.binary.probe_locations(scope) {
                self.tree.record(node).line(location);
            }
        }
    }

    fn add_entry(&mut self, id: NodeId, scope: ScopeId, count: u64) {
        self.tree.record(id).head.accumulate(count);
        let binary = &self.symbols.binary;
        let node = &self.tree.nodes[id];
        if let Some(site) = binary.scope(scope).caller.filter(|_| node.parent != ROOT) {
            let call = node.call;
            let name = node.name;
            let caller = self.tree.record(node.parent);
            caller.checksum = binary.scope(site.scope).checksum.unwrap_or(0);
            caller.add(call, count);
            caller.add_target(call, name, count);
        }
    }

    fn add_calls(&mut self, calls: &[u64], counts: &AddressCounts) {
        for ((from, to), count) in counts.branches().iter() {
            let Some(probe) = self.symbols.call_probe(from) else {
                continue;
            };
            let node = self.node(calls, probe);
            let record = self.tree.record(node);
            record.add(
                Location {
                    discriminator: 0,
                    ..probe.site.location
                },
                count,
            );
            if let Some(callee) = self.symbols.callee(to) {
                record.add_target(probe.site.location, callee, count);
            }
        }
    }

    fn node(&mut self, calls: &[u64], probe: Probe) -> NodeId {
        let scope = probe.site.scope;
        if let Some(&node) = self.nodes.get(&scope) {
            return node;
        }
        let calls = match &mut self.tail_calls {
            Some(graph) => graph.complete(&mut self.symbols.binary, calls, probe.address),
            None => calls.to_vec(),
        };
        let mut frames = Vec::new();
        for call in calls {
            match self.symbols.call_probe(call) {
                Some(Probe { site, .. }) => {
                    let path = self.symbols.path(site.scope);
                    let location = Location {
                        discriminator: 0,
                        ..site.location
                    };
                    frames.extend(path.callers.iter());
                    frames.push(Frame {
                        name: path.name,
                        location,
                    });
                }
                None => frames.clear(),
            }
        }
        let path = self.symbols.path(scope);
        frames.extend(path.callers.iter());
        // A compiler cannot follow a context through a call whose probe is unknown.
        frames.drain(
            ..frames
                .iter()
                .rposition(|f| f.location.line == 0)
                .map_or(0, |i| i + 1),
        );
        shorten(
            &mut frames,
            self.options.compress_recursion,
            self.options.max_context_depth,
        );
        let node = self.tree.descend(&frames, path.name);
        let record = self.tree.record(node);
        record.was_inlined |= !path.callers.is_empty();
        record.checksum = self.symbols.binary.scope(scope).checksum.unwrap_or(0);
        self.nodes.insert(scope, node);
        node
    }
}
