//! Bounds on input, and the options of reading.

/// Bounds on input, far above real profiles, past which reading stops with an error. Whatever this
/// crate writes is within the defaults.
///
/// ART's own limit on a profile's size is part of the format, and always holds: see
/// [`Version::size_limit`](crate::Version::size_limit).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub(crate) file_bytes: usize,
    pub(crate) inflation_ratio: usize,
    pub(crate) memory_ratio: usize,
    pub(crate) memory_bytes: usize,
    pub(crate) line_bytes: usize,
    pub(crate) rule_file_bytes: usize,
    pub(crate) rule_inflation_ratio: usize,
    pub(crate) rules: usize,
    pub(crate) rule_wildcards: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 128 << 20,
            inflation_ratio: 1040,
            memory_ratio: 4096,
            memory_bytes: 128 << 20,
            line_bytes: 2 << 20,
            rule_file_bytes: 256 << 20,
            rule_inflation_ratio: 200,
            rules: 4_000_000,
            rule_wildcards: 256,
        }
    }
}

impl Limits {
    /// No limits but memory, for input that is trusted.
    pub fn none() -> Self {
        Self {
            file_bytes: usize::MAX,
            inflation_ratio: usize::MAX,
            memory_ratio: usize::MAX,
            memory_bytes: usize::MAX,
            line_bytes: usize::MAX,
            rule_file_bytes: usize::MAX,
            rule_inflation_ratio: usize::MAX,
            rules: usize::MAX,
            rule_wildcards: usize::MAX,
        }
    }

    /// The size of a profile or partial result as stored. The default is 128 MiB.
    #[must_use]
    pub fn file_bytes(self, file_bytes: usize) -> Self {
        Self { file_bytes, ..self }
    }

    /// How many times larger than its file a profile of over 1.5 MB may be once inflated. The
    /// default is 1,040. One zlib stream cannot exceed that, so only a bomb nested in a zip does.
    #[must_use]
    pub fn inflation_ratio(self, inflation_ratio: usize) -> Self {
        Self {
            inflation_ratio,
            ..self
        }
    }

    /// How many times its own size a file may take in memory, beyond the 4 MiB that any file may.
    /// The default is 4,096.
    #[must_use]
    pub fn memory_ratio(self, memory_ratio: usize) -> Self {
        Self {
            memory_ratio,
            ..self
        }
    }

    /// The memory that one file may take, unless that is under 32 times its size. The default is
    /// 128 MiB.
    #[must_use]
    pub fn memory_bytes(self, memory_bytes: usize) -> Self {
        Self {
            memory_bytes,
            ..self
        }
    }

    /// The length of a line of rules or of a canonical dump. The default is 2 MiB.
    #[must_use]
    pub fn line_bytes(self, line_bytes: usize) -> Self {
        Self { line_bytes, ..self }
    }

    /// The size of a rule file. The default is 256 MiB.
    #[must_use]
    pub fn rule_file_bytes(self, rule_file_bytes: usize) -> Self {
        Self {
            rule_file_bytes,
            ..self
        }
    }

    /// How many times larger than its AAR a rule file inside it may be. The default is 200.
    #[must_use]
    pub fn rule_inflation_ratio(self, rule_inflation_ratio: usize) -> Self {
        Self {
            rule_inflation_ratio,
            ..self
        }
    }

    /// The number of rules in one file. The default is 4,000,000.
    #[must_use]
    pub fn rules(self, rules: usize) -> Self {
        Self { rules, ..self }
    }

    /// The number of wildcards in one rule. The default is 256.
    #[must_use]
    pub fn rule_wildcards(self, rule_wildcards: usize) -> Self {
        Self {
            rule_wildcards,
            ..self
        }
    }

    /// The memory that the content of a file of `file_size` bytes may take.
    pub(crate) fn memory_for(&self, file_size: usize) -> usize {
        const FOR_ANY_FILE: usize = 4 << 20;
        /// What an uncompressed profile can need: 129 two-byte indices may become an 8 KiB bitmap.
        const UNCOMPRESSED_RATIO: usize = 32;
        let by_ratio = file_size
            .saturating_mul(self.memory_ratio)
            .max(FOR_ANY_FILE);
        by_ratio
            .min(self.memory_bytes)
            .max(file_size.saturating_mul(UNCOMPRESSED_RATIO))
    }
}

/// How to read a profile, rules or a canonical dump.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    pub(crate) limits: Limits,
}

impl ReadOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits }
    }
}
