//! Bounds on input, and the options of reading.

/// Bounds on input, far above real apps, past which reading stops with an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub(crate) dex_bytes: usize,
    pub(crate) app_bytes: usize,
    pub(crate) inflation_ratio: usize,
    pub(crate) name_ratio: usize,
    pub(crate) app_name_ratio: usize,
    pub(crate) line_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            dex_bytes: 128 << 20,
            app_bytes: 512 << 20,
            inflation_ratio: 100,
            name_ratio: 64,
            app_name_ratio: 1024,
            line_bytes: 1 << 20,
        }
    }
}

impl Limits {
    /// No limits but memory, for input that is trusted.
    pub fn none() -> Self {
        Self {
            dex_bytes: usize::MAX,
            app_bytes: usize::MAX,
            inflation_ratio: usize::MAX,
            name_ratio: usize::MAX,
            app_name_ratio: usize::MAX,
            line_bytes: usize::MAX,
        }
    }

    /// The size of one DEX file. The default is 128 MiB.
    #[must_use]
    pub fn dex_bytes(self, dex_bytes: usize) -> Self {
        Self { dex_bytes, ..self }
    }

    /// The size of all code in one app or library. The default is 512 MiB.
    #[must_use]
    pub fn app_bytes(self, app_bytes: usize) -> Self {
        Self { app_bytes, ..self }
    }

    /// How many times larger than its zip the code or a bundled mapping may be. The default is
    /// 100. Up to 2 MiB of code is allowed in a zip of any size.
    #[must_use]
    pub fn inflation_ratio(self, inflation_ratio: usize) -> Self {
        Self {
            inflation_ratio,
            ..self
        }
    }

    /// How many times larger than a DEX file or mapping its names may be, once spelled out. The
    /// default is 64.
    #[must_use]
    pub fn name_ratio(self, name_ratio: usize) -> Self {
        Self { name_ratio, ..self }
    }

    /// How many times larger than an app's file all its names may be, with or without its mapping.
    /// The default is 1,024.
    #[must_use]
    pub fn app_name_ratio(self, app_name_ratio: usize) -> Self {
        Self {
            app_name_ratio,
            ..self
        }
    }

    /// The length of a line in a mapping. The default is 1 MiB.
    #[must_use]
    pub fn line_bytes(self, line_bytes: usize) -> Self {
        Self { line_bytes, ..self }
    }

    /// How much code a zip of `zip_size` bytes may hold.
    pub(crate) fn code_bytes(&self, zip_size: usize) -> usize {
        const IN_ANY_ZIP: usize = 2 << 20;
        let by_ratio = zip_size.saturating_mul(self.inflation_ratio);
        by_ratio.max(IN_ANY_ZIP).min(self.app_bytes)
    }
}

/// How to read an app or a mapping.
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
