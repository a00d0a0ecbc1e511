//! Execution counts from timer samples, which measure time.
//!
//! Names in `code` type are fields of [`Tuning`](tuning::Tuning).
//!
//! 1. **Blocks.** A basic block b that runs f(b) times is expected to draw c(b)·f(b) samples, where
//!    c(b) is the sum of its instructions' costs. It drew n(b).
//! 2. **Flow** ([`function`], [`solver`]). Each function gets the flow f that maximises the weighted
//!    Poisson log-likelihood
//!
//!    ```text
//!    Σ w(b) · (n(b)·ln f(b) − c(b)·f(b)),    w(b) = t(b) / (t(b) + (n(b) + c(b)·f(b)) / 2)
//!    ```
//!
//!    subject to as much entering each block as leaves it. The costs are guesses that more samples do
//!    not improve, so w caps a block's weight at t(b) = `trust_per_instruction` × its length.
//! 3. **Calls** ([`program`]). A function's entries must equal its callers' calls. Each side's
//!    estimate goes to the other as pseudo-observations, and all functions are fitted again.
//! 4. **Traces.** Where traces saw a branch go one way k times out of K, its probability is the
//!    pooled rate of that evidence and of the fitted probability p:
//!
//!    ```text
//!    (m + a) / (m / (k / K) + a / p),    m = min(k, `observations_per_trace` × traces that saw it)
//!    ```
//!
//!    with a = `fitted_prior`. The counts are the visits of a Markov chain with these probabilities,
//!    scaled so that the function's total cost stays.
//! 5. **Contexts** ([`contexts`]). A block's count is shared among call stacks s in proportion to
//!    n(b, s) + `context_prior` × the stack's share of the whole function.

mod contexts;
mod function;
mod graph;
mod network;
mod program;
mod solver;
mod ticks;
mod traces;
mod tuning;

use std::collections::BTreeMap;

use pgokit_binary::Binary;

use crate::counts::{Accumulate, AddressCounts, Pairs};
use crate::stacks::{ByStack, Stack, Stacks};
use program::Program;
pub(crate) use ticks::Ticks;

/// The counts of each call stack, and the edges between blocks.
pub(crate) fn estimate(
    binary: &mut Binary<'_>,
    ticks: &Ticks,
    stacks: &Stacks,
) -> (ByStack, Pairs) {
    let mut samples = BTreeMap::<u64, u64>::new();
    for (&(_, address), &count) in &ticks.counts {
        samples.entry(address).or_default().accumulate(count);
    }
    let mut program = Program::estimate(binary, samples, &ticks.traces);
    let edges = program.edges();
    if ticks.has_stacks {
        return (contexts::spread(&mut program, binary, ticks, stacks), edges);
    }
    let mut counts = AddressCounts::default();
    for (block, count) in program.functions.values().flat_map(|model| model.counts()) {
        program.add_block(&mut counts, block, count);
    }
    (ByStack::from([(Stack::EMPTY, counts)]), edges)
}
