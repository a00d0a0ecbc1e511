//! Mending the counts of code that GCC compiled.

use std::collections::{BTreeMap, BTreeSet};

use address_profile::Stretch;
use pgokit_binary::{Binary, Flow, FunctionId, Instruction, Location, Version, Work};
use pgokit_symbol::is_split_off_part;

use super::flat::Flat;
use super::mend;
use super::statements::MarkedCode;
use crate::accumulate::Accumulate;
use crate::tree::{NodeId, ROOT, Record};

/// From GCC 16 on, the higher bits of a discriminator number the copies of a loop.
const BASE_DISCRIMINATOR: u32 = 0xff;

/// Older versions cannot tell the blocks of one line apart.
const FIRST_WITH_DISCRIMINATORS: Version = Version::new(13, 0);

/// This version makes inlinees into functions again by itself, but then has to guess their entries.
const FIRST_THAT_PROMOTES: Version = Version::new(16, 0);

/// The counts of the instructions of each line, in code from those.
type Spreads = BTreeMap<(NodeId, u32), Vec<u64>>;

/// The markers of one statement.
#[derive(Default)]
struct Copies {
    sum: u64,
    largest: u64,
}

/// The statements, by location and column.
type AllCopies = BTreeMap<(NodeId, Location, u32), Copies>;

/// Whether the second part of a function that GCC split in two begins at `address`. A call to it
/// is no entry of the function.
pub(super) fn is_second_part(binary: &Binary<'_>, address: u64) -> bool {
    let symbol = binary.symbol_at(address);
    symbol.is_some_and(|symbol| symbol.address == address && is_split_off_part(symbol.name))
}

impl Flat<'_, '_> {
    /// Gives lines the counts of their statements, which optimisation disturbs less than those of
    /// their instructions. Returns the inlinees that should join their functions' own records.
    ///
    /// Among those is each first part of a split function: the next build does not split it, and would
    /// inline it whole and take all the rest for cold.
    pub(super) fn count_statements(
        &mut self,
        functions: &BTreeSet<FunctionId>,
        stretches: &[Stretch],
    ) -> BTreeSet<NodeId> {
        let mut first_parts = BTreeSet::new();
        let mut inlinees = BTreeSet::new();
        let mut spreads = Spreads::new();
        let mut copies = AllCopies::new();
        for (function, statements) in self.symbols.binary.statements(functions.iter().copied()) {
            let code = MarkedCode::new(&mut self.symbols.binary, function, &statements, stretches);
            let calls = code.instructions.iter();
            first_parts.extend(calls.filter_map(|call| self.first_part(call)));
            let first = code.instructions.first();
            let version =
                first.and_then(|first| self.symbols.binary.producer(first.address)?.version);
            if version < Some(FIRST_WITH_DISCRIMINATORS) {
                self.note_spreads(&code, &mut spreads);
            }
            let marked_inlinees = self.note_passages(&code, &mut copies);
            if version >= Some(FIRST_THAT_PROMOTES) {
                inlinees.extend(marked_inlinees);
            }
        }
        self.apply_statements(copies, &first_parts);
        self.drop_mixed_lines(spreads);
        first_parts
            .into_iter()
            .chain(self.with_unclear_entries(&inlinees))
            .collect()
    }

    /// Adds the markers of one function to `copies`, and returns the inlinees that they lie in.
    fn note_passages(&mut self, code: &MarkedCode<'_>, copies: &mut AllCopies) -> Vec<NodeId> {
        let mut inlinees = Vec::new();
        for passage in code.passages(&mut self.symbols.binary) {
            let site = passage.statement.site;
            let mut location = self.symbols.base(site).0;
            location.discriminator &= BASE_DISCRIMINATOR;
            let node = self.node(site.scope);
            if self.tree.nodes[node].parent != ROOT {
                inlinees.push(node);
            }
            let key = (node, location, passage.statement.column);
            let copies = copies.entry(key).or_default();
            copies.largest = copies.largest.max(passage.count);
            if !passage.continues {
                copies.sum.accumulate(passage.count);
            }
        }
        inlinees
    }

    /// Gives each location the count of its hottest statement.
    fn apply_statements(&mut self, copies: AllCopies, first_parts: &BTreeSet<NodeId>) {
        let mut by_node = BTreeMap::<NodeId, BTreeMap<Location, u64>>::new();
        for ((node, location, _), copies) in copies {
            let count = by_node
                .entry(node)
                .or_default()
                .entry(location)
                .or_default();
            *count = (*count).max(copies.sum).max(copies.largest);
        }
        for (node, counts) in by_node {
            let record = self.tree.record(node);
            set_counts(record, &counts);
            // Its entries are read from its first line, and the marker of that is often lost.
            if first_parts.contains(&node)
                && let Some((_, &count)) = counts.iter().find(|(location, _)| location.line > 0)
            {
                record.raise(Location::default(), count);
            }
        }
    }

    /// All the copies, among `inlinees`, of each function whose entries GCC would guess badly.
    ///
    /// Where a long one begins with its loop, no line has its entries, and the guess would undo the
    /// loop's count. One that was inlined into itself would seem to recurse many times for each entry,
    /// and be inlined into itself until it is dozens of times as large.
    fn with_unclear_entries(&mut self, inlinees: &BTreeSet<NodeId>) -> Vec<NodeId> {
        /// GCC may inline a shorter one before it reads the counts, and then needs them in place.
        const MIN_LINES: usize = 10;
        let mut names = BTreeSet::new();
        for &id in inlinees {
            let entries = mend::entries(&self.tree, id);
            let body = &self.tree.record(id).body;
            let lines: BTreeSet<u32> = body.keys().map(|location| location.line).collect();
            let loops = entries > 0 && body.values().any(|line| line.count / 2 > entries);
            if (loops && lines.len() >= MIN_LINES) || self.is_recursive(id) {
                names.insert(self.tree.nodes[id].name);
            }
        }
        let all = inlinees.iter().copied();
        all.filter(|&id| names.contains(&self.tree.nodes[id].name))
            .collect()
    }

    /// Whether an inlinee lies within another copy of its function.
    fn is_recursive(&self, inlinee: NodeId) -> bool {
        let nodes = &self.tree.nodes;
        let parent = |id: &NodeId| Some(nodes[*id].parent).filter(|&parent| parent != ROOT);
        std::iter::successors(parent(&inlinee), parent)
            .any(|id| nodes[id].name == nodes[inlinee].name)
    }

    fn note_spreads(&mut self, code: &MarkedCode<'_>, spreads: &mut Spreads) {
        for (index, instruction) in code.instructions.iter().enumerate() {
            if instruction.work != Work::Padding
                && let Some(site) = self.symbols.binary.site(instruction.address)
            {
                let key = (self.node(site.scope), site.location.line);
                spreads.entry(key).or_default().push(code.count(index));
            }
        }
    }

    /// Leaves out the lines that hold both hot code and much cold code, as macros that check for errors
    /// do. GCC would give all their blocks one count, and so conclude that the check always fails.
    fn drop_mixed_lines(&mut self, spreads: Spreads) {
        /// Code is cold if the hottest of its line runs this many times as often.
        const COLD_RATIO: u64 = 10;
        const MIN_COLD_INSTRUCTIONS: usize = 4;
        for ((node, line), counts) in spreads {
            let hottest = counts.iter().copied().max().unwrap_or(0);
            let cold = counts
                .iter()
                .filter(|&&count| count < hottest / COLD_RATIO)
                .count();
            let is_mixed = cold >= MIN_COLD_INSTRUCTIONS && 3 * cold >= counts.len();
            let body = &mut self.tree.record(node).body;
            let whole_line = Location {
                line,
                discriminator: 0,
            }..=Location {
                line,
                discriminator: u32::MAX,
            };
            // The first line gives the entries, and calls are needed for the call graph.
            if is_mixed
                && line > 0
                && body
                    .range(whole_line.clone())
                    .all(|(_, line)| line.targets.is_empty())
            {
                body.extract_if(whole_line, |_, _| true).for_each(drop);
            }
        }
    }

    /// The inlinee that holds `call`, if that leads to its own second part.
    fn first_part(&mut self, call: &Instruction) -> Option<NodeId> {
        let (Flow::Call(Some(to)) | Flow::Jump(Some(to)) | Flow::Branch(to)) = call.flow else {
            return None;
        };
        if !is_second_part(&self.symbols.binary, to) {
            return None;
        }
        let callee = self.symbols.callee(to)?;
        let scope = self.symbols.binary.site(call.address)?.scope;
        let id = self.node(scope);
        let node = &self.tree.nodes[id];
        (node.parent != ROOT && node.name == callee).then_some(id)
    }
}

/// Replaces the counts of instructions with those of `statements`. The other parts of a statement's
/// line, such as the second operand of `&&`, keep theirs up to the statement's.
fn set_counts(record: &mut Record, statements: &BTreeMap<Location, u64>) {
    let mut by_line = BTreeMap::<u32, u64>::new();
    for (location, &count) in statements {
        let most = by_line.entry(location.line).or_default();
        *most = count.max(*most);
    }
    for (location, line) in &mut record.body {
        let base = Location {
            discriminator: location.discriminator & BASE_DISCRIMINATOR,
            ..*location
        };
        if let Some(&limit) = statements.get(&base).or(by_line.get(&location.line)) {
            line.count = line.count.min(limit);
        }
    }
    for (&location, &count) in statements {
        record.raise(location, count);
        // An inlinee may have markers and no instructions.
        record.total = record.total.max(count);
    }
}
