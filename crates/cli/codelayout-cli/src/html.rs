//! The web page of a [`Summary`].

use code_layout::{Edge, PageHeat, Report, SymbolId};
use pgokit_report::{Bars, Cell, Column, HeatMap, Page, Section, Table};

use crate::summary::{StartupSummary, Summary};

/// Rows of a table of calls; lighter ones change nothing.
const MAX_ROWS: usize = 5000;
/// A heat map shows the other pages too as long as it stays within this many cells.
const MAX_CELLS: u64 = 6000;
const MAX_HOT_PAGES: usize = 10_000;

const FAR: &str = "A call is near if all of the caller and the first byte of the callee lie on one page, and far otherwise. \
    A far call needs another entry in the processor's TLB. A caller larger than a page makes only far calls, wherever it lies.";

/// A layout's name in titles, and the calls in it.
type Side<'a> = (&'static str, &'a Report<'a>);

/// A function's readable name, cut where template arguments would fill the screen.
fn name(report: &Report<'_>, symbol: SymbolId) -> String {
    const MAX_CHARS: usize = 160;
    let name = pgokit_cli::demangle(report.graph().symbols()[symbol].name());
    match name.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name,
    }
}

fn series(summary: &Summary<'_>) -> &'static [&'static str] {
    match summary.after {
        Some(_) => &["before", "after"],
        None => &["as linked"],
    }
}

pub(crate) fn page(summary: &Summary<'_>, subject: &str) -> Page {
    let mut page = Page::new("Code layout", subject);
    for warning in &summary.warnings {
        page.warn(warning);
    }
    for figure in summary.figures() {
        let label = figure.name[..1].to_uppercase() + &figure.name[1..];
        match figure.after {
            Some(after) => page
                .fact(&format!("{label} before"), figure.before)
                .fact(&format!("{label} after"), after),
            None => page.fact(&label, figure.before),
        };
    }
    if let Some(startup) = &summary.startup {
        add_startup(&mut page, startup, series(summary));
    }
    if summary.has_calls {
        add_calls(&mut page, summary);
    }
    page.fact("Bytes in a page", summary.before.page_size().bytes());
    page
}

fn add_startup(page: &mut Page, startup: &StartupSummary, series: &[&str]) {
    let mut bars = Bars::new("Pages read as start-up goes on", series, "pages");
    for point in &startup.progress {
        let sides = std::iter::once(point.before).chain(point.after);
        let pages: Vec<f64> = sides.map(|side| side.pages as f64).collect();
        bars.bar(&point.label, &pages);
    }
    page.add(Section::from(bars).with_note(
        "The pages that hold a byte of a function that has run, once a run has called this share of its functions. \
         With several runs it is their mean, as are the figures above.",
    ));
    let headings = startup.headings();
    let counts = headings.iter().map(|heading| Column::count(heading));
    let mut table = Table::new(
        "Start-up of each run",
        std::iter::once(Column::text("Trace")).chain(counts),
    );
    for row in startup.rows() {
        let figures = row.figures().into_iter().map(Cell::from);
        table.row(std::iter::once(row.label.as_str().into()).chain(figures));
    }
    page.add(Section::from(table).with_note(
        "No layout reads less than the functions' own bytes. With read-ahead, each window of 128 KiB that holds \
         one of them counts whole, which is about what a cold start takes from the disk.",
    ));
}

fn add_calls(page: &mut Page, summary: &Summary<'_>) {
    let before = &summary.before;
    let graph = before.graph();
    let sides: Vec<Side<'_>> = match &summary.after {
        Some(after) => vec![(" before", before), (" after", after)],
        None => vec![("", before)],
    };
    let unmatched = graph.unresolved().percent_of(graph.total());
    page.fact("Calls", graph.total().calls)
        .fact("Unmatched", format!("{unmatched:.2}%"));

    let mut bars = Bars::new("Share of all calls", series(summary), "%");
    for (label, part) in [("far", Report::far as fn(&_) -> _), ("near", Report::near)] {
        let shares = sides
            .iter()
            .map(|(_, report)| part(report).percent_of(graph.total()));
        bars.bar(label, &shares.collect::<Vec<_>>());
    }
    page.add(Section::from(bars).with_note(FAR));
    add_heat_maps(page, &sides);

    match &summary.after {
        Some(after) => page
            .add(far_calls("Heaviest far calls before", before, |edge| {
                after.is_near(edge).then_some("now near")
            }))
            .add(far_calls("Heaviest far calls after", after, |edge| {
                before.is_near(edge).then_some("newly far")
            })),
        None => page.add(far_calls("Heaviest far calls", before, |_| None)),
    };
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
}

fn add_heat_maps(page: &mut Page, sides: &[Side<'_>]) {
    let size = sides[0].1.page_size().bytes();
    let heats: Vec<_> = sides
        .iter()
        .map(|(_, report)| report.heat(MAX_HOT_PAGES))
        .collect();
    let hottest = heats.iter().flatten().map(|page| page.calls).max();
    let with_cold = heats.iter().all(|heat| {
        let ends = heat.first().zip(heat.last());
        ends.is_none_or(|(first, last)| (last.address - first.address) / size <= MAX_CELLS)
    });
    for ((when, report), heat) in sides.iter().zip(&heats) {
        let map = HeatMap::new(&format!("Hot pages{when}"), "calls", hottest.unwrap_or(0));
        page.add(heat_map(map, report, heat, with_cold));
    }
}

fn heat_map(mut map: HeatMap, report: &Report<'_>, heat: &[PageHeat], with_cold: bool) -> Section {
    let size = report.page_size().bytes();
    let mut next = heat.first().map_or(0, |first| first.address);
    for page in heat {
        while with_cold && next < page.address {
            map.cell(&format!("{next:#x}"), 0);
            next += size;
        }
        let far = 100.0 * page.far_calls as f64 / page.calls as f64;
        let hottest = name(report, page.hottest);
        let label = format!("{:#x}, {far:.0}% far, mostly {hottest}", page.address);
        map.cell(&label, page.calls);
        next = page.address.saturating_add(size);
    }
    let others = if with_cold {
        "are blank"
    } else {
        "are left out"
    };
    let note = format!(
        "A hot page holds a byte of a function that calls or is called. Each is a coloured cell, in address order, \
         and its heat is the calls that those functions make and get. The pages between them {others}."
    );
    let left_out = report.hot_pages().saturating_sub(heat.len() as u64);
    Section::from(map)
        .with_note(&note)
        .with_left_out(left_out as usize)
        .ending_in("hot pages at the highest addresses")
}

/// The far calls of `report`, with a `mark` on those that the order changes.
fn far_calls(
    title: &str,
    report: &Report<'_>,
    mark: impl Fn(&Edge) -> Option<&'static str>,
) -> Section {
    let columns = [
        Column::text("Caller"),
        Column::text("Callee"),
        Column::count("Calls"),
        Column::share("Share").meaning("of all calls"),
        Column::count("Caller's bytes").meaning("above a page, all its calls are far"),
    ];
    let mut table = Table::new(title, columns);
    let symbols = report.graph().symbols();
    let total = report.graph().total().calls.max(1) as f64;
    for edge in report.far_edges().iter().take(MAX_ROWS) {
        let cells: [Cell; 5] = [
            name(report, edge.caller).into(),
            name(report, edge.callee).into(),
            edge.count.into(),
            (edge.count as f64 / total).into(),
            symbols[edge.caller].size().into(),
        ];
        match mark(edge) {
            Some(mark) => table.marked_row(cells, mark),
            None => table.row(cells),
        }
    }
    Section::from(table)
        .with_left_out(report.far_edges().len().saturating_sub(MAX_ROWS))
        .ending_in("lightest calls")
}
