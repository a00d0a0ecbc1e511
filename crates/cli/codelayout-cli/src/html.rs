//! The web page of a [`Summary`].

use code_layout::{PageHeat, Report, SymbolId};
use pgokit_report::{Bars, Cell, Column, HeatMap, Page, Section, Table};

use crate::summary::Summary;

/// Rows of a table of calls; lighter ones change nothing.
const MAX_ROWS: usize = 5000;
/// A heat map shows empty pages too as long as it stays within this many cells.
const MAX_CELLS: u64 = 6000;

/// A function's readable name, cut where template arguments would fill the screen.
fn name(report: &Report<'_>, symbol: SymbolId) -> String {
    const MAX_CHARS: usize = 160;
    let name = pgokit_cli::demangle(report.graph().symbols()[symbol].name());
    match name.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name,
    }
}

pub(crate) fn page(summary: &Summary<'_>, subject: &str) -> Page {
    let before = &summary.before;
    let graph = before.graph();
    let sides: Vec<(&str, &Report<'_>)> = match &summary.after {
        Some(after) => vec![(" before", before), (" after", after)],
        None => vec![("", before)],
    };
    let mut page = Page::new("Code layout", subject);
    for (when, report) in &sides {
        page.fact(
            &format!("Far calls{when}"),
            format!("{:.2}%", report.far().percent_of(graph.total())),
        );
    }
    for (when, report) in &sides {
        page.fact(&format!("Hot pages{when}"), report.hot_pages());
    }
    page.fact("Calls", graph.total().calls)
        .fact(
            "Unmatched",
            format!("{:.2}%", graph.unresolved().percent_of(graph.total())),
        )
        .fact("Bytes in a page", before.page_size().bytes());

    let labels: Vec<&str> = sides
        .iter()
        .map(|(when, _)| {
            if when.is_empty() {
                "calls"
            } else {
                when.trim()
            }
        })
        .collect();
    let mut bars = Bars::new("Share of all calls", &labels, "%");
    for (label, part) in [("far", Report::far as fn(&_) -> _), ("near", Report::near)] {
        bars.bar(
            label,
            &sides
                .iter()
                .map(|(_, report)| part(report).percent_of(graph.total()))
                .collect::<Vec<_>>(),
        );
    }
    page.add(bars);

    let heats: Vec<_> = sides.iter().map(|(_, report)| report.heat()).collect();
    let hottest = heats
        .iter()
        .flatten()
        .map(|page| page.calls)
        .max()
        .unwrap_or(0);
    let with_empty = heats.iter().all(|heat| span(heat, before) <= MAX_CELLS);
    for ((when, report), heat) in sides.iter().zip(&heats) {
        page.add(heat_map(
            &format!("Pages by heat{when}"),
            report,
            heat,
            hottest,
            with_empty,
        ));
    }
    for (when, report) in &sides {
        let next = summary
            .after
            .as_ref()
            .filter(|after| !std::ptr::eq(*after, *report));
        page.add(far_calls(
            &format!("Heaviest far calls{when}"),
            report,
            next,
        ));
    }
    if graph.unknown_names().len() > 0 {
        let mut table = Table::new(
            "Names that match no function",
            [Column::text("Name"), Column::count("Calls")],
        );
        for (name, calls) in graph.unknown_names() {
            table.row([pgokit_cli::demangle(name).into(), calls.into()]);
        }
        page.add(table);
    }
    page
}

/// The pages from the first called one to the last.
fn span(heat: &[PageHeat], report: &Report<'_>) -> u64 {
    heat.first().zip(heat.last()).map_or(0, |(first, last)| {
        (last.address - first.address) / report.page_size().bytes()
    })
}

fn heat_map(
    title: &str,
    report: &Report<'_>,
    heat: &[PageHeat],
    hottest: u64,
    with_empty: bool,
) -> Section {
    let mut map = HeatMap::new(title, "calls", hottest);
    let size = report.page_size().bytes();
    let mut next = heat.first().map_or(0, |first| first.address);
    for page in heat {
        while with_empty && next < page.address {
            map.cell(&format!("{next:#x}"), 0);
            next += size;
        }
        let far = 100.0 * page.far_calls as f64 / page.calls as f64;
        map.cell(
            &format!(
                "{:#x}, {far:.0}% far, mostly to {}",
                page.address,
                name(report, page.hottest)
            ),
            page.calls,
        );
        next = page.address.saturating_add(size);
    }
    let left_out = if with_empty {
        ""
    } else {
        " Pages on which no called function starts are left out."
    };
    Section::from(map).with_note(&format!("A cell is a page, in address order; its heat is the calls to the functions that start on it.{left_out}"))
}

/// The far calls of `report`, and what becomes of each in `next`.
fn far_calls(title: &str, report: &Report<'_>, next: Option<&Report<'_>>) -> Section {
    let columns = [
        Column::text("Caller"),
        Column::text("Callee"),
        Column::count("Calls"),
        Column::share("Share"),
        Column::count("Caller's bytes"),
    ];
    let mut table = Table::new(
        title,
        columns
            .into_iter()
            .chain(next.map(|_| Column::text("After"))),
    );
    let symbols = report.graph().symbols();
    let total = report.graph().total().calls.max(1) as f64;
    for edge in report.far_edges().iter().take(MAX_ROWS) {
        let mut cells: Vec<Cell> = vec![
            name(report, edge.caller).into(),
            name(report, edge.callee).into(),
            edge.count.into(),
            (edge.count as f64 / total).into(),
            symbols[edge.caller].size().into(),
        ];
        if let Some(next) = next {
            cells.push(if next.is_near(edge) { "near" } else { "far" }.into());
        }
        table.row(cells);
    }
    let section =
        Section::from(table).with_left_out(report.far_edges().len().saturating_sub(MAX_ROWS));
    section.with_note("A caller larger than a page makes only far calls, wherever it lies.")
}
