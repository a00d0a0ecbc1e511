//! How a profile is made. The defaults are llvm-profgen's, but for GCC's discriminators.

use std::num::NonZeroUsize;

use address_profile::Source;
use pgokit_binary::Binary;
use sample_profile::Summary;
pub use sample_profile::Threshold;

/// Defines a chainable setter for each field.
macro_rules! setters {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)*) => {
        $(
            $(#[$doc])*
            #[must_use]
            pub fn $field(mut self, value: $type) -> Self {
                self.$field = value;
                self
            }
        )*
    };
}

/// How a profile is made.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) pid: Option<u32>,
    pub(crate) ignore_probes: bool,
    pub(crate) ignore_stacks: bool,
    pub(crate) timer_contexts: bool,
    pub(crate) discriminators: Discriminators,
    pub(crate) address_base: AddressBase,
    pub(crate) fill_zero_for_all_functions: bool,
    pub(crate) update_total_samples: bool,
    pub(crate) symbol_list: Option<bool>,
    pub(crate) mend: bool,
    pub(crate) compress_recursion: Option<usize>,
    pub(crate) max_context_depth: Option<usize>,
    pub(crate) max_unsymbolized_context_depth: Option<usize>,
    pub(crate) infer_missing_frames: bool,
    pub(crate) max_search_depth: Option<usize>,
    pub(crate) preinliner: Option<PreInliner>,
    pub(crate) merge_cold_contexts: Option<bool>,
    pub(crate) cold_context_depth: NonZeroUsize,
    pub(crate) trim_cold: bool,
    pub(crate) nest: bool,
    pub(crate) hot: Threshold,
    pub(crate) cold: Threshold,
}

impl Options {
    setters! {
        /// Uses the samples of this process only.
        pid: Option<u32>,
        /// Uses lines even if the binary has pseudo-probes.
        ignore_probes: bool,
        /// Makes a flat profile even if samples have call stacks.
        ignore_stacks: bool,
        /// Keeps timer samples apart by calling context, as branch records are. Without that the
        /// settings for contexts and the pre-inliner do not apply to them.
        ///
        /// It is off because estimates that are thinned out among contexts are less sure, and the
        /// pre-inliner inlines across source files, so that a build without LTO loses those callees'
        /// counts. The call stacks still show callers and the targets of indirect calls.
        timer_contexts: bool,
        /// How to read the discriminators of code that GCC compiled.
        discriminators: Discriminators,
        /// What the addresses of an unsymbolized profile count from.
        address_base: AddressBase,
        /// Lists functions that never ran too, with zeros.
        fill_zero_for_all_functions: bool,
        /// Makes each total the sum of the counts below it.
        update_total_samples: bool,
        /// Makes up for what optimisation hides from the next build, and so departs from
        /// llvm-profgen's result. That is always done for timer samples.
        mend: bool,
        /// The longest cycle of recursive frames to collapse; any length if `None`.
        compress_recursion: Option<usize>,
        /// Keeps at most this many callers in a context.
        max_context_depth: Option<usize>,
        /// With probes, keeps at most this many calls, before inlined ones are added.
        max_unsymbolized_context_depth: Option<usize>,
        /// With probes, restores the frames of tail calls.
        infer_missing_frames: bool,
        /// The longest chain of tail calls to restore.
        max_search_depth: Option<usize>,
        /// The pre-inliner to run on a context-sensitive profile.
        preinliner: Option<PreInliner>,
        /// Cuts cold contexts short. If `None`, that is done only without a pre-inliner.
        merge_cold_contexts: Option<bool>,
        /// How many frames a cold context keeps.
        cold_context_depth: NonZeroUsize,
        /// Drops cold functions and contexts.
        trim_cold: bool,
        /// Turns contexts into inlinees of their callers.
        nest: bool,
        /// Contexts below this are cold.
        hot: Threshold,
        /// Functions and calls below this are cold.
        cold: Threshold,
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to add the names of the binary's functions as a symbol list, so that a compiler takes
    /// those without counts for cold. By default a [mended](Self::mend) profile has one.
    #[must_use]
    pub fn symbol_list(mut self, value: bool) -> Self {
        self.symbol_list = Some(value);
        self
    }

    /// Follows GCC's rules: its profiles have lines, and neither probes nor calling contexts.
    #[must_use]
    pub fn for_gcc(self) -> Self {
        self.ignore_probes(true).ignore_stacks(true)
    }

    /// The options for counting by address, for a [`Survey`](address_profile::Survey).
    pub fn counting(&self) -> address_profile::Options {
        address_profile::Options::new()
            .pid(self.pid)
            .ignore_stacks(self.ignore_stacks)
            .timer_contexts(self.timer_contexts)
            .ignore_probes(self.ignore_probes)
    }

    /// Whether counts from `source` are mended. With branch records there is another tool's result to
    /// agree with.
    pub(crate) fn mends(&self, source: Source) -> bool {
        self.mend || source == Source::Timer
    }

    /// Applies what must be decided before any look-up in `binary`.
    pub(crate) fn prepare(&self, binary: &mut Binary<'_>) {
        if self.ignore_probes {
            binary.ignore_probes();
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            pid: None,
            ignore_probes: false,
            ignore_stacks: false,
            timer_contexts: false,
            discriminators: Discriminators::ByCompiler,
            address_base: AddressBase::FirstExecutableSegment,
            fill_zero_for_all_functions: false,
            update_total_samples: false,
            symbol_list: None,
            mend: false,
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
    /// Unpacks GCC's as if they were LLVM's. That misreads them, and gives llvm-profgen's result.
    AllPacked,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PreInliner {
    pub(crate) replay: bool,
    pub(crate) use_code_size: bool,
    pub(crate) growth_limit: u64,
    pub(crate) min_size_limit: u64,
    pub(crate) max_size_limit: u64,
    pub(crate) hot_threshold: u64,
    pub(crate) cold_threshold: u64,
    pub(crate) inlined_before_factor: u64,
}

impl PreInliner {
    /// The default of [`growth_limit`](Self::growth_limit).
    pub const GROWTH_LIMIT: u64 = 12;
    /// The default of [`min_size_limit`](Self::min_size_limit).
    pub const MIN_SIZE_LIMIT: u64 = 100;
    /// The default of [`max_size_limit`](Self::max_size_limit).
    pub const MAX_SIZE_LIMIT: u64 = 50_000;
    /// The default of [`hot_threshold`](Self::hot_threshold).
    pub const HOT_THRESHOLD: u64 = 1500;
    /// The default of [`cold_threshold`](Self::cold_threshold).
    pub const COLD_THRESHOLD: u64 = 0;
    /// The default of [`inlined_before_factor`](Self::inlined_before_factor).
    pub const INLINED_BEFORE_FACTOR: u64 = 100;

    setters! {
        /// Inlines exactly what the profiled binary had inlined.
        replay: bool,
        /// If false, sizes are numbers of lines.
        use_code_size: bool,
        /// How many times its own size a function may grow to.
        growth_limit: u64,
        /// The size that any function may grow to.
        min_size_limit: u64,
        /// The size that no function may grow past.
        max_size_limit: u64,
        /// A hundredth of the largest callee that the hottest calls inline.
        hot_threshold: u64,
        /// The size below which even a cold call is inlined.
        cold_threshold: u64,
        /// How much larger a callee may be if the profiled binary had it inlined.
        inlined_before_factor: u64,
    }
}

impl Default for PreInliner {
    fn default() -> Self {
        Self {
            replay: false,
            use_code_size: true,
            growth_limit: Self::GROWTH_LIMIT,
            min_size_limit: Self::MIN_SIZE_LIMIT,
            max_size_limit: Self::MAX_SIZE_LIMIT,
            hot_threshold: Self::HOT_THRESHOLD,
            cold_threshold: Self::COLD_THRESHOLD,
            inlined_before_factor: Self::INLINED_BEFORE_FACTOR,
        }
    }
}
