//! Choices for a whole merge.

use std::num::NonZeroUsize;

use pgokit_parallel::Progress;
use pgokit_symbol::NameFilter;

use super::versions::KeepVersion;
use crate::analysis::thresholds::Thresholds;
use crate::format::read_options::ReadOptions;
use crate::format::write_options::WriteOptions;

/// What becomes of the contexts whose total is below the cold threshold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColdContexts {
    /// They stay as they are.
    #[default]
    Keep,
    /// They are dropped.
    Drop,
    /// Each is cut down to this many last frames, and those that become equal add up.
    Shorten(NonZeroUsize),
    /// They are shortened, and what is still cold is dropped.
    ShortenThenDrop(NonZeroUsize),
}

/// A shape to convert a profile to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// See [`Profile::nest`](crate::Profile::nest).
    Nested,
    /// See [`Profile::nest_with_base_profiles`](crate::Profile::nest_with_base_profiles).
    NestedWithBaseProfiles,
    /// See [`Profile::flatten`](crate::Profile::flatten).
    Flat,
}

/// What [`merge`](crate::merge()) does. The default only adds the inputs up.
#[derive(Clone, Debug, Default)]
pub struct MergeOptions {
    pub(super) read: ReadOptions,
    pub(super) keep_version: Option<KeepVersion>,
    pub(super) thresholds: Thresholds,
    pub(super) cold_contexts: ColdContexts,
    pub(super) trim_curve: Option<Progress>,
    pub(super) layout: Option<Layout>,
    pub(super) filter: NameFilter,
    pub(super) drop_symbols: bool,
    pub(super) symbol_list: Vec<u8>,
    pub(super) size_limit: Option<(u64, WriteOptions)>,
}

impl MergeOptions {
    /// Adds up inputs that are read with `read`.
    pub fn new(read: ReadOptions) -> Self {
        Self {
            read,
            ..Self::default()
        }
    }

    /// Chooses among the versions of a function. Without a choice the first is kept, and the merge
    /// fails if that drops most of the samples, or most of the samples of most functions.
    #[must_use]
    pub fn keep_version(mut self, keep: KeepVersion) -> Self {
        self.keep_version = Some(keep);
        self
    }

    /// Says what is cold.
    #[must_use]
    pub fn thresholds(mut self, thresholds: Thresholds) -> Self {
        self.thresholds = thresholds;
        self
    }

    /// Trims cold contexts.
    #[must_use]
    pub fn cold_contexts(mut self, cold_contexts: ColdContexts) -> Self {
        self.cold_contexts = cold_contexts;
        self
    }

    /// Before trimming, also works out the [`TrimCurve`](crate::TrimCurve), and reports on that to
    /// `progress`.
    #[must_use]
    pub fn trim_curve(mut self, progress: Progress) -> Self {
        self.trim_curve = Some(progress);
        self
    }

    /// Converts the profile's shape.
    #[must_use]
    pub fn layout(mut self, layout: Layout) -> Self {
        self.layout = Some(layout);
        self
    }

    /// See [`Profile::retain_matching`](crate::Profile::retain_matching).
    #[must_use]
    pub fn filter(mut self, filter: NameFilter) -> Self {
        self.filter = filter;
        self
    }

    /// Drops the inputs' symbol lists.
    #[must_use]
    pub fn drop_symbols(mut self, drop_symbols: bool) -> Self {
        self.drop_symbols = drop_symbols;
        self
    }

    /// See [`Profile::add_symbol_list`](crate::Profile::add_symbol_list).
    #[must_use]
    pub fn symbol_list(mut self, text: impl Into<Vec<u8>>) -> Self {
        self.symbol_list = text.into();
        self
    }

    /// See [`Profile::shrink_to_fit`](crate::Profile::shrink_to_fit).
    #[must_use]
    pub fn size_limit(mut self, bytes: u64, written_with: WriteOptions) -> Self {
        self.size_limit = Some((bytes, written_with));
        self
    }
}
