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
//! 3. **Calls** ([`hints`]). A function's entries must equal its callers' calls. Each side's
//!    estimate goes to the other as pseudo-observations, and all functions are fitted again.
//! 4. **Traces** ([`traces`]). Where traces saw a branch go one way k times out of K, its probability
//!    is the pooled rate of that evidence and of the fitted probability p:
//!
//!    ```text
//!    (m + a) / (m / (k / K) + a / p),    m = min(k, `observations_per_trace` × traces that saw it)
//!    ```
//!
//!    with a = `fitted_prior`. The counts are the visits of a Markov chain with these probabilities.
//! 5. **Levels** ([`levels`]). All the counts of a function get one factor. The factors minimise
//!
//!    ```text
//!    Σ NB(samples | work) + NB(traced work | work) + Cauchy(ln calls − ln entries)
//!    ```
//!
//!    over all functions, in negative log-likelihoods. Each term weighs as much as the independent
//!    observations behind it. That of the samples levels off at 1 / `time_bias`, since time is not
//!    work; so as a recording grows, traces take over wherever they reach.
//! 6. **What must have run** ([`callers`], [`reach`]) gets `least_count`.
//! 7. **Contexts** ([`contexts`]), on request. A block's count is shared among call stacks s in proportion to
//!    n(b, s) + `context_prior` × the stack's share of the whole function.
//! 8. **Whole numbers** ([`tally`]), in units of time.

mod callers;
mod contexts;
mod function;
mod graph;
mod hints;
mod levels;
mod network;
mod program;
mod reach;
mod solver;
mod tally;
mod ticks;
mod traces;
mod tuning;

use std::collections::BTreeMap;
use std::time::Duration;

use pgokit_binary::Binary;

use crate::counts::{Accumulate, Pairs};
use crate::stacks::{ByStack, Stack, Stacks};
use contexts::Contexts;
use program::Program;
use tally::Tally;
pub(crate) use ticks::Ticks;

/// The counts, with `by_context` those of each call stack, and the edges between blocks. `interval`
/// is the running time that a sample stands for.
pub(crate) fn estimate(
    binary: &mut Binary<'_>,
    ticks: &Ticks,
    stacks: &Stacks,
    interval: Option<Duration>,
    by_context: bool,
) -> (ByStack, Pairs) {
    let mut samples = BTreeMap::<u64, u64>::new();
    for (&(_, address), &count) in &ticks.counts {
        samples.entry(address).or_default().accumulate(count);
    }
    let mut program = Program::estimate(binary, samples, &ticks.traces);
    let contexts = ticks
        .has_stacks
        .then(|| Contexts::new(&mut program, binary, ticks, stacks));
    program.connect(binary);
    let tally = Tally::new(&program, binary, interval);
    let by_stack = match contexts.filter(|_| by_context) {
        Some(contexts) => contexts.spread(&program, binary, &tally),
        None => ByStack::from([(Stack::EMPTY, tally.flat(binary))]),
    };
    (by_stack, tally.edges())
}
