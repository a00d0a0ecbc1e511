//! The bounds on an input.

use crate::error::{Error, ErrorKind};

/// Indexes and offsets are 32 bits wide, and call-chain counts must add up within 31.
const CEILING: usize = 1 << 30;

/// Bounds on an input. Each default is reached within a second or two and a gigabyte. None can be
/// raised above 2^30.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub(crate) line_bytes: usize,
    pub(crate) items: usize,
    pub(crate) name_bytes: usize,
    pub(crate) profile_names: usize,
    pub(crate) pairs: usize,
    pub(crate) callchain_bytes: usize,
    pub(crate) first_calls: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            line_bytes: 16 << 20,
            items: 2_000_000,
            name_bytes: 384 << 20,
            profile_names: 1_000_000,
            pairs: 2_000_000,
            callchain_bytes: 128 << 20,
            first_calls: 10_000_000,
        }
    }
}

impl Limits {
    /// The highest limits, for input that you trust.
    pub fn none() -> Self {
        Self {
            line_bytes: CEILING,
            items: CEILING,
            name_bytes: CEILING,
            profile_names: CEILING,
            pairs: CEILING,
            callchain_bytes: CEILING,
            first_calls: CEILING,
        }
    }

    /// The longest line of any text input; 16 MiB by default.
    #[must_use]
    pub fn line_bytes(self, line_bytes: usize) -> Self {
        Self {
            line_bytes: line_bytes.min(CEILING),
            ..self
        }
    }

    /// The most functions, sections or order lines of one input; 2 million by default.
    #[must_use]
    pub fn items(self, items: usize) -> Self {
        Self {
            items: items.min(CEILING),
            ..self
        }
    }

    /// The most bytes that the names of one input may have together; 384 MiB by default.
    #[must_use]
    pub fn name_bytes(self, name_bytes: usize) -> Self {
        Self {
            name_bytes: name_bytes.min(CEILING),
            ..self
        }
    }

    /// The most functions that a profile may name; a million by default.
    #[must_use]
    pub fn profile_names(self, profile_names: usize) -> Self {
        Self {
            profile_names: profile_names.min(CEILING),
            ..self
        }
    }

    /// The most pairs of caller and callee; 2 million by default.
    #[must_use]
    pub fn pairs(self, pairs: usize) -> Self {
        Self {
            pairs: pairs.min(CEILING),
            ..self
        }
    }

    /// The most first calls in the traces of one file together; 10 million by default.
    #[must_use]
    pub fn first_calls(self, first_calls: usize) -> Self {
        Self {
            first_calls: first_calls.min(CEILING),
            ..self
        }
    }

    /// The largest file of call-chain JSON; 128 MiB by default.
    #[must_use]
    pub fn callchain_bytes(self, callchain_bytes: usize) -> Self {
        Self {
            callchain_bytes: callchain_bytes.min(CEILING),
            ..self
        }
    }
}

/// Refuses a `count` of `unit` that is past `limit`.
pub(crate) fn check(count: usize, unit: &'static str, limit: usize) -> Result<(), Error> {
    if count > limit {
        return Err(ErrorKind::Limit { limit, unit }.into());
    }
    Ok(())
}

/// The bytes of the names that are kept of one input.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct NameBytes(usize);

impl NameBytes {
    pub(crate) fn add(&mut self, name: &[u8], limits: &Limits) -> Result<(), Error> {
        check(self.0 + name.len(), "bytes of names", limits.name_bytes)?;
        self.0 += name.len();
        Ok(())
    }
}
