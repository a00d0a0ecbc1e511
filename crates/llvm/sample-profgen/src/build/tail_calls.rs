//! Putting back the frames that tail calls took off the stack, as llvm-profgen's
//! `MissingFrameInferrer` does.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;
use pgokit_binary::{Binary, Flow, FunctionId};

use address_profile::AddressCounts;

/// A branch into a function.
type Step = (u64, FunctionId);

/// The calls and tail calls that were sampled.
pub(super) struct TailCalls {
    callees: HashMap<u64, BTreeSet<FunctionId>>,
    jumps: HashMap<FunctionId, BTreeSet<Step>>,
    max_jumps: usize,
    chains: HashMap<Step, Vec<u64>>,
    /// The function of each address that was asked about.
    functions: HashMap<u64, Option<FunctionId>>,
}

impl TailCalls {
    pub(super) fn new<'t>(
        binary: &mut Binary<'_>,
        all_counts: impl Iterator<Item = &'t AddressCounts>,
        max_jumps: Option<usize>,
    ) -> Self {
        let (callees, jumps, chains) = Default::default();
        let mut graph = Self {
            callees,
            jumps,
            max_jumps: max_jumps.unwrap_or(usize::MAX),
            chains,
            functions: HashMap::default(),
        };
        let branches: foldhash::HashSet<_> = all_counts
            .flat_map(|counts| counts.branches().keys())
            .collect();
        for (from, to) in branches {
            let Some((caller, callee)) = binary.function_at(from).zip(binary.function_at(to))
            else {
                continue;
            };
            match binary.instruction(from).map(|instruction| instruction.flow) {
                Some(Flow::Call(_)) => _ = graph.callees.entry(from).or_default().insert(callee),
                Some(Flow::Jump(_)) if caller != callee => {
                    graph
                        .jumps
                        .entry(caller)
                        .or_default()
                        .insert((from, callee));
                }
                _ => {}
            }
        }
        graph
    }

    /// `calls`, which lead to the instruction `leaf`, with the tail calls that must lie between.
    pub(super) fn complete(
        &mut self,
        binary: &mut Binary<'_>,
        calls: &[u64],
        leaf: u64,
    ) -> Vec<u64> {
        let mut completed = Vec::with_capacity(calls.len());
        for (&call, &next) in calls.iter().zip(calls.iter().skip(1).chain([&leaf])) {
            completed.push(call);
            let goal = self
                .functions
                .entry(next)
                .or_insert_with(|| binary.function_at(next));
            let Some(goal) = *goal else {
                continue;
            };
            if !self.chains.contains_key(&(call, goal)) {
                self.chains.insert(
                    (call, goal),
                    self.only_chain(call, goal).unwrap_or_default(),
                );
            }
            completed.extend(&self.chains[&(call, goal)]);
        }
        completed
    }

    /// A chain is the only one if leaving out any one of its steps leaves no other.
    fn only_chain(&self, call: u64, goal: FunctionId) -> Option<Vec<u64>> {
        let chain = self.shortest_chain(call, goal, None)?;
        let is_direct = chain.len() == 1;
        let has_rival = |&step| self.shortest_chain(call, goal, Some(step)).is_some();
        (!is_direct && !chain.iter().any(has_rival))
            .then(|| chain[1..].iter().map(|step| step.0).collect())
    }

    /// The call and then the jumps that reach `goal` soonest.
    fn shortest_chain(
        &self,
        call: u64,
        goal: FunctionId,
        avoid: Option<Step>,
    ) -> Option<Vec<Step>> {
        let first_steps = self
            .callees
            .get(&call)?
            .iter()
            .map(|&callee| ((call, callee), None, 0));
        let mut queue: VecDeque<(Step, Option<FunctionId>, usize)> = first_steps.collect();
        let mut reached_by = HashMap::<FunctionId, (Step, Option<FunctionId>)>::default();
        while let Some((step @ (_, function), from, jumps)) = queue.pop_front() {
            if Some(step) == avoid || jumps > self.max_jumps || reached_by.contains_key(&function) {
                continue;
            }
            reached_by.insert(function, (step, from));
            if function == goal {
                let back = std::iter::successors(Some(goal), |function| reached_by[function].1);
                let mut chain: Vec<Step> = back.map(|function| reached_by[&function].0).collect();
                chain.reverse();
                return Some(chain);
            }
            let onward = self.jumps.get(&function).into_iter().flatten();
            queue.extend(onward.map(|&next| (next, Some(function), jumps + 1)));
        }
        None
    }
}
