//! The page on two profiles. What changed most comes first everywhere.

use pgokit_report::{Bars, Cell, Column, Page, Section, Table};
use sample_profile::report::OverlapReport;
use sample_profile::{FunctionOverlap, Overlap, Profile};

use crate::flame::flame_graph;
use crate::lines::{hottest_lines, line_changes, location_kind};
use crate::names::{name_cells, name_columns};

/// The page of `overlap` and its `report`. `test` is the second of the two profiles.
pub fn overlap_page(
    overlap: &Overlap<'_>,
    report: &OverlapReport<'_>,
    test: &Profile,
    subject: &str,
) -> Page {
    let percent = |share: f64| format!("{:.3}%", 100.0 * share);
    let mut page = Page::new("Profile overlap", subject);
    page.fact("Similarity", percent(overlap.similarity))
        .fact("Sample overlap", percent(overlap.samples.overlap()))
        .fact("Function overlap", percent(overlap.functions.overlap()))
        .fact(
            "Hot-function overlap",
            percent(overlap.hot_functions.overlap()),
        )
        .fact("Hot-block overlap", percent(overlap.hot_lines.overlap()))
        .fact("Base samples", overlap.samples.base)
        .fact("Test samples", overlap.samples.test);
    // First, so that its working memory is free again before the tables fill.
    let flame = flame_graph("Flame graph of the test profile", test);
    page.add(largest_changes(overlap, report));
    // With neither contexts nor inlinees, the totals would repeat the next table.
    let has_inlinees = |row: &FunctionOverlap<'_>| {
        let mut sides = row.base.iter().chain(&row.test);
        sides.any(|function| function.record().inlinees().next().is_some())
    };
    if test.is_context_sensitive() || overlap.by_function.iter().any(has_inlinees) {
        page.add(totals_by_function(overlap, report));
    }
    page.add(functions(overlap, report, test)).add(flame);
    page
}

/// The shares of all samples that `base` and `test` are.
fn shares(overlap: &Overlap<'_>, base: u64, test: u64) -> [f64; 2] {
    [
        base as f64 / overlap.samples.base.max(1) as f64,
        test as f64 / overlap.samples.test.max(1) as f64,
    ]
}

fn change_columns() -> [Column; 6] {
    [
        Column::count("Base samples"),
        Column::count("Test samples"),
        Column::difference("Change"),
        Column::share("Base share"),
        Column::share("Test share"),
        Column::points("Change in share")
            .meaning("in percentage points, so that profiles of different lengths compare"),
    ]
}

/// `None` stands for a profile that lacks the function.
fn change_cells(overlap: &Overlap<'_>, base: Option<u64>, test: Option<u64>) -> [Cell; 6] {
    let in_base = base.unwrap_or(0);
    let in_test = test.unwrap_or(0);
    let [base_share, test_share] = shares(overlap, in_base, in_test);
    [
        base.into(),
        test.into(),
        (i128::from(in_test) - i128::from(in_base)).into(),
        base_share.into(),
        test_share.into(),
        (test_share - base_share).into(),
    ]
}

fn largest_changes(overlap: &Overlap<'_>, report: &OverlapReport<'_>) -> Section {
    const BARS: usize = 6;
    let mut bars = Bars::new("Largest changes", &["base", "test"], "% of samples");
    for row in report.totals_by_function().iter().take(BARS) {
        let percents = shares(overlap, row.base, row.test).map(|share| 100.0 * share);
        bars.bar(&row.name.demangled(), &percents);
    }
    bars.into()
}

fn totals_by_function(overlap: &Overlap<'_>, report: &OverlapReport<'_>) -> Section {
    let columns = [Column::text("Function")]
        .into_iter()
        .chain(change_columns());
    let mut table = Table::new("Totals by function", columns);
    let mut rows = report.totals_by_function().iter();
    while !table.is_full()
        && let Some(row) = rows.next()
    {
        let change = change_cells(overlap, Some(row.base), Some(row.test));
        table.row([row.name.demangled().into()].into_iter().chain(change));
    }
    Section::from(table)
        .with_left_out(rows.len())
        .ending_in("functions that changed least")
        .with_note("A function's own lines, summed over all its contexts and inlined copies.")
}

fn functions(overlap: &Overlap<'_>, report: &OverlapReport<'_>, test: &Profile) -> Section {
    let has_contexts = test.is_context_sensitive();
    let title = if has_contexts {
        "Contexts"
    } else {
        "Functions"
    };
    let shift = |row: &FunctionOverlap<'_>| {
        let [base_share, test_share] = overlap.shares(row);
        (test_share - base_share).abs()
    };
    let mut rows = report.by_function().to_vec();
    rows.sort_by(|a, b| shift(b).total_cmp(&shift(a)));

    let mut columns = name_columns(has_contexts);
    columns.extend(change_columns());
    columns.push(
        Column::share("Similarity")
            .meaning("100% if its share and the spread of its counts over its lines are the same"),
    );
    let (location_heading, location_meaning) = location_kind(test.is_probe_based());
    let mut table = Table::new(title, columns);
    let mut rows = rows.into_iter();
    while !table.is_full()
        && let Some(row) = rows.next()
    {
        let mut cells = name_cells(row.function(), has_contexts);
        cells.extend(change_cells(
            overlap,
            row.base.map(|_| row.samples.base),
            row.test.map(|_| row.samples.test),
        ));
        cells.push(row.similarity.into());
        let lines = hottest_lines(&[row.base, row.test]);
        table.row_with(cells, line_changes(&lines, location_heading));
    }
    Section::from(table)
        .with_left_out(rows.len())
        .ending_in(&format!("{} that changed least", title.to_lowercase()))
        .with_note(&format!(
            "Samples include what was inlined. Open a row for its lines and calls. {location_meaning}"
        ))
}
