//! The comparison as JSON and as a page.

use anyhow::Result;
use pgokit_cli::{write_json, write_output};
use pgokit_report::{Bars, Column, Page, Section, Table};
use sample_profile::{Function, FunctionOverlap, Overlap, Profile, Tally};
use serde::Serialize;

use super::Args;
use crate::report::{Key, flame_graph, fraction, label, line_counts};

pub(super) fn write(args: &Args, overlap: &Overlap<'_>, test: &Profile) -> Result<()> {
    let shares = |function: &FunctionOverlap<'_>| {
        [
            fraction(function.samples.base, overlap.samples.base),
            fraction(function.samples.test, overlap.samples.test),
        ]
    };
    let heaviest_first = || {
        let mut rows: Vec<Row<'_>> = overlap
            .by_function
            .iter()
            .filter_map(|row| {
                Some(Row {
                    function: row.test.or(row.base)?,
                    shares: shares(row),
                    overlap: row,
                })
            })
            .collect();
        rows.sort_by(|a, b| (b.shares[0] + b.shares[1]).total_cmp(&(a.shares[0] + a.shares[1])));
        rows
    };
    if let Some(path) = &args.reports.json {
        write_json(
            path,
            "sample.overlap",
            1,
            &to_json(overlap, &heaviest_first()),
        )?;
    }
    if let Some(path) = &args.reports.html {
        let page = to_page(args, overlap, &heaviest_first(), test);
        write_output(path, |out| Ok(page.write(out)?))?;
    }
    Ok(())
}

struct Row<'a> {
    function: Function<'a>,
    /// Of all samples in the base and in the test profile.
    shares: [f64; 2],
    overlap: &'a FunctionOverlap<'a>,
}

#[derive(Serialize)]
struct JsonTally {
    base: u64,
    base_only: u64,
    either: u64,
    shared: u64,
    test: u64,
    test_only: u64,
}

impl From<Tally> for JsonTally {
    fn from(tally: Tally) -> Self {
        let Tally {
            base,
            base_only,
            either,
            shared,
            test,
            test_only,
            ..
        } = tally;
        Self {
            base,
            base_only,
            either,
            shared,
            test,
            test_only,
        }
    }
}

fn to_json<'a>(overlap: &Overlap<'_>, rows: &[Row<'a>]) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    struct JsonRow<'a> {
        in_base: bool,
        in_test: bool,
        name: Key<'a>,
        samples: JsonTally,
        similarity: f64,
    }
    #[derive(Serialize)]
    struct Report<'a> {
        by_function: Vec<JsonRow<'a>>,
        functions: JsonTally,
        hot_functions: JsonTally,
        hot_lines: JsonTally,
        samples: JsonTally,
        similarity: f64,
    }
    let row = |row: &Row<'a>| JsonRow {
        in_base: row.overlap.base.is_some(),
        in_test: row.overlap.test.is_some(),
        name: Key::Exact(row.function),
        samples: row.overlap.samples.into(),
        similarity: row.overlap.similarity,
    };
    Report {
        by_function: rows.iter().map(row).collect(),
        functions: overlap.functions.into(),
        hot_functions: overlap.hot_functions.into(),
        hot_lines: overlap.hot_lines.into(),
        samples: overlap.samples.into(),
        similarity: overlap.similarity,
    }
}

fn to_page(args: &Args, overlap: &Overlap<'_>, rows: &[Row<'_>], test: &Profile) -> Page {
    const BARS: usize = 10;
    let mut page = Page::new(
        "Profile overlap",
        &format!("base {}, test {}", args.base.display(), args.test.display()),
    );
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    page.fact("Similarity", percent(overlap.similarity));
    for (things, tally) in [
        ("Samples", &overlap.samples),
        ("Functions", &overlap.functions),
        ("Hot functions", &overlap.hot_functions),
        ("Hot lines", &overlap.hot_lines),
    ] {
        page.fact(&format!("{things} in common"), percent(tally.overlap()));
    }
    // First, so that its working memory is free again before the table fills.
    let flame = flame_graph("Flame graph of the test profile", test);
    let mut bars = Bars::new("Heaviest functions", &["base", "test"], "% of samples");
    rows.iter()
        .take(BARS)
        .for_each(|row| bars.bar(&label(row.function), &row.shares.map(|share| 100.0 * share)));

    let columns = [
        Column::text("Function"),
        Column::share("Base"),
        Column::share("Test"),
        Column::share("Similarity"),
        Column::count("Base samples"),
        Column::count("Test samples"),
    ];
    let (mut table, mut rest) = (Table::new("Functions", columns), rows.iter());
    while !table.is_full()
        && let Some(Row {
            function,
            shares,
            overlap,
        }) = rest.next()
    {
        let (base, test) = (
            overlap.base.map(|_| overlap.samples.base),
            overlap.test.map(|_| overlap.samples.test),
        );
        let cells = [
            label(*function).into(),
            shares[0].into(),
            shares[1].into(),
            overlap.similarity.into(),
            base.into(),
            test.into(),
        ];
        table.row_with(
            cells,
            line_counts(&[("Base", overlap.base), ("Test", overlap.test)]),
        );
    }
    page.add(bars).add(
        Section::from(table)
            .with_left_out(rest.len())
            .with_note("Open a row for its counts by line."),
    );
    page.add(flame);
    page
}
