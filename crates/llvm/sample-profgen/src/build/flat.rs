//! Counts without contexts to a tree of functions and their inlinees. With branch records it
//! agrees with llvm-profgen's `ProfileGenerator::generateProfile`.

use std::collections::BTreeSet;

use foldhash::HashMap;
use pgokit_binary::{Compiler, FunctionId, Location, ScopeId};

use super::{gcc, mend};
use crate::accumulate::Accumulate;
use crate::symbolizer::Symbolizer;
use crate::tree::{NodeId, ROOT, Record, Tree};
use crate::{Options, Source};
use address_profile::{AddressCounts, Stretch};

/// `touched` are the functions that any range or branch of `counts` lies in.
pub(super) fn build(
    symbols: &mut Symbolizer<'_>,
    counts: &AddressCounts,
    touched: &BTreeSet<FunctionId>,
    options: &Options,
    source: Source,
) -> Tree {
    // A compiler takes a missing line as unknown, so the rest of a function that ran gets zeros.
    let binary = &mut symbols.binary;
    let zeroed: BTreeSet<FunctionId> =
        match (options.fill_zero_for_all_functions, binary.uses_probes()) {
            (true, true) => touched.clone(),
            (true, false) => binary.all_functions().into_iter().collect(),
            (false, _) => counts
                .ranges()
                .keys()
                .filter_map(|range| binary.function_at(range.0))
                .collect(),
        };
    let mut counts = counts.clone();
    for range in zeroed.iter().flat_map(|&id| &binary.function(id).ranges) {
        counts.add_range(range.start, range.end - 1, 0);
    }
    let mut flat = Flat {
        symbols,
        tree: Tree::new(),
        nodes: HashMap::default(),
        mends: options.mends(source),
    };
    if flat.symbols.binary.uses_probes() {
        flat.add_probes(&counts);
    } else {
        let stretches = counts.stretches();
        flat.add_lines(&counts, &stretches);
        if flat.mends {
            let mut misplaced = flat.count_statements(&zeroed, &stretches);
            misplaced.extend(flat.lineless_calls());
            mend::promote(&mut flat.tree, misplaced);
            if !options.fill_zero_for_all_functions {
                mend::drop_idle_inlinees(&mut flat.tree);
            }
        }
    }
    let mut tree = flat.tree;
    let order = tree.attached();
    for &id in &order {
        let is_function = tree.nodes[id].parent == ROOT;
        let record = tree.record(id);
        if is_function {
            record.cover_calls();
        }
        if options.update_total_samples {
            record.total = record.body_sum();
        }
    }
    for id in order.into_iter().rev() {
        let parent = tree.nodes[id].parent;
        let total = tree.record(id).total;
        if parent != ROOT {
            tree.record(parent).total.accumulate(total);
        }
    }
    tree
}

/// While this fills the tree, totals leave out inlinees.
pub(super) struct Flat<'s, 'a> {
    pub(super) symbols: &'s mut Symbolizer<'a>,
    pub(super) tree: Tree,
    nodes: HashMap<ScopeId, NodeId>,
    /// Whether to leave out what would mislead a compiler; see [`mend`].
    mends: bool,
}

impl Flat<'_, '_> {
    fn record(&mut self, scope: ScopeId) -> &mut Record {
        let node = self.node(scope);
        self.tree.record(node)
    }

    pub(super) fn node(&mut self, scope: ScopeId) -> NodeId {
        let Self {
            symbols,
            tree,
            nodes,
            ..
        } = self;
        let uses_probes = symbols.binary.uses_probes();
        // The scopes that have no node yet, innermost first, each with its caller's location.
        let mut missing = Vec::new();
        let mut node = ROOT;
        let mut next = Some(scope);
        while let Some(id) = next {
            if let Some(&known) = nodes.get(&id) {
                node = known;
                break;
            }
            // A call whose probe is unknown cuts the inlinee loose from its callers.
            let caller = symbols.binary.scope(id).caller;
            let caller = caller.filter(|site| !uses_probes || site.location.line != 0);
            missing.push((
                id,
                caller.map_or(Location::default(), |site| symbols.base(site).0),
            ));
            next = caller.map(|site| site.scope);
        }
        for (id, call) in missing.into_iter().rev() {
            let scope = symbols.binary.scope(id);
            let name = symbols.names.intern(scope.name);
            // GCC may split a function in two, and then inline the second part into the first.
            let is_second_part = scope.compiler == Compiler::Gcc
                && node != ROOT
                && tree.nodes[node].name == name
                && call.line == 0;
            if !(self.mends && is_second_part) {
                node = tree.child(node, call, name);
            }
            tree.record(node).checksum = scope.checksum.unwrap_or(0);
            nodes.insert(id, node);
        }
        node
    }

    /// The inlinees whose call has no line.
    fn lineless_calls(&self) -> BTreeSet<NodeId> {
        let caller = |scope| self.symbols.binary.scope(scope).caller;
        let lineless = self.nodes.iter().filter(|&(&scope, _)| {
            caller(scope).is_some_and(|call| self.symbols.is_lineless(call))
        });
        lineless.map(|(_, &node)| node).collect()
    }

    fn add_lines(&mut self, counts: &AddressCounts, stretches: &[Stretch]) {
        let mut instructions = Vec::new();
        for stretch in stretches {
            instructions.extend(self.symbols.binary.instructions(stretch.start..stretch.end));
            for instruction in instructions.drain(..) {
                let Some(site) = self.symbols.binary.site(instruction.address) else {
                    continue;
                };
                let (location, factor) = self.symbols.base(site);
                let is_misleading = self.mends && self.symbols.is_lineless(site);
                let record = self.record(site.scope);
                if !is_misleading {
                    record.raise(location, stretch.count.saturating_mul(factor));
                }
                record
                    .total
                    .accumulate(stretch.count.saturating_mul(instruction.size.into()));
            }
        }
        for ((from, to), count) in counts.branches().iter() {
            let Some(callee) = self.symbols.callee(to) else {
                continue;
            };
            if self.mends && gcc::is_second_part(&self.symbols.binary, to) {
                continue;
            }
            if let Some(site) = self.symbols.binary.site(from) {
                let location = self.symbols.base(site).0;
                self.record(site.scope).add_target(location, callee, count);
            }
            let node = self.tree.descend(&[], callee);
            self.tree.record(node).head.accumulate(count);
        }
    }

    fn add_probes(&mut self, counts: &AddressCounts) {
        for stretch in counts.stretches() {
            for probe in self.symbols.probes(stretch.start, stretch.end) {
                let record = self.record(probe.site.scope);
                record.add(probe.site.location, stretch.count);
                if probe.site.location.line == 1 {
                    record.head.accumulate(stretch.count);
                }
            }
        }
        for ((from, to), count) in counts.branches().iter() {
            if let Some(callee) = self.symbols.callee(to)
                && let Some(probe) = self.symbols.call_probe(from)
            {
                let location = Location {
                    discriminator: 0,
                    ..probe.site.location
                };
                self.record(probe.site.scope)
                    .add_target(location, callee, count);
            }
        }
    }
}
