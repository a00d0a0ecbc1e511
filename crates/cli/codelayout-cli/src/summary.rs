//! The one result of a command, and its JSON form.

use std::borrow::Cow;

use code_layout::{CallCount, CallGraph, Edge, Error, Layout, Order, PageSize, Report};
use serde::Serialize;

/// Unknown names beyond these add nothing that a reader would use.
const UNKNOWN_NAMES: usize = 100;

/// A program as it is and, with an order, as it will be.
pub(crate) struct Summary<'g> {
    pub(crate) before: Report<'g>,
    pub(crate) after: Option<Report<'g>>,
    /// Where `after` starts.
    pub(crate) base: u64,
    /// The algorithm, if this command made the order.
    pub(crate) algorithm: Option<String>,
}

#[derive(Serialize)]
struct Share {
    pairs: usize,
    calls: u64,
    percent: f64,
}

#[derive(Serialize)]
struct Unknown<'g> {
    name: Cow<'g, str>,
    calls: u64,
}

#[derive(Serialize)]
struct Pair<'g> {
    caller: Cow<'g, str>,
    callee: Cow<'g, str>,
    count: u64,
    caller_address: u64,
    caller_size: u64,
    callee_address: u64,
    callee_size: u64,
}

#[derive(Serialize)]
struct Side<'g> {
    near: Share,
    far: Share,
    hot_pages: u64,
    far_pairs: Vec<Pair<'g>>,
    near_pairs: Vec<Pair<'g>>,
}

#[derive(Serialize)]
pub(crate) struct Document<'g> {
    page_size: u64,
    algorithm: Option<&'g str>,
    base: Option<u64>,
    total: Share,
    resolved: Share,
    unresolved: Share,
    unknown_names: Vec<Unknown<'g>>,
    before: Side<'g>,
    after: Option<Side<'g>>,
}

fn share(part: CallCount, report: &Report<'_>) -> Share {
    Share {
        pairs: part.pairs,
        calls: part.calls,
        percent: part.percent_of(report.graph().total()),
    }
}

fn side<'g>(report: &Report<'g>) -> Side<'g> {
    let symbols = report.graph().symbols();
    let layout = report.layout();
    let pair = |edge: &Edge| Pair {
        caller: String::from_utf8_lossy(symbols[edge.caller].name()),
        callee: String::from_utf8_lossy(symbols[edge.callee].name()),
        count: edge.count,
        caller_address: layout.address(edge.caller),
        caller_size: symbols[edge.caller].size(),
        callee_address: layout.address(edge.callee),
        callee_size: symbols[edge.callee].size(),
    };
    Side {
        near: share(report.near(), report),
        far: share(report.far(), report),
        hot_pages: report.hot_pages(),
        far_pairs: report.far_edges().iter().map(pair).collect(),
        near_pairs: report.near_edges().iter().map(pair).collect(),
    }
}

impl<'g> Summary<'g> {
    /// Judges the input's layout, and the one that `order` gives from `base`.
    pub(crate) fn new(
        graph: &'g CallGraph<'g>,
        order: Option<&Order>,
        base: u64,
        page: PageSize,
    ) -> Result<Self, Error> {
        let symbols = graph.symbols();
        let after = match order {
            Some(order) => Some(Report::new(graph, order.place(symbols, base)?, page)?),
            None => None,
        };
        Ok(Self {
            before: Report::new(graph, Layout::original(symbols), page)?,
            after,
            base,
            algorithm: None,
        })
    }

    pub(crate) fn schema(&self) -> &'static str {
        if self.algorithm.is_some() {
            "layout.order"
        } else {
            "layout.report"
        }
    }

    pub(crate) fn document(&self) -> Document<'_> {
        let graph = self.before.graph();
        let unknown = graph.unknown_names().take(UNKNOWN_NAMES);
        Document {
            page_size: self.before.page_size().bytes(),
            algorithm: self.algorithm.as_deref(),
            base: self.after.as_ref().map(|_| self.base),
            total: share(graph.total(), &self.before),
            resolved: share(graph.resolved(), &self.before),
            unresolved: share(graph.unresolved(), &self.before),
            unknown_names: unknown
                .map(|(name, calls)| Unknown {
                    name: String::from_utf8_lossy(name),
                    calls,
                })
                .collect(),
            before: side(&self.before),
            after: self.after.as_ref().map(side),
        }
    }
}
