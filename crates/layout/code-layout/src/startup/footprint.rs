//! How much of a program's code start-up reads.

use super::Startup;
use crate::error::{Error, ErrorKind};
use crate::linker::Layout;
use crate::page::{PageSize, READ_AHEAD, count_pages};
use crate::symbols::SymbolId;

/// What the functions of a run take up, in one layout.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// How many functions ran.
    pub functions: u64,
    /// The sum of their sizes, which no layout can go below.
    pub function_bytes: u64,
    /// The pages that hold a byte of one.
    pub pages: u64,
    /// The size of those pages.
    pub page_bytes: u64,
    /// The size of the windows of 128 KiB that hold a byte of one. That is Linux's default
    /// read-ahead, so about this much comes from the disk in a cold start.
    pub read_ahead_bytes: u64,
}

impl Footprint {
    fn new(functions: &[SymbolId], layout: &Layout<'_>, page: PageSize) -> Self {
        let size = |&id: &SymbolId| layout.symbols()[id].size();
        let count = |unit: PageSize| {
            let spans = functions
                .iter()
                .map(|id| unit.span(layout.address(*id), size(id)));
            count_pages(spans.collect())
        };
        let pages = count(page);
        let page_bytes = pages.saturating_mul(page.bytes());
        Self {
            functions: functions.len() as u64,
            function_bytes: functions.iter().map(size).fold(0, u64::saturating_add),
            pages,
            page_bytes,
            read_ahead_bytes: page_bytes.max(count(READ_AHEAD).saturating_mul(READ_AHEAD.bytes())),
        }
    }

    /// The mean of each figure, rounded.
    pub fn mean(all: &[Self]) -> Self {
        let count = all.len().max(1) as u128;
        let mean = |figure: fn(&Self) -> u64| {
            let sum: u128 = all.iter().map(|one| u128::from(figure(one))).sum();
            ((sum + count / 2) / count) as u64
        };
        Self {
            functions: mean(|one| one.functions),
            function_bytes: mean(|one| one.function_bytes),
            pages: mean(|one| one.pages),
            page_bytes: mean(|one| one.page_bytes),
            read_ahead_bytes: mean(|one| one.read_ahead_bytes),
        }
    }
}

impl Startup<'_> {
    /// The footprint of each [run](Self::runs) in `layout`, which must be of the same symbols.
    pub fn footprints(&self, layout: &Layout<'_>, page: PageSize) -> Result<Vec<Footprint>, Error> {
        self.footprints_at(100, layout, page)
    }

    /// The same at the moment when each run has called `percent` of its functions.
    pub fn footprints_at(
        &self,
        percent: u8,
        layout: &Layout<'_>,
        page: PageSize,
    ) -> Result<Vec<Footprint>, Error> {
        if !std::ptr::eq(self.symbols, layout.symbols()) {
            return Err(ErrorKind::ForeignLayout.into());
        }
        let footprints = self.runs.iter().map(|run| {
            let called = (run.functions.len() * usize::from(percent.min(100))).div_ceil(100);
            Footprint::new(&run.functions[..called], layout, page)
        });
        Ok(footprints.collect())
    }
}
