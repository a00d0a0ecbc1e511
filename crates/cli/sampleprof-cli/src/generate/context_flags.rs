//! llvm-profgen's flags for calling contexts and the pre-inliner.

use std::num::NonZeroUsize;

use clap::builder::BoolishValueParser;
use sample_profgen::{Options, PreInliner};

pub(super) const CONTEXTS: &str = "Context-sensitive profiles";
const INLINER: &str = "Pre-inliner";

#[derive(clap::Args)]
pub(crate) struct ContextFlags {
    /// Collapse recursive cycles of up to N frames; -1 is any
    #[arg(long, value_name = "N", default_value_t = -1, help_heading = CONTEXTS)]
    compress_recursion: i64,
    /// Keep the last N callers of each context; -1 is all
    #[arg(long, value_name = "N", default_value_t = -1, help_heading = CONTEXTS)]
    csprof_max_context_depth: i64,
    /// With probes, keep the last N calls before inlined ones are added; -1 is all
    #[arg(long, value_name = "N", default_value_t = -1, help_heading = CONTEXTS)]
    csprof_max_unsymbolized_context_depth: i64,
    /// With probes, restore the frames of tail calls; on unless =0
    #[arg(long, default_value = "true", help_heading = CONTEXTS)]
    infer_missing_frames: bool,
    /// Restore at most N tail calls in a row
    #[arg(long, value_name = "N", help_heading = CONTEXTS)]
    max_search_depth: Option<usize>,
    /// Cut cold contexts short [default: only without the pre-inliner]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, help_heading = CONTEXTS)]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    csprof_merge_cold_context: Option<bool>,
    /// Keep the last K frames of a cold context
    #[arg(long, value_name = "K", default_value = "1", help_heading = CONTEXTS)]
    #[arg(aliases = ["csprof-keep-last-k-frames", "csprof-frame-depth-for-cold-context"])]
    csprof_max_cold_context_depth: NonZeroUsize,
    /// Write contexts as inlinees of their callers; on unless =0
    #[arg(long, default_value = "true", help_heading = CONTEXTS)]
    gen_cs_nested_profile: bool,

    /// Decide which contexts to inline, and merge the rest; on unless =0, but for timer samples only if given
    #[arg(long, default_value = "true", help_heading = INLINER)]
    csspgo_preinliner: bool,
    /// Inline just what the profiled binary had inlined
    #[arg(long, help_heading = INLINER)]
    csspgo_replay_preinline: bool,
    /// Measure functions in bytes rather than lines; on unless =0
    #[arg(long, default_value = "true", help_heading = INLINER)]
    use_context_cost_for_preinliner: bool,
    /// Let a function grow to N times its size
    #[arg(long, value_name = "N", default_value_t = PreInliner::GROWTH_LIMIT, help_heading = INLINER)]
    sample_profile_inline_growth_limit: u64,
    /// Let any function grow to this size
    #[arg(long, value_name = "BYTES", default_value_t = PreInliner::MIN_SIZE_LIMIT, help_heading = INLINER)]
    sample_profile_inline_limit_min: u64,
    /// Let no function grow past this size
    #[arg(long, value_name = "BYTES", default_value_t = PreInliner::MAX_SIZE_LIMIT, help_heading = INLINER)]
    sample_profile_inline_limit_max: u64,
    /// Inline up to 100 N bytes at the hottest calls
    #[arg(long, value_name = "N", default_value_t = PreInliner::HOT_THRESHOLD, help_heading = INLINER)]
    sample_profile_hot_inline_threshold: u64,
    /// Inline less than this even at cold calls
    #[arg(long, value_name = "BYTES", default_value_t = PreInliner::COLD_THRESHOLD, help_heading = INLINER)]
    sample_profile_cold_inline_threshold: u64,
    /// Allow N times the size where the profiled binary had inlined
    #[arg(long, value_name = "N", default_value_t = PreInliner::INLINED_BEFORE_FACTOR, help_heading = INLINER)]
    csspgo_preinliner_multiplier_for_previous_inlining: u64,
}

impl ContextFlags {
    /// Giving any of these flags asks for contexts, which timer samples otherwise lack.
    pub(super) fn options(&self) -> Options {
        let limit = |value: i64| usize::try_from(value).ok();
        let inliner = PreInliner::default()
            .replay(self.csspgo_replay_preinline)
            .use_code_size(self.use_context_cost_for_preinliner)
            .growth_limit(self.sample_profile_inline_growth_limit)
            .min_size_limit(self.sample_profile_inline_limit_min)
            .max_size_limit(self.sample_profile_inline_limit_max)
            .hot_threshold(self.sample_profile_hot_inline_threshold)
            .cold_threshold(self.sample_profile_cold_inline_threshold)
            .inlined_before_factor(self.csspgo_preinliner_multiplier_for_previous_inlining);
        Options::new()
            .timer_contexts(true)
            .compress_recursion(limit(self.compress_recursion))
            .max_context_depth(limit(self.csprof_max_context_depth))
            .max_unsymbolized_context_depth(limit(self.csprof_max_unsymbolized_context_depth))
            .infer_missing_frames(self.infer_missing_frames)
            .max_search_depth(self.max_search_depth)
            .preinliner(self.csspgo_preinliner.then_some(inliner))
            .merge_cold_contexts(self.csprof_merge_cold_context)
            .cold_context_depth(self.csprof_max_cold_context_depth)
            .nest(self.gen_cs_nested_profile)
    }
}
