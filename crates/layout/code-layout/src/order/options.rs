//! How to order.

use pgokit_parallel::Progress;

use crate::linker::OrderKind;
use crate::page::PageSize;
use crate::symbols::Symbols;

/// A way to order functions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Fills each page with functions that call each other, and pads to its boundary.
    #[default]
    PageAware,
    /// By calls received per byte.
    Density,
    /// crossgen2's: the ends of each pair, heaviest pair first.
    CallFrequency,
    /// Joins chains along the heaviest edge (Pettis and Hansen, 1990).
    PettisHansen,
    /// Appends each function to its heaviest caller (Ottoni and Maher, 2017); lld's hfsort.
    C3,
    /// Joins chains by call distance and a cache model; the default of lld.
    Cdsort,
}

/// How to order.
#[derive(Debug, Clone)]
pub struct OrderOptions {
    /// Where the first function will lie; only its offset within a page matters. The default, 0,
    /// stands for the symbols' own base.
    pub base: u64,
    pub(crate) algorithm: Algorithm,
    pub(crate) page_size: PageSize,
    pub(crate) effort: f64,
    pub(crate) kind: OrderKind,
    pub(crate) progress: Progress,
}

impl OrderOptions {
    /// The page-aware algorithm at effort 1, from the symbols' own base, for an order of symbols.
    pub fn new(page_size: PageSize) -> Self {
        Self {
            base: 0,
            algorithm: Algorithm::default(),
            page_size,
            effort: 1.0,
            kind: OrderKind::default(),
            progress: Progress::default(),
        }
    }

    /// Sets where the first function will lie, even if that is address 0.
    #[must_use]
    pub fn base(self, base: u64) -> Self {
        // The next page boundary gives the same order as 0.
        let base = if base == 0 {
            self.page_size.bytes()
        } else {
            base
        };
        Self { base, ..self }
    }

    /// Sets the algorithm.
    #[must_use]
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Multiplies the steps that [`Algorithm::PageAware`] takes.
    #[must_use]
    pub fn effort(self, effort: f64) -> Self {
        Self { effort, ..self }
    }

    /// Sets what the linker's order file names.
    #[must_use]
    pub fn kind(self, kind: OrderKind) -> Self {
        Self { kind, ..self }
    }

    /// Reports the stages of [`Algorithm::PageAware`] that are done.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// The offset within a page at which the code of `symbols` will start.
    pub(crate) fn start_offset(&self, symbols: &Symbols) -> u64 {
        let base = if self.base == 0 {
            symbols.base().unwrap_or(0)
        } else {
            self.base
        };
        base % self.page_size.bytes()
    }
}
