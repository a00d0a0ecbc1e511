//! The HTML pages on sample profiles. They are a crate of their own so that a program can draw them
//! without the command line, while `sample-profile` stays free of the page kit.

use foldhash::HashMap;
use pgokit_report::{Bars, Cell, Column, Curve, Flame, Page, Section, Table};
use sample_profile::report::{CallTree, LineTable, kind_of, readable_name};
use sample_profile::{Function, Overlap, Profile, Thresholds, TrimCurve};

const OPEN_A_ROW: &str = "Open a row for its counts by line.";

/// The page on one profile: a flame graph, and its hot functions with their lines.
pub fn profile_page(
    profile: &Profile,
    subject: &str,
    thresholds: Thresholds,
    curve: Option<&TrimCurve>,
) -> Page {
    let total = profile.total();
    let keys = if profile.is_context_sensitive() {
        "Contexts"
    } else {
        "Functions"
    };
    let mut page = Page::new("Sample profile", subject);
    page.fact("Kind", kind_of(profile))
        .fact("Samples", total)
        .fact(keys, profile.len())
        .fact("Lines", thresholds.summary(profile).lines)
        .fact("Hot from a count of", thresholds.hot_count(profile))
        .fact("Cold below a count of", thresholds.cold_count(profile))
        .add(flame_graph("Flame graph", profile));

    let columns = [
        Column::text("Function"),
        Column::share("Share"),
        Column::count("Samples"),
        Column::count("Entries"),
        Column::count("Hottest line"),
    ];
    let mut table = Table::new(&format!("Hot {}", keys.to_lowercase()), columns);
    let mut functions = profile.functions();
    while !table.is_full()
        && let Some(function) = functions.next()
    {
        let record = function.record();
        let cells = [
            readable_name(function).into(),
            (record.total() as f64 / total.max(1) as f64).into(),
            record.total().into(),
            function.head_estimate().into(),
            record.max_count().into(),
        ];
        table.row_with(cells, line_counts(&["Count"], &[Some(function)]));
    }
    page.add(
        Section::from(table)
            .with_left_out(functions.len())
            .with_note(OPEN_A_ROW),
    );
    if let Some(curve) = curve {
        page.add(curve_chart(curve));
    }
    page
}

/// The page on two profiles, of which `test` is the second.
pub fn overlap_page(overlap: &Overlap<'_>, test: &Profile, subject: &str) -> Page {
    const BARS: usize = 10;
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let mut page = Page::new("Profile overlap", subject);
    page.fact("Similarity", percent(overlap.similarity))
        .fact("Samples in common", percent(overlap.samples.overlap()))
        .fact("Functions in common", percent(overlap.functions.overlap()))
        .fact(
            "Hot functions in common",
            percent(overlap.hot_functions.overlap()),
        )
        .fact("Hot lines in common", percent(overlap.hot_lines.overlap()));
    // First, so that its working memory is free again before the table fills.
    let flame = flame_graph("Flame graph of the test profile", test);
    let mut rows = overlap.heaviest_first().into_iter();
    let mut bars = Bars::new("Heaviest functions", &["base", "test"], "% of samples");
    for row in rows.clone().take(BARS) {
        let shares = overlap.shares(row).map(|share| 100.0 * share);
        bars.bar(&readable_name(row.function()), &shares);
    }

    let columns = [
        Column::text("Function"),
        Column::share("Base"),
        Column::share("Test"),
        Column::share("Similarity"),
        Column::count("Base samples"),
        Column::count("Test samples"),
    ];
    let mut table = Table::new("Functions", columns);
    while !table.is_full()
        && let Some(row) = rows.next()
    {
        let [base_share, test_share] = overlap.shares(row);
        let cells = [
            readable_name(row.function()).into(),
            base_share.into(),
            test_share.into(),
            row.similarity.into(),
            row.base.map(|_| row.samples.base).into(),
            row.test.map(|_| row.samples.test).into(),
        ];
        table.row_with(cells, line_counts(&["Base", "Test"], &[row.base, row.test]));
    }
    let table = Section::from(table).with_left_out(rows.len());
    page.add(bars).add(table.with_note(OPEN_A_ROW)).add(flame);
    page
}

fn flame_graph(title: &str, profile: &Profile) -> Section {
    let tree = CallTree::new(profile);
    let mut flame = Flame::new(title, tree.samples(), "samples", &["function", "inlined"]);
    let mut boxes = HashMap::default();
    let mut nodes = tree.heaviest_first();
    while !flame.is_full()
        && let Some(node) = nodes.next()
    {
        let parent = node.parent.and_then(|parent| boxes.get(&parent).copied());
        let kind = usize::from(node.is_inlined);
        boxes.insert(
            node.id,
            flame.node(parent, &node.name.demangled(), node.samples, kind),
        );
    }
    Section::from(flame).with_left_out(nodes.len())
}

/// A table with a column of counts for each of `sides`, which are one function in several profiles.
fn line_counts(headings: &[&str], sides: &[Option<Function<'_>>]) -> Section {
    const MAX_LINES: usize = 200;
    const MAX_CALLS: usize = 4;
    let mut columns = vec![Column::text("Line")];
    columns.extend(headings.iter().map(|heading| Column::count(heading)));
    columns.extend([Column::text("Inlined from"), Column::text("Calls")]);
    let mut table = Table::new("Counts by line offset", columns);
    let lines = LineTable::new(sides, MAX_LINES);
    for mut row in lines.rows {
        row.call_sites.push(row.line.location());
        let place: Vec<String> = row.call_sites.iter().map(ToString::to_string).collect();
        let calls = row.line.calls().take(MAX_CALLS);
        let calls: Vec<String> = calls
            .map(|(name, count)| format!("{} ×{count}", name.demangled()))
            .collect();
        let mut cells = vec![Cell::from(place.join(" › "))];
        cells.extend(row.counts.into_iter().map(Cell::from));
        cells.push(row.inlinee.map(|name| name.demangled()).into());
        cells.push(calls.join("\n").into());
        table.row(cells);
    }
    Section::from(table).with_left_out(lines.left_out)
}

fn curve_chart(curve: &TrimCurve) -> Section {
    let mut chart = Curve::new(
        "Size against samples kept",
        "Size as extbinary (kB)",
        "Samples with their whole context (%)",
    );
    for point in &curve.points {
        let label = format!("K={}", point.frames);
        chart.point(&label, point.bytes as f64 / 1e3, 100.0 * point.samples_kept);
    }
    Section::from(chart).with_note(&format!(
        "When contexts with fewer than {} samples keep only their last K frames.",
        curve.threshold
    ))
}
