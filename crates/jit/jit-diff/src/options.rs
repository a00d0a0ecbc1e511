//! What to read, how to pair it, and how much of it to accept.

use pgokit_parallel::Progress;

/// Bounds on what is held in memory at once. Files may have any size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub(crate) line_bytes: usize,
    pub(crate) diffed_lines: usize,
    pub(crate) method_bytes: usize,
    pub(crate) method_lines: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            line_bytes: 32 << 20,
            diffed_lines: 16_000_000,
            method_bytes: 32 << 20,
            method_lines: 1_000_000,
        }
    }
}

impl Limits {
    /// No limits, for input that you trust.
    pub fn none() -> Self {
        Self {
            line_bytes: usize::MAX,
            diffed_lines: usize::MAX,
            method_bytes: usize::MAX,
            method_lines: usize::MAX,
        }
    }

    /// The longest header, footer or debug line; 32 MiB by default. Other lines may have any length.
    #[must_use]
    pub fn line_bytes(self, line_bytes: usize) -> Self {
        Self { line_bytes, ..self }
    }

    /// The most lines of a file whose changed lines are counted; 16 million by default.
    #[must_use]
    pub fn diffed_lines(self, diffed_lines: usize) -> Self {
        Self {
            diffed_lines,
            ..self
        }
    }

    /// The most text of one method, on one side, for an assembly diff; 32 MiB by default.
    #[must_use]
    pub fn method_bytes(self, method_bytes: usize) -> Self {
        Self {
            method_bytes,
            ..self
        }
    }

    /// The most lines of that text; a million by default.
    #[must_use]
    pub fn method_lines(self, method_lines: usize) -> Self {
        Self {
            method_lines,
            ..self
        }
    }
}

/// What to read and how to pair it. The default suits two flat directories of `.dasm` files.
#[derive(Debug, Clone)]
pub struct Options {
    pub(crate) pattern: String,
    pub(crate) recursive: bool,
    pub(crate) concatenate: bool,
    pub(crate) reconcile: bool,
    pub(crate) compare_text: bool,
    pub(crate) normalize_types: bool,
    pub(crate) pair_tiers: bool,
    pub(crate) keep_method: Option<String>,
    pub(crate) limits: Limits,
    pub(crate) progress: Progress,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            pattern: "*.dasm".to_owned(),
            recursive: false,
            concatenate: false,
            reconcile: true,
            compare_text: true,
            normalize_types: false,
            pair_tiers: false,
            keep_method: None,
            limits: Limits::default(),
            progress: Progress::default(),
        }
    }
}

impl Options {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the files whose names match this glob, in which only `*` and `?` are special.
    #[must_use]
    pub fn pattern(self, pattern: impl Into<String>) -> Self {
        Self {
            pattern: pattern.into(),
            ..self
        }
    }

    /// Reads subdirectories too.
    #[must_use]
    pub fn recursive(self, recursive: bool) -> Self {
        Self { recursive, ..self }
    }

    /// Treats all selected files of a side as one.
    #[must_use]
    pub fn concatenate(self, concatenate: bool) -> Self {
        Self {
            concatenate,
            ..self
        }
    }

    /// Compares a method that only one side has with zeros, and does not leave it out. On by default.
    #[must_use]
    pub fn reconcile(self, reconcile: bool) -> Self {
        Self { reconcile, ..self }
    }

    /// Finds the files whose bytes differ, and counts changed lines where no metric changed. On by
    /// default.
    #[must_use]
    pub fn compare_text(self, compare_text: bool) -> Self {
        Self {
            compare_text,
            ..self
        }
    }

    /// Pairs methods whose names differ only in how runtimes spell primitive types.
    #[must_use]
    pub fn normalize_types(self, normalize_types: bool) -> Self {
        Self {
            normalize_types,
            ..self
        }
    }

    /// Pairs methods whatever their tiers. Only a method's most optimised tier on each side counts.
    #[must_use]
    pub fn pair_tiers(self, pair_tiers: bool) -> Self {
        Self { pair_tiers, ..self }
    }

    /// Keeps the methods whose name contains `text` in the result, even if no metric changed.
    #[must_use]
    pub fn keep_method(self, text: impl Into<String>) -> Self {
        Self {
            keep_method: Some(text.into()),
            ..self
        }
    }

    /// Sets the limits.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Reports how many files, or pairs of files, have been read.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }
}
