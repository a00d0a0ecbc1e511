//! The constants of the page-aware search.

/// None of these follows from theory. The weights and sizes were chosen for the lowest geometric
/// means of far calls and simulated iTLB misses over the six programs of
/// `cargo xtask bench layout-peers`; the bounds and step counts trade those means against time. A
/// change of random seed moves the far calls' mean by about 0.005, so a smaller gain means nothing.
pub(super) struct Tuning {
    /// The power to which call counts are raised, for pages of up to 16 KiB. Below 1 it trusts the
    /// profile less, since the next run will differ.
    pub(super) call_damping_small_pages: f64,
    /// The same for larger pages, which take in the heavy calls anyway, and for ties.
    pub(super) damping: f64,
    /// A callee is tied to this many others of its caller, the next more often called.
    pub(super) siblings: usize,
    /// Those ties together, as a share of the tie to the caller.
    pub(super) sibling_tie: f64,
    /// The prices of all nodes, each in a bin of its own, where all calls being far costs 1.
    pub(super) price_weight: f64,
    /// The bytes that an overhang keeps on its first page. A function's start runs most.
    pub(super) head_bytes: u64,
    /// The same for a function larger than a page.
    pub(super) large_head_bytes: u64,
    /// The share of an overhang's ties that the page of its tail is taken to have.
    pub(super) tail_share: f64,
    /// How dense, next to the densest waiting group, an unrelated one must be to end a page in an
    /// overhang.
    pub(super) overhang_density: f64,
    /// The share of all ties that the functions without a planned page may have.
    pub(super) rarely_run_share: f64,
    /// What all of a group's ties add to its density, beside those that leave it.
    pub(super) inner_tie_weight: f64,
    /// The cost of the windows before refining, where all calls being far costs 1.
    pub(super) window_weight: f64,
    /// A node is seldom the only one of its page in more than this share of its windows, so a move
    /// that would need more is rejected unseen.
    pub(super) likely_window_gain: f64,
    /// The most functions that move together with one.
    pub(super) max_move_group: usize,
    /// The most evictions that one move may cause.
    pub(super) max_evictions: usize,
    /// Members compared to find one to evict.
    pub(super) eviction_sample: usize,
    /// Steps of each annealing for each arc of a small program.
    pub(super) steps_per_arc_small: f64,
    /// A large program gets this many steps,
    pub(super) fixed_steps: f64,
    /// and this many more for each arc.
    pub(super) steps_per_arc: f64,
}

pub(super) const TUNING: Tuning = Tuning {
    call_damping_small_pages: 0.85,
    damping: 0.7,
    siblings: 5,
    sibling_tie: 0.7,
    price_weight: 0.15,
    head_bytes: 128,
    large_head_bytes: 768,
    tail_share: 0.3,
    overhang_density: 0.3,
    rarely_run_share: 0.0005,
    inner_tie_weight: 0.05,
    window_weight: 0.5,
    likely_window_gain: 0.3,
    max_move_group: 24,
    max_evictions: 6,
    eviction_sample: 8,
    steps_per_arc_small: 100_000.0,
    fixed_steps: 7e7,
    steps_per_arc: 2500.0,
};
