//! The JSON form of a [`Summary`].

use std::borrow::Cow;

use code_layout::{CallCount, Edge, Footprint, Report};
use serde::Serialize;

use crate::summary::{StartupRow, StartupSummary, Summary};

/// Unknown names beyond these add nothing that a reader would use.
const UNKNOWN_NAMES: usize = 100;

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
struct FootprintJson {
    pages: u64,
    page_bytes: u64,
    read_ahead_bytes: u64,
}

#[derive(Serialize)]
struct RunJson<'g> {
    trace: &'g str,
    functions: u64,
    function_bytes: u64,
    before: FootprintJson,
    after: Option<FootprintJson>,
}

#[derive(Serialize)]
struct StartupJson<'g> {
    unmatched_percent: f64,
    mean: RunJson<'g>,
    runs: Vec<RunJson<'g>>,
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
    startup: Option<StartupJson<'g>>,
    warnings: &'g [String],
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

fn run(row: &StartupRow) -> RunJson<'_> {
    let footprint = |footprint: Footprint| FootprintJson {
        pages: footprint.pages,
        page_bytes: footprint.page_bytes,
        read_ahead_bytes: footprint.read_ahead_bytes,
    };
    RunJson {
        trace: &row.label,
        functions: row.before.functions,
        function_bytes: row.before.function_bytes,
        before: footprint(row.before),
        after: row.after.map(footprint),
    }
}

fn startup(summary: &StartupSummary) -> StartupJson<'_> {
    StartupJson {
        unmatched_percent: summary.unmatched_percent,
        mean: run(&summary.mean),
        runs: summary.runs.iter().map(run).collect(),
    }
}

pub(crate) fn schema(summary: &Summary<'_>) -> &'static str {
    if summary.algorithm.is_some() {
        "layout.order"
    } else {
        "layout.report"
    }
}

pub(crate) fn document<'g>(summary: &'g Summary<'g>) -> Document<'g> {
    let before = &summary.before;
    let graph = before.graph();
    let unknown = graph.unknown_names().take(UNKNOWN_NAMES);
    Document {
        page_size: before.page_size().bytes(),
        algorithm: summary.algorithm.as_deref(),
        base: summary.after.as_ref().map(|_| summary.base),
        total: share(graph.total(), before),
        resolved: share(graph.resolved(), before),
        unresolved: share(graph.unresolved(), before),
        unknown_names: unknown
            .map(|(name, calls)| Unknown {
                name: String::from_utf8_lossy(name),
                calls,
            })
            .collect(),
        before: side(before),
        after: summary.after.as_ref().map(side),
        startup: summary.startup.as_ref().map(startup),
        warnings: &summary.warnings,
    }
}
