//! Which calls cross a page, by crossgen2's rule.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::RangeInclusive;

use crate::error::{Error, ErrorKind};
use crate::graph::{CallCount, CallGraph, Edge};
use crate::linker::Layout;
use crate::page::{PageSize, count_pages};
use crate::symbols::SymbolId;

/// The calls that enter the functions starting on one page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageHeat {
    /// The page's first address.
    pub address: u64,
    /// All those calls.
    pub calls: u64,
    /// The far ones among them.
    pub far_calls: u64,
    /// The function that gets the most.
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

    /// The pages on which a called function starts, by address.
    pub fn heat(&self) -> Vec<PageHeat> {
        #[derive(Default)]
        struct Received {
            calls: u64,
            far_calls: u64,
        }
        let mut received = BTreeMap::<SymbolId, Received>::new();
        for edge in self.graph.edges().iter().filter(|edge| edge.count > 0) {
            let callee = received.entry(edge.callee).or_default();
            callee.calls += edge.count;
            if !self.is_near(edge) {
                callee.far_calls += edge.count;
            }
        }
        let mut pages = BTreeMap::new();
        for (&id, callee) in &received {
            let address = self.span(id).start() * self.page.bytes();
            let page = pages.entry(address).or_insert(PageHeat {
                address,
                calls: 0,
                far_calls: 0,
                hottest: id,
            });
            page.calls += callee.calls;
            page.far_calls += callee.far_calls;
            if callee.calls > received[&page.hottest].calls {
                page.hottest = id;
            }
        }
        pages.into_values().collect()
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
