//! Which calls cross a page, by crossgen2's rule.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::{CallGraph, Edge, Layout, Tally};

/// The size of a page: a power of two.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PageSize(u64);

impl PageSize {
    /// 4 KiB: the usual page, and crossgen2's on x86 and arm.
    pub const SMALL: Self = Self(4 << 10);
    /// 64 KiB: crossgen2's page on x64 and arm64.
    pub const LARGE: Self = Self(64 << 10);

    /// `None` unless `bytes` is a power of two.
    pub fn new(bytes: u64) -> Option<Self> {
        bytes.is_power_of_two().then_some(Self(bytes))
    }

    /// The size in bytes.
    pub fn bytes(self) -> u64 {
        self.0
    }

    /// The first and last page of `size` bytes at `address`. Empty code counts as one byte.
    fn span(self, address: u64, size: u64) -> (u64, u64) {
        (
            address / self.0,
            address.saturating_add(size.saturating_sub(1)) / self.0,
        )
    }
}

/// The calls that enter the functions starting on one page.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageHeat {
    /// The page's first address.
    pub address: u64,
    /// All those calls.
    pub calls: u64,
    /// The far ones among them.
    pub far_calls: u64,
    /// The function that gets the most, as an index into [`Symbols::list`](crate::Symbols::list).
    pub hottest: usize,
}

/// The calls of a graph, sorted into near and far for one layout.
///
/// A call is near if the caller's first and last byte and the callee's first byte lie on one page.
#[derive(Debug, Clone)]
pub struct Report<'g> {
    graph: &'g CallGraph<'g>,
    layout: Layout,
    page: PageSize,
    near: Vec<Edge>,
    far: Vec<Edge>,
}

impl<'g> Report<'g> {
    /// Judges `layout`, which must be one of the graph's own symbols.
    pub fn new(graph: &'g CallGraph<'g>, layout: Layout, page: PageSize) -> Self {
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
        report
    }

    fn span(&self, symbol: usize) -> (u64, u64) {
        self.page.span(
            self.layout.addresses()[symbol],
            self.graph.symbols().list()[symbol].size(),
        )
    }

    /// Whether `edge` stays on one page in this layout.
    pub fn is_near(&self, edge: &Edge) -> bool {
        let (first, last) = self.span(edge.caller);
        first == last && first == self.span(edge.callee).0
    }

    /// The graph.
    pub fn graph(&self) -> &'g CallGraph<'g> {
        self.graph
    }

    /// The addresses.
    pub fn layout(&self) -> &Layout {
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
    pub fn near(&self) -> Tally {
        Tally::of(&self.near)
    }

    /// The sum of the far pairs.
    pub fn far(&self) -> Tally {
        Tally::of(&self.far)
    }

    /// How many pages hold a byte of a function that calls or is called.
    pub fn hot_pages(&self) -> u64 {
        let ends = self
            .graph
            .edges()
            .iter()
            .filter(|edge| edge.count > 0)
            .flat_map(|edge| [edge.caller, edge.callee]);
        let mut spans: Vec<_> = ends.map(|symbol| self.span(symbol)).collect();
        spans.sort_unstable();
        let (mut pages, mut next) = (0u64, 0);
        for (first, last) in spans {
            let end = last.saturating_add(1);
            (pages, next) = (pages + end.saturating_sub(first.max(next)), next.max(end));
        }
        pages
    }

    /// The pages on which a called function starts, by address.
    pub fn heat(&self) -> Vec<PageHeat> {
        let mut received = BTreeMap::<usize, (u64, u64)>::new();
        for edge in self.graph.edges().iter().filter(|edge| edge.count > 0) {
            let (calls, far) = received.entry(edge.callee).or_default();
            *calls += edge.count;
            *far += if self.is_near(edge) { 0 } else { edge.count };
        }
        let mut pages = BTreeMap::new();
        for (&symbol, &(calls, far)) in &received {
            let address = self.span(symbol).0 * self.page.0;
            let page = pages.entry(address).or_insert(PageHeat {
                address,
                hottest: symbol,
                ..PageHeat::default()
            });
            (page.calls, page.far_calls) = (page.calls + calls, page.far_calls + far);
            if calls > received[&page.hottest].0 {
                page.hottest = symbol;
            }
        }
        pages.into_values().collect()
    }

    /// Writes the text of crossgen2's `.profile` file.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        const NEAR: &str = "NEAR (INTRA-PAGE) CALLS";
        const FAR: &str = "FAR (CROSS-PAGE) CALLS";
        let total = self.graph.total();
        writeln!(
            out,
            "CHARACTERISTIC            | PAIR COUNT | CALL COUNT | PERCENTAGE\n{:-<64}",
            ""
        )?;
        for (title, tally) in [
            ("ENTRIES TOTAL", total),
            ("RESOLVED ENTRIES", self.graph.resolved()),
            ("UNRESOLVED ENTRIES", self.graph.unresolved()),
            (NEAR, self.near()),
            (FAR, self.far()),
        ] {
            writeln!(
                out,
                "{title:25} | {:10} | {:10} | {:10.2}",
                tally.pairs,
                tally.calls,
                tally.percent_of(total)
            )?;
        }
        let symbols = self.graph.symbols().list();
        for (title, edges) in [(FAR, &self.far), (NEAR, &self.near)] {
            let header = format!(
                "CALLER RVA | CALLER LEN | CALLEE RVA | CALLEE LEN |      COUNT | {title} (CALLER -> CALLEE)"
            );
            writeln!(out, "\n{header}\n{}", "-".repeat(header.len()))?;
            for edge in edges {
                for end in [edge.caller, edge.callee] {
                    for value in [self.layout.addresses()[end], symbols[end].size()] {
                        write!(out, "{:>10} | ", format!("{value:08X}"))?;
                    }
                }
                write!(out, "{:10} | ", edge.count)?;
                [
                    symbols[edge.caller].name(),
                    b" -> ",
                    symbols[edge.callee].name(),
                    b"\n",
                ]
                .iter()
                .try_for_each(|part| out.write_all(part))?;
            }
        }
        Ok(())
    }
}
