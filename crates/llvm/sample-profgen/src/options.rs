//! How a profile is made. The defaults are llvm-profgen's.

use std::num::NonZeroUsize;

use sample_profile::Summary;
pub use sample_profile::Threshold;

/// How a profile is made. Start from the default and change fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Uses the samples of this process only.
    pub pid: Option<u32>,
    /// Makes a flat profile even if samples have call stacks.
    pub ignore_stacks: bool,
    /// How to read the discriminators of code that GCC compiled.
    pub discriminators: Discriminators,
    /// What the addresses of an unsymbolized profile count from.
    pub address_base: AddressBase,
    /// Lists functions that never ran too, with zeros.
    pub fill_zero_for_all_functions: bool,
    /// Makes each total the sum of the counts below it.
    pub update_total_samples: bool,
    /// Adds the names of all the binary's functions as a symbol list.
    pub symbol_list: bool,
    /// The longest cycle of recursive frames to collapse; any length if `None`.
    pub compress_recursion: Option<usize>,
    /// Keeps at most this many callers in a context.
    pub max_context_depth: Option<usize>,
    /// With probes, keeps at most this many calls, before inlined ones are added.
    pub max_unsymbolized_context_depth: Option<usize>,
    /// With probes, restores the frames of tail calls.
    pub infer_missing_frames: bool,
    /// The longest chain of tail calls to restore.
    pub max_search_depth: Option<usize>,
    /// The pre-inliner to run on a context-sensitive profile.
    pub preinliner: Option<PreInliner>,
    /// Cuts cold contexts short. If `None`, that is done only without a pre-inliner.
    pub merge_cold_contexts: Option<bool>,
    /// How many frames a cold context keeps.
    pub cold_context_depth: NonZeroUsize,
    /// Drops cold functions and contexts.
    pub trim_cold: bool,
    /// Turns contexts into inlinees of their callers.
    pub nest: bool,
    /// Contexts below this are cold.
    pub hot: Threshold,
    /// Functions and calls below this are cold.
    pub cold: Threshold,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            pid: None,
            ignore_stacks: false,
            discriminators: Discriminators::Compatible,
            address_base: AddressBase::FirstExecutableSegment,
            fill_zero_for_all_functions: false,
            update_total_samples: false,
            symbol_list: false,
            compress_recursion: None,
            max_context_depth: None,
            max_unsymbolized_context_depth: None,
            infer_missing_frames: true,
            max_search_depth: None,
            preinliner: Some(PreInliner::default()),
            merge_cold_contexts: None,
            cold_context_depth: NonZeroUsize::MIN,
            trim_cold: false,
            nest: true,
            hot: Threshold::Share(Summary::HOT_SHARE),
            cold: Threshold::Share(Summary::COLD_SHARE),
        }
    }
}

/// GCC's discriminators are plain numbers, where LLVM packs several fields into each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Discriminators {
    /// Reads each as its compiler wrote it.
    ByCompiler,
    /// Unpacks GCC's too wherever llvm-profgen takes the same input, and so gives its result.
    /// Timer samples, which it refuses, are read [`ByCompiler`](Self::ByCompiler).
    Compatible,
}

/// What the addresses of an unsymbolized profile count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AddressBase {
    /// The page of the first executable segment.
    FirstExecutableSegment,
    /// The page of the first segment.
    FirstSegment,
    /// Nothing: they are link-time addresses.
    Zero,
}

/// The pre-inliner's budgets. Sizes are bytes of machine code.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PreInliner {
    /// Inlines exactly what the profiled binary had inlined.
    pub replay: bool,
    /// If false, sizes are numbers of lines.
    pub use_code_size: bool,
    /// How many times its own size a function may grow to.
    pub growth_limit: u64,
    /// The size that any function may grow to.
    pub min_size_limit: u64,
    /// The size that no function may grow past.
    pub max_size_limit: u64,
    /// A hundredth of the largest callee that the hottest calls inline.
    pub hot_threshold: u64,
    /// The size below which even a cold call is inlined.
    pub cold_threshold: u64,
    /// How much larger a callee may be if the profiled binary had it inlined.
    pub inlined_before_factor: u64,
}

impl Default for PreInliner {
    fn default() -> Self {
        Self {
            replay: false,
            use_code_size: true,
            growth_limit: 12,
            min_size_limit: 100,
            max_size_limit: 50_000,
            hot_threshold: 1500,
            cold_threshold: 0,
            inlined_before_factor: 100,
        }
    }
}
