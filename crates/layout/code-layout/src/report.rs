//! Which calls cross a page, by crossgen2's rule.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::RangeInclusive;

use crate::error::{Error, ErrorKind};
use crate::graph::{CallCount, CallGraph, Edge};
use crate::linker::Layout;
use crate::page::{PageSize, count_pages};
use crate::symbols::SymbolId;

/// A hot page, and the calls of the functions that have a byte on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageHeat {
    /// The page's first address.
    pub address: u64,
    /// The calls that those functions make or get.
    pub calls: u64,
    /// The far ones among them.
    pub far_calls: u64,
    /// The function that has the most.
    pub hottest: SymbolId,
}

/// The calls of a graph, sorted into near and far for one layout.
///
/// A call is near if the caller's first and last byte and the callee's first byte lie on one page.
#[derive(Debug, Clone)]
pub struct Report<'g> {
    graph: &'g CallGraph<'g>,
    layout: Layout<'g>,
    page: PageSize,
    near: Vec<Edge>,
    far: Vec<Edge>,
}

impl<'g> Report<'g> {
    /// Judges `layout`. It fails if that is not a layout of the graph's own symbols.
    pub fn new(
        graph: &'g CallGraph<'g>,
        layout: Layout<'g>,
        page: PageSize,
    ) -> Result<Self, Error> {
        if !std::ptr::eq(graph.symbols(), layout.symbols()) {
            return Err(ErrorKind::ForeignLayout.into());
        }
        let mut report = Self {
            graph,
            layout,
            page,
            near: Vec::new(),
            far: Vec::new(),
        };
        let mut edges = graph.edges().to_vec();
        edges.sort_by_key(|edge| std::cmp::Reverse(edge.count));
        (report.near, report.far) = edges.into_iter().partition(|edge| report.is_near(edge));
        Ok(report)
    }

    fn span(&self, id: SymbolId) -> RangeInclusive<u64> {
        self.page
            .span(self.layout.address(id), self.graph.symbols()[id].size())
    }

    /// Whether `edge` stays on one page in this layout.
    pub fn is_near(&self, edge: &Edge) -> bool {
        let entry_page = *self.span(edge.callee).start();
        self.span(edge.caller) == (entry_page..=entry_page)
    }

    /// The graph.
    pub fn graph(&self) -> &'g CallGraph<'g> {
        self.graph
    }

    /// The addresses.
    pub fn layout(&self) -> &Layout<'g> {
        &self.layout
    }

    /// The page size.
    pub fn page_size(&self) -> PageSize {
        self.page
    }

    /// The near pairs, heaviest first.
    pub fn near_edges(&self) -> &[Edge] {
        &self.near
    }

    /// The far pairs, heaviest first.
    pub fn far_edges(&self) -> &[Edge] {
        &self.far
    }

    /// The sum of the near pairs.
    pub fn near(&self) -> CallCount {
        CallCount::of(&self.near)
    }

    /// The sum of the far pairs.
    pub fn far(&self) -> CallCount {
        CallCount::of(&self.far)
    }

    /// How many pages hold a byte of a function that calls or is called.
    pub fn hot_pages(&self) -> u64 {
        count_pages(self.hot_spans())
    }

    /// The pages of each function that calls or is called.
    fn hot_spans(&self) -> Vec<RangeInclusive<u64>> {
        let mut spans = Vec::new();
        for edge in self.graph.edges().iter().filter(|edge| edge.count > 0) {
            spans.push(self.span(edge.caller));
            spans.push(self.span(edge.callee));
        }
        spans
    }

    /// The first `limit` of the [hot pages](Self::hot_pages), by address.
    pub fn heat(&self, limit: usize) -> Vec<PageHeat> {
        #[derive(Default)]
        struct Traffic {
            calls: u64,
            far_calls: u64,
        }
        let mut functions = BTreeMap::<(u64, SymbolId), Traffic>::new();
        for edge in self.graph.edges().iter().filter(|edge| edge.count > 0) {
            let callee = (edge.callee != edge.caller).then_some(edge.callee);
            for id in callee.into_iter().chain([edge.caller]) {
                let traffic = functions.entry((self.layout.address(id), id)).or_default();
                traffic.calls += edge.count;
                if !self.is_near(edge) {
                    traffic.far_calls += edge.count;
                }
            }
        }
        let mut pages: Vec<PageHeat> = Vec::new();
        let mut most_on_last_page = 0;
        for (&(_, id), traffic) in &functions {
            let span = self.span(id);
            let mut next = *span.start();
            if let Some(last) = pages.last_mut()
                && last.address / self.page.bytes() >= next
            {
                next = (last.address / self.page.bytes()).saturating_add(1);
                last.calls = last.calls.saturating_add(traffic.calls);
                last.far_calls = last.far_calls.saturating_add(traffic.far_calls);
                if traffic.calls > most_on_last_page {
                    most_on_last_page = traffic.calls;
                    last.hottest = id;
                }
            }
            for number in (next..=*span.end()).take(limit - pages.len()) {
                most_on_last_page = traffic.calls;
                pages.push(PageHeat {
                    address: number * self.page.bytes(),
                    calls: traffic.calls,
                    far_calls: traffic.far_calls,
                    hottest: id,
                });
            }
        }
        pages
    }

    /// Writes the text of crossgen2's `.profile` file, as its `ProfileFileBuilder` does.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        const NEAR: &str = "NEAR (INTRA-PAGE) CALLS";
        const FAR: &str = "FAR (CROSS-PAGE) CALLS";
        let total = self.graph.total();
        writeln!(
            out,
            "CHARACTERISTIC            | PAIR COUNT | CALL COUNT | PERCENTAGE\n{:-<64}",
            ""
        )?;
        for (title, count) in [
            ("ENTRIES TOTAL", total),
            ("RESOLVED ENTRIES", self.graph.resolved()),
            ("UNRESOLVED ENTRIES", self.graph.unresolved()),
            (NEAR, self.near()),
            (FAR, self.far()),
        ] {
            writeln!(
                out,
                "{title:25} | {:10} | {:10} | {:10.2}",
                count.pairs,
                count.calls,
                count.percent_of(total)
            )?;
        }
        let symbols = self.graph.symbols();
        for (title, edges) in [(FAR, &self.far), (NEAR, &self.near)] {
            let header = format!(
                "CALLER RVA | CALLER LEN | CALLEE RVA | CALLEE LEN |      COUNT | {title} (CALLER -> CALLEE)"
            );
            writeln!(out, "\n{header}\n{}", "-".repeat(header.len()))?;
            for edge in edges {
                for end in [edge.caller, edge.callee] {
                    for value in [self.layout.address(end), symbols[end].size()] {
                        write!(out, "{:>10} | ", format!("{value:08X}"))?;
                    }
                }
                write!(out, "{:10} | ", edge.count)?;
                out.write_all(symbols[edge.caller].name())?;
                out.write_all(b" -> ")?;
                out.write_all(symbols[edge.callee].name())?;
                writeln!(out)?;
            }
        }
        Ok(())
    }
}
