//! The reports as JSON and as web pages.

use std::path::Path;

use anyhow::Result;
use instr_profile::report::{OverlapReport, ProfileReport, covered_counters, readable_name};
use instr_profile::{Overlap, Profile, Record, Symbols, ValueKind};
use pgokit_cli::{ReportArgs, write_json, write_output};
use pgokit_report::{Bars, Column, Page, Section, Table};

const BARS: usize = 10;

/// Writes the reports on one pass of `profile`, which is the file at `path`.
pub(crate) fn write_profile_reports(
    reports: &ReportArgs,
    profile: &Profile,
    path: &Path,
    context_sensitive: bool,
) -> Result<()> {
    let report = std::cell::LazyCell::new(|| ProfileReport::new(profile, context_sensitive));
    if let Some(json) = &reports.json {
        write_json(json, "instr.profile", 1, &*report)?;
    }
    if let Some(html) = &reports.html {
        let page = profile_page(&report, &Symbols::new(profile), path);
        write_output(html, |out| Ok(page.write(out)?))?;
    }
    Ok(())
}

pub(crate) fn write_overlap_reports(
    reports: &ReportArgs,
    overlap: &Overlap<'_>,
    names: &[String; 2],
) -> Result<()> {
    if let Some(json) = &reports.json {
        write_json(json, "instr.overlap", 1, &OverlapReport::new(overlap))?;
    }
    if let Some(html) = &reports.html {
        write_output(html, |out| Ok(overlap_page(overlap, names).write(out)?))?;
    }
    Ok(())
}

fn profile_page(report: &ProfileReport<'_>, symbols: &Symbols<'_>, path: &Path) -> Page {
    let mut page = Page::new("Instrumentation profile", &path.to_string_lossy());
    page.fact("Level", report.level)
        .fact("Functions", report.functions.len())
        .fact("Functions that ran", report.covered_functions)
        .fact("Counters", report.counters)
        .fact("Counters that ran", report.covered_counters)
        .fact("Sum of counts", report.total)
        .fact("Hot from a count of", report.hot_threshold);
    let mut bars = Bars::new("Hottest functions", &["share"], "% of counts");
    for record in report.functions.iter().take(BARS) {
        bars.bar(
            &readable_name(record.name()),
            &[100.0 * report.share(record)],
        );
    }
    let columns = [
        Column::text("Function"),
        Column::share("Share"),
        Column::count("Sum of counts"),
        Column::count("Largest count"),
        Column::share("Counters that ran"),
    ];
    let mut table = Table::new("Functions", columns);
    let mut records = report.functions.iter();
    while !table.is_full()
        && let Some(record) = records.next()
    {
        let cells = [
            readable_name(record.name()).into(),
            report.share(record).into(),
            record.total().into(),
            record.max_count().into(),
            (covered_counters(record) as f64 / record.counts().len().max(1) as f64).into(),
        ];
        if record.is_covered() {
            table.row_with(cells, counts_table(record, symbols));
        } else {
            table.row(cells);
        }
    }
    let table = Section::from(table)
        .with_left_out(records.len())
        .ending_in("coldest functions");
    page.add(bars)
        .add(table.with_note("Open a row for its counters and value sites."));
    page
}

fn counts_table(record: &Record, symbols: &Symbols<'_>) -> Table {
    let mut table = Table::new(
        "Counts",
        [
            Column::text("Place"),
            Column::text("Value"),
            Column::count("Count"),
        ],
    );
    for (index, &count) in record.counts().iter().enumerate() {
        table.row([format!("counter {index}").into(), "".into(), count.into()]);
    }
    for (kind, place) in
        ValueKind::ALL
            .into_iter()
            .zip(["indirect call", "memory operation", "vtable site"])
    {
        for (index, site) in record.sites(kind).iter().enumerate() {
            for pair in site {
                let value = match (kind, symbols.name(pair.value)) {
                    (ValueKind::MemorySize, _) => format!("{} bytes", pair.value),
                    (_, Some(name)) => readable_name(name),
                    (_, None) => "outside the profile".to_owned(),
                };
                table.row([
                    format!("{place} {index}").into(),
                    value.into(),
                    pair.count.into(),
                ]);
            }
        }
    }
    table
}

fn overlap_page(overlap: &Overlap<'_>, [base, test]: &[String; 2]) -> Page {
    let whole = &overlap.scores;
    let mut page = Page::new("Profile overlap", &format!("base {base}, test {test}"));
    page.fact(
        "Overlap of counters",
        format!("{:.3}%", 100.0 * whole.overlap.counters),
    )
    .fact("Functions that match", overlap.matched)
    .fact("Functions that changed", overlap.mismatched)
    .fact("Functions only in the test", overlap.unique);
    let mut rows = Vec::new();
    for function in &overlap.by_function {
        let base_share = function.scores.base.counters / whole.base.counters.max(1.0);
        let test_share = function.scores.test.counters / whole.test.counters.max(1.0);
        rows.push((base_share, test_share, function));
    }
    rows.sort_by(|a, b| (b.1 - b.0).abs().total_cmp(&(a.1 - a.0).abs()));
    let mut bars = Bars::new("Largest changes", &["base", "test"], "% of counts");
    let columns = [
        Column::text("Function"),
        Column::share("Base"),
        Column::share("Test"),
        Column::points("Change").meaning("in percentage points of all counts"),
        Column::share("Overlap"),
    ];
    let mut table = Table::new("Functions that match and ran in the test", columns);
    for (rank, (base_share, test_share, function)) in rows.into_iter().enumerate() {
        let name = readable_name(function.test.name());
        if rank < BARS {
            bars.bar(&name, &[100.0 * base_share, 100.0 * test_share]);
        }
        table.row([
            name.into(),
            base_share.into(),
            test_share.into(),
            (test_share - base_share).into(),
            function.scores.overlap.counters.into(),
        ]);
    }
    page.add(bars)
        .add(Section::from(table).ending_in("functions that changed least"));
    page
}
