//! How often each of GCC's statement markers was passed.

use foldhash::{HashMap, HashSet};
use pgokit_binary::{Binary, Flow, FunctionId, Instruction, ScopeId, Site, Statement, Work};

use address_profile::Stretch;

/// One marker with its count.
pub(super) struct Passage {
    pub(super) statement: Statement,
    pub(super) count: u64,
    /// Whether it usually follows a marker of the same place, as the statements of a macro do. It
    /// is then no copy of that one, and their counts do not add up.
    pub(super) continues: bool,
}

/// The machine code of one function, with its counts and its markers.
pub(super) struct MarkedCode<'c> {
    pub(super) instructions: Vec<Instruction>,
    /// For each address, the indexes of the instructions that jump there.
    jumps: HashMap<u64, Vec<usize>>,
    statements: &'c [Statement],
    stretches: &'c [Stretch],
}

fn line_of(statement: &Statement) -> (ScopeId, u32) {
    (statement.site.scope, statement.site.location.line)
}

/// A site, and then the inlined calls that lead to it, innermost first.
fn with_callers<'b>(binary: &'b Binary<'_>, site: Option<Site>) -> impl Iterator<Item = Site> + 'b {
    std::iter::successors(site, |site| binary.scope(site.scope).caller)
}

impl<'c> MarkedCode<'c> {
    pub(super) fn new(
        binary: &mut Binary<'_>,
        function: FunctionId,
        statements: &'c [Statement],
        stretches: &'c [Stretch],
    ) -> Self {
        let ranges = binary.function(function).ranges.clone();
        let instructions: Vec<Instruction> = ranges
            .into_iter()
            .flat_map(|range| binary.instructions(range))
            .collect();
        let mut jumps = HashMap::<u64, Vec<usize>>::default();
        for (index, instruction) in instructions.iter().enumerate() {
            if let Flow::Jump(Some(target)) | Flow::Branch(target) = instruction.flow {
                jumps.entry(target).or_default().push(index);
            }
        }
        Self {
            instructions,
            jumps,
            statements,
            stretches,
        }
    }

    /// The markers whose counts are known.
    pub(super) fn passages(&self, binary: &mut Binary<'_>) -> Vec<Passage> {
        let mut passages = Vec::new();
        for (index, instruction) in self.instructions.iter().enumerate() {
            let here = self.statements_at(instruction.address);
            if here.is_empty() {
                continue;
            }
            let strays = if self.is_join(index) {
                self.strays(binary, index, here)
            } else {
                0
            };
            for (position, &statement) in here.iter().enumerate() {
                let count = if position < strays {
                    self.count_falling_into(index)
                } else {
                    Some(self.count(index))
                };
                passages.extend(count.map(|count| Passage {
                    statement,
                    count,
                    continues: self.continues(index, &here[..position], &statement),
                }));
            }
        }
        passages
    }

    fn statements_at(&self, address: u64) -> &'c [Statement] {
        let rest = &self.statements[self.statements.partition_point(|s| s.address < address)..];
        &rest[..rest.partition_point(|s| s.address == address)]
    }

    pub(super) fn count(&self, index: usize) -> u64 {
        let address = self.instructions[index].address;
        let stretch = self
            .stretches
            .get(self.stretches.partition_point(|s| s.end <= address));
        stretch
            .filter(|s| s.start <= address)
            .map_or(0, |s| s.count)
    }

    fn jumps_to(&self, index: usize) -> &[usize] {
        self.jumps
            .get(&self.instructions[index].address)
            .map_or(&[], Vec::as_slice)
    }

    /// The instruction that falls through to this one, if any does. Alignment after a jump does not.
    fn falls_into(&self, index: usize) -> Option<usize> {
        /// More no-ops than any alignment takes.
        const MAX_PADDING: usize = 64;
        let previous = index.checked_sub(1)?;
        let mut before = (0..index).rev().take(MAX_PADDING);
        let last_work = before.find(|&i| {
            self.instructions[i].work != Work::Padding || !self.jumps_to(i).is_empty()
        })?;
        let is_adjacent = self.instructions[previous].end() == self.instructions[index].address;
        (is_adjacent && self.instructions[last_work].goes_on()).then_some(previous)
    }

    /// How often an instruction was reached without a jump. After a branch that is not known.
    fn count_falling_into(&self, index: usize) -> Option<u64> {
        let previous = self.falls_into(index)?;
        let is_branch = matches!(self.instructions[previous].flow, Flow::Branch(_));
        (!is_branch).then(|| self.count(previous))
    }

    /// Whether several ways lead to an instruction. Those through a jump table show only in the counts.
    fn is_join(&self, index: usize) -> bool {
        let ways = self.jumps_to(index).len() + usize::from(self.falls_into(index).is_some());
        ways > 1
            || self
                .count_falling_into(index)
                .is_some_and(|count| count < self.count(index))
    }

    /// How many of the markers at a join belong to a block before it.
    ///
    /// Markers at the end of a block have the next block's address, and GCC moves those of an empty
    /// block into its successor. A block's own begin with the first whose line has code in it. That
    /// includes the code of an inlined call, unless the block is also reached from within that call.
    fn strays(&self, binary: &mut Binary<'_>, index: usize, here: &[Statement]) -> usize {
        let mut entered = HashSet::default();
        for &jump in self.jumps_to(index) {
            let site = binary.site(self.instructions[jump].address);
            entered.extend(with_callers(binary, site).map(|site| site.scope));
        }
        let mut lines = HashSet::default();
        for (next, instruction) in self.instructions.iter().enumerate().skip(index) {
            if next > index && self.is_join(next) {
                break;
            }
            let site = binary.site(instruction.address);
            for site in with_callers(binary, site) {
                lines.insert((site.scope, site.location.line));
                if entered.contains(&site.scope) {
                    break;
                }
            }
            if !matches!(instruction.flow, Flow::Next | Flow::Call(_)) {
                break;
            }
        }
        let own = here
            .iter()
            .position(|statement| lines.contains(&line_of(statement)));
        own.unwrap_or(here.len())
    }

    /// Whether the last marker of its scope, on the hottest way to `statement`, is of the same place.
    /// `earlier` are those before it at the instruction `index`.
    fn continues(
        &self,
        mut index: usize,
        mut earlier: &'c [Statement],
        statement: &Statement,
    ) -> bool {
        const MAX_STEPS: usize = 200;
        for _ in 0..MAX_STEPS {
            let mut same_scope = earlier
                .iter()
                .filter(|other| other.site.scope == statement.site.scope);
            if let Some(last) = same_scope.next_back() {
                return line_of(last) == line_of(statement) && last.column == statement.column;
            }
            let ways = self
                .falls_into(index)
                .into_iter()
                .chain(self.jumps_to(index).iter().copied());
            let Some(hottest) = ways.max_by_key(|&way| self.count(way)) else {
                return false;
            };
            index = hottest;
            earlier = self.statements_at(self.instructions[index].address);
        }
        false
    }
}
