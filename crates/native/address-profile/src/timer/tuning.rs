//! The constants of the timer model.

/// The constants of the equations in [the module above](super).
///
/// The costs are round figures for current processors, in units of one register instruction. The
/// weights and limits are round figures too, chosen for the reasons given and not fitted to data.
/// `cargo xtask bench profgen-quality` is the check for any change to them.
pub(super) struct Tuning {
    /// Cost of reaching a block by a branch or a return, which is sometimes mispredicted; also of a call.
    pub(super) arrival_cost: f64,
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
    /// The greatest factor by which a callee may correct a calling block in one round.
    pub(super) max_call_correction: f64,
    /// With this many samples of its own, a function is rescaled three quarters of the way to what its
    /// callers say; with none all the way, and with many halfway.
    pub(super) rescale_half_weight_samples: f64,
    /// The greatest factor by which callers may rescale a function with many samples. One that loops
    /// for long is entered too seldom for its calls to be known.
    pub(super) rescale_limit: f64,
    /// That limit grows by this over the function's samples.
    pub(super) rescale_limit_samples: f64,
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
    /// The same for a block that a trace saw. Traces see much that is too rare to draw a sample.
    pub(super) cold_traced_count: f64,
    /// How many times all functions are fitted again with their callers' and callees' estimates.
    pub(super) refit_rounds: usize,
    /// How many levels of calls a rescaling reaches.
    pub(super) rescale_rounds: usize,
}

pub(super) const TUNING: Tuning = Tuning {
    arrival_cost: 2.0,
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
    rescale_half_weight_samples: 2.0,
    rescale_limit: 2.0,
    rescale_limit_samples: 200.0,
    observations_per_trace: 3.0,
    fitted_prior: 0.5,
    max_prior_discount: 4.0,
    context_prior: 8.0,
    cold_count: 0.01,
    cold_traced_count: 0.0001,
    refit_rounds: 2,
    rescale_rounds: 4,
};
