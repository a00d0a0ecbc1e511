//! The page on one profile.

use std::cmp::Reverse;

use foldhash::HashMap;
use pgokit_report::{Column, Curve, MAX_ITEMS, Page, Section, Table};
use sample_profile::report::{Callers, FunctionRow, ProfileReport, kind_of};
use sample_profile::{Name, Profile, TrimCurve};

use crate::flame::flame_graph;
use crate::lines::{called_by, hottest_lines, line_counts, location, location_kind};
use crate::names::{name_cells, name_columns};
use crate::sources::Sources;

/// A flame graph of `profile`, and the functions of its `report` with their lines and callers.
pub fn profile_page(
    profile: &Profile,
    report: &ProfileReport<'_>,
    subject: &str,
    mut sources: Sources,
) -> Page {
    let keys = if report.context_sensitive {
        "Contexts"
    } else {
        "Functions"
    };
    let mut page = Page::new("Sample profile", subject);
    page.fact("Kind", kind_of(profile))
        .fact("Samples", report.total)
        .fact(keys, report.functions.len())
        .fact("Lines", report.lines)
        .fact("Hot from a count of", report.hot_threshold)
        .fact("Cold below a count of", report.cold_threshold)
        .add(flame_graph("Flame graph", profile));
    if report.context_sensitive {
        page.add(totals_by_function(profile, report));
    }
    page.add(functions(keys, profile, report, &mut sources));
    if let Some(curve) = report.trim_curve {
        page.add(curve_chart(curve));
    }
    for warning in sources.warnings() {
        page.warn(warning);
    }
    page
}

fn share(samples: u64, report: &ProfileReport<'_>) -> f64 {
    samples as f64 / report.total.max(1) as f64
}

fn functions(
    title: &str,
    profile: &Profile,
    report: &ProfileReport<'_>,
    sources: &mut Sources,
) -> Section {
    let mut columns = name_columns(report.context_sensitive);
    columns.extend([
        Column::share("Share"),
        Column::count("Samples").meaning("its total, with what was inlined into it"),
        Column::count("Head samples").meaning(
            "the calls to it that were seen, which may lack indirect ones. sampleprof show prints this after the total",
        ),
        Column::count("Entry count").meaning(
            "how often it was entered, as a compiler estimates that from its first line. --hot-func-list prints this as Entry sample",
        ),
        Column::text("Hottest line"),
        Column::count("Its count"),
    ]);
    // A context names its own caller, and the totals by function have the others.
    let callers = (!report.context_sensitive).then(|| {
        let shown = report.functions.iter().take(MAX_ITEMS);
        Callers::new(profile, shown.map(|function| function.record().name()))
    });
    let (location_heading, location_meaning) = location_kind(report.probe_based);
    let mut table = Table::new(title, columns);
    let mut functions = report.functions.iter();
    while !table.is_full()
        && let Some(&function) = functions.next()
    {
        let row = FunctionRow::new(function);
        let lines = hottest_lines(&[Some(function)]);
        let hottest = lines.rows.first().map(|line| {
            let in_profile = || format!("{} {}", location_heading.to_lowercase(), location(line));
            sources.file_and_line(line).unwrap_or_else(in_profile)
        });
        let mut cells = name_cells(function, report.context_sensitive);
        cells.extend([
            share(row.total, report).into(),
            row.total.into(),
            row.head.into(),
            row.entries.into(),
            hottest.into(),
            row.max_count.into(),
        ]);
        let mut details = vec![line_counts(&lines, location_heading, sources)];
        if let Some(callers) = &callers {
            let callers = callers.of(function.record().name());
            details.extend(called_by(&callers, "Samples inlined there"));
        }
        table.row_with_all(cells, details);
    }
    let about_source = if sources.has_lines() {
        "Source text is from the files as they were when this page was written, and is empty for files that were not found."
    } else {
        "For files, lines and source text, run sampleprof show with --binary PROGRAM and --html."
    };
    Section::from(table)
        .with_left_out(functions.len())
        .ending_in(&format!("coldest {}", title.to_lowercase()))
        .with_note(&format!(
            "Open a row for its lines, and for the callers that the profile knows. {location_meaning} {about_source}"
        ))
}

/// Each function's samples over all its contexts.
fn totals_by_function(profile: &Profile, report: &ProfileReport<'_>) -> Section {
    #[derive(Default)]
    struct Sum {
        samples: u64,
        contexts: usize,
    }
    let mut sums: HashMap<Name<'_>, Sum> = HashMap::default();
    for function in &report.functions {
        let sum = sums.entry(function.record().name()).or_default();
        sum.samples = sum.samples.saturating_add(function.record().total());
        sum.contexts += 1;
    }
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by_key(|(name, sum)| (Reverse(sum.samples), *name));
    let callers = Callers::new(profile, sums.iter().take(MAX_ITEMS).map(|(name, _)| *name));

    let columns = [
        Column::text("Function"),
        Column::share("Share"),
        Column::count("Samples"),
        Column::count("Contexts"),
    ];
    let mut table = Table::new("Totals by function", columns);
    let mut sums = sums.into_iter();
    while !table.is_full()
        && let Some((name, sum)) = sums.next()
    {
        let cells = [
            name.demangled().into(),
            share(sum.samples, report).into(),
            sum.samples.into(),
            sum.contexts.into(),
        ];
        match called_by(&callers.of(name), "Samples when called from there") {
            Some(callers) => table.row_with(cells, callers),
            None => table.row(cells),
        }
    }
    Section::from(table)
        .with_left_out(sums.len())
        .ending_in("coldest functions")
        .with_note("The sum of a function's contexts. Open a row for its callers.")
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
