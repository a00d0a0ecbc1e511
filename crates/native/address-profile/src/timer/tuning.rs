//! The constants of the timer model.

/// The constants of the equations in [the module above](super).
///
/// The costs are round figures for current processors, in units of one register instruction. The
/// weights and limits are round figures too. Those for levels and arrivals were varied threefold and
/// more under `PROGRAMS=tuning cargo xtask bench record-counts`, which is the check for any change;
/// none moved a mean score by more than a point.
pub(super) struct Tuning {
    /// Cost of reaching a block by a branch or a return, which is sometimes mispredicted; also of a call.
    pub(super) arrival_cost: f64,
    /// The weight of the samples on a block's first instruction, and of their cost.
    pub(super) arrival_trust: f64,
    /// They count up to this many times what the samples on the rest of the block suggest.
    pub(super) max_arrival_surplus: f64,
    /// Cost of a division, an atomic update or a string operation.
    pub(super) slow_cost: f64,
    /// Cost of an instruction that reads or writes memory.
    pub(super) memory_cost: f64,
    /// Cost of a no-op.
    pub(super) padding_cost: f64,
    /// The most observations that a block is worth for each of its instructions. It is low because one
    /// cache miss can hold most of a block's samples.
    pub(super) trust_per_instruction: f64,
    /// Cost of an edge that has no observations: just enough to keep its flow finite.
    pub(super) edge_cost: f64,
    /// Cost of an edge that the graph does not show, for exceptions, `longjmp` and jump tables that
    /// were not found. Flow takes it only where nothing else explains the samples.
    pub(super) hidden_edge_cost: f64,
    /// The most observations that the agreement of a function and its callers is worth.
    pub(super) call_weight: f64,
    /// The evidence, in samples, at which that agreement has half its weight.
    pub(super) call_half_weight_samples: f64,
    /// The evidence that one estimated call stands for, where the callee has fewer samples than that.
    pub(super) samples_per_call: f64,
    /// The greatest factor by which a callee may lower a calling block in one round.
    pub(super) max_call_correction: f64,
    /// If the calls to a function come to less than this share of its entries, some were missed.
    pub(super) missed_calls: f64,
    /// The variance of the relative error in taking a function's time for its work.
    pub(super) time_bias: f64,
    /// The same for its work in traces, which stand for equal times and may end early.
    pub(super) trace_bias: f64,
    /// The observations that the agreement of calls and entries is worth without traces, for a
    /// function without loops.
    pub(super) untraced_call_weight: f64,
    /// What each independent sighting of a call in traces adds to that.
    pub(super) traced_call_worth: f64,
    /// The variance that remains however many those are.
    pub(super) traced_call_bias: f64,
    /// The squared number of standard deviations at which a mismatch of calls has half its weight.
    pub(super) call_surprise: f64,
    /// The mean length of a plain instruction, for weighing a trace without decoding it.
    pub(super) bytes_per_instruction: f64,
    /// Added to the work of each trace, so that one which ended at once does not weigh much.
    pub(super) short_trace_work: f64,
    /// A trace stands for at most this many times the mean time between traces.
    pub(super) max_trace_gap: f64,
    /// The most independent observations of one edge that a single trace gives.
    pub(super) observations_per_trace: f64,
    /// Weight of the branch probability that was fitted to the samples, in pseudo-counts.
    pub(super) fitted_prior: f64,
    /// The fitted probability is taken as at least the traced one over this, so that a fitted zero
    /// cannot outweigh a trace.
    pub(super) max_prior_discount: f64,
    /// Weight of the whole function's split among call stacks, in pseudo-samples for each block.
    pub(super) context_prior: f64,
    /// Below this many samples for each instruction, a block is taken not to have run.
    pub(super) cold_count: f64,
    /// The least count of a block that is known to have run.
    pub(super) least_count: f64,
    /// How many times all functions are fitted again with their callers' and callees' estimates.
    pub(super) refit_rounds: usize,
    /// How many times the level of each function is corrected.
    pub(super) level_rounds: usize,
}

pub(super) const TUNING: Tuning = Tuning {
    arrival_cost: 2.0,
    arrival_trust: 0.4,
    max_arrival_surplus: 6.0,
    slow_cost: 10.0,
    memory_cost: 1.5,
    padding_cost: 0.5,
    trust_per_instruction: 0.5,
    edge_cost: 0.01,
    hidden_edge_cost: 1000.0,
    call_weight: 3.0,
    call_half_weight_samples: 10.0,
    samples_per_call: 4.0,
    max_call_correction: 10.0,
    missed_calls: 0.1,
    time_bias: 0.5,
    trace_bias: 0.02,
    untraced_call_weight: 2.0,
    traced_call_worth: 0.5,
    traced_call_bias: 0.002,
    call_surprise: 4.0,
    bytes_per_instruction: 3.5,
    short_trace_work: 300.0,
    max_trace_gap: 4.0,
    observations_per_trace: 3.0,
    fitted_prior: 0.5,
    max_prior_discount: 4.0,
    context_prior: 8.0,
    cold_count: 0.01,
    least_count: 0.00005,
    refit_rounds: 2,
    level_rounds: 40,
};
