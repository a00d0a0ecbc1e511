//! `--html`.

use anyhow::Result;
use jit_diff::render::{Totals, percent, value};
use jit_diff::{
    AsmDiff, Comparison, DiffLine, FileDelta, Inventory, MethodRef, Metric, Presence, Report,
    Summary,
};
use pgokit_report::{Bars, Cell, Column, Diff, Page, Section, Table};

use crate::flags::Flags;

/// Each assembly diff means reading a method again, so only this many of the largest regressions
/// get one, and as many improvements.
const ASM_DIFFS: usize = 150;
const CONTEXT_LINES: usize = 6;
/// The upper ends, in percent, of the bands that methods are counted in.
const BANDS: [u32; 5] = [1, 5, 10, 25, 50];

/// The page of a comparison, with the same note and totals as its text.
pub(crate) fn comparison(subject: &str, report: &Report<'_>, flags: &Flags) -> Result<Page> {
    let mut page = Page::new("JIT listings compared", subject);
    if let Some(note) = &flags.note {
        page.fact("Note", note.as_str());
    }
    if let Some(filter) = &flags.filter {
        page.fact("Filter", filter.as_str());
    }
    for verdict in &report.verdicts {
        page.fact(
            if verdict.passed() { "Passed" } else { "Failed" },
            verdict.to_string(),
        );
    }
    for warning in report.comparison.warnings() {
        page.warn(&warning.to_string());
    }
    for summary in &report.summaries {
        add_totals(&mut page, summary, flags.style().totals_of(summary));
        if flags.geomean {
            add_geomeans(&mut page, summary);
        }
        page.add(methods(report.comparison, summary)?)
            .add(files(report.comparison, summary.metric))
            .add(distribution(summary));
    }
    add_files_without_figures(&mut page, report.comparison);
    if !report.asm_diffs.is_empty() {
        let mut table = Table::new(
            "Assembly diffs",
            [Column::text("Method"), Column::text("File")],
        );
        for (row, diff) in &report.asm_diffs {
            table.row_with(
                [(*row.method.name).into(), name(row.file)],
                side_by_side(diff),
            );
        }
        page.add(table);
    }
    Ok(page)
}

fn add_totals(page: &mut Page, summary: &Summary<'_>, totals: Totals) {
    let title = summary.metric.title();
    let remark = if totals.is_overridden {
        " (overridden)"
    } else {
        ""
    };
    let sign = if totals.delta > 0.0 { "+" } else { "" };
    let mut change = format!("{sign}{}", value(summary.metric, totals.delta));
    if totals.base > 0.0 {
        change += &format!(" ({sign}{})", percent(totals.delta / totals.base));
    }
    page.fact(&format!("{title}, base{remark}"), totals.base)
        .fact(&format!("{title}, diff{remark}"), totals.diff)
        .fact(&format!("{title}, change"), change)
        .fact("Methods improved", summary.methods.improved)
        .fact("Methods regressed", summary.methods.regressed);
}

fn add_geomeans(page: &mut Page, summary: &Summary<'_>) {
    for (mean, which) in [
        (summary.geomean, "common"),
        (summary.geomean_of_changed, "changed"),
    ] {
        let text = mean.map_or("none".to_owned(), |mean| format!("{:.6}", mean.ratio));
        page.fact(&format!("Geometric mean, {which} methods"), text);
    }
}

/// The files that changed or are missing without moving any total.
fn add_files_without_figures(page: &mut Page, comparison: &Comparison) {
    let mut text_only: Vec<_> = comparison
        .files()
        .iter()
        .filter_map(|file| Some((file, file.changed_lines()?)))
        .collect();
    text_only.sort_by_key(|&(_, lines)| std::cmp::Reverse(lines));
    if !text_only.is_empty() {
        let columns = [Column::text("File"), Column::count("Changed lines")];
        let mut table = Table::new("Files that changed only in text", columns);
        for (file, lines) in text_only {
            table.row([name(file), lines.into()]);
        }
        page.add(table);
    }
    if comparison.only_in_base().len() + comparison.only_in_diff().len() > 0 {
        let columns = [Column::text("File"), Column::text("Only in")];
        let mut table = Table::new("Files on one side only", columns);
        for path in comparison.only_in_base() {
            table.row([(*path.to_string_lossy()).into(), "base".into()]);
        }
        for path in comparison.only_in_diff() {
            table.row([(*path.to_string_lossy()).into(), "diff".into()]);
        }
        page.add(Section::from(table).with_note("They take no part in any figure."));
    }
}

fn name(file: &FileDelta) -> Cell {
    (*file.base_name()).into()
}

fn distribution(summary: &Summary<'_>) -> Section {
    // Improvements and regressions by band, and last the methods that only one side has.
    let mut counts = [[0.0; 2]; BANDS.len() + 2];
    for MethodRef { method, .. } in summary.changed_methods() {
        let percent = 100.0 * method.ratio(summary.metric).abs();
        let band = if method.presence == Presence::Both {
            BANDS.partition_point(|&end| f64::from(end) < percent)
        } else {
            BANDS.len() + 1
        };
        counts[band][usize::from(method.delta(summary.metric) > 0.0)] += 1.0;
    }
    let mut labels = Vec::new();
    let mut start = 0;
    for end in BANDS {
        labels.push(format!("{start} to {end}%"));
        start = end;
    }
    labels.push(format!("over {start}%"));
    labels.push("removed or added".to_owned());
    let mut bars = Bars::new(
        &format!("{}: methods by size of change", summary.metric.title()),
        &["regressed", "improved"],
        "",
    );
    for (label, [improved, regressed]) in labels.iter().zip(counts) {
        bars.bar(label, &[regressed, improved]);
    }
    bars.into()
}

fn change_columns() -> [Column; 4] {
    [
        Column::count("Base"),
        Column::count("Diff"),
        Column::change("Change"),
        Column::relative_change("Relative"),
    ]
}

fn change_cells(base: f64, diff: f64, delta: f64) -> [Cell; 4] {
    [
        base.into(),
        diff.into(),
        delta.into(),
        (base != 0.0).then(|| delta / base).into(),
    ]
}

fn files(comparison: &Comparison, metric: Metric) -> Section {
    let mut changed: Vec<_> = comparison
        .files()
        .iter()
        .map(|file| (file, file.delta(metric)))
        .filter(|&(_, delta)| delta != 0.0)
        .collect();
    changed.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let mut table = Table::new(
        &format!("{}: files", metric.title()),
        [Column::text("File")].into_iter().chain(change_columns()),
    );
    for &(file, delta) in &changed {
        table.row([name(file)].into_iter().chain(change_cells(
            file.base()[metric],
            file.diff()[metric],
            delta,
        )));
    }
    Section::from(table).with_note(&format!(
        "{} of {} pairs of files changed.",
        changed.len(),
        comparison.files().len()
    ))
}

fn methods(comparison: &Comparison, summary: &Summary<'_>) -> Result<Section> {
    let metric = summary.metric;
    let delta = |row: &MethodRef<'_>| row.method.delta(metric);
    let mut changed = summary.changed_methods().to_vec();
    changed.sort_by(|a, b| delta(b).abs().total_cmp(&delta(a).abs()));
    // Regressions lead, so that no number of larger improvements pushes them off the page.
    let (mut regressions, mut improvements): (Vec<_>, Vec<_>) =
        changed.into_iter().partition(|row| delta(row) > 0.0);
    let mut without_assembly = regressions.split_off(regressions.len().min(ASM_DIFFS));
    // A small method can be among the worst by percentage, as the text lists them.
    let by_ratio = summary.top_ratios.regressions.iter().take(ASM_DIFFS);
    let by_ratio: Vec<_> = by_ratio.map(|row| row.method).collect();
    regressions.extend(without_assembly.extract_if(.., |row| {
        by_ratio
            .iter()
            .any(|&method| std::ptr::eq(method, row.method))
    }));
    without_assembly.extend(improvements.split_off(improvements.len().min(ASM_DIFFS)));
    without_assembly.sort_by(|a, b| delta(b).abs().total_cmp(&delta(a).abs()));
    let with_assembly = [regressions, improvements].concat();

    let columns = [Column::text("Method"), Column::text("File")];
    let mut table = Table::new(
        &format!("{}: methods", metric.title()),
        columns.into_iter().chain(change_columns()),
    );
    let cells = |row: &MethodRef<'_>| {
        let change = change_cells(
            row.method.base.metrics[metric],
            row.method.diff.metrics[metric],
            delta(row),
        );
        [(*row.method.name).into(), name(row.file)]
            .into_iter()
            .chain(change)
    };
    for (row, diff) in with_assembly
        .iter()
        .zip(comparison.asm_diffs(&with_assembly)?)
    {
        table.row_with(cells(row), side_by_side(&diff));
    }
    for row in &without_assembly {
        table.row(cells(row));
    }
    let note = if without_assembly.is_empty() {
        "Open a row for its assembly.".to_owned()
    } else {
        format!(
            "The worst regressions come first, then the {ASM_DIFFS} largest improvements. Those rows open to their assembly. For another method, run again with --method NAME."
        )
    };
    Ok(Section::from(table).with_note(&note))
}

fn side_by_side(diff: &AsmDiff) -> Diff {
    let mut view = Diff::new("Assembly", "base", "diff");
    let is_same = |line: &DiffLine| matches!(line, DiffLine::Same { .. });
    let same = |view: &mut Diff, lines: &[DiffLine]| {
        for (base, diff) in lines.iter().filter_map(|line| line.base().zip(line.diff())) {
            view.same(base, diff);
        }
    };
    for run in diff.lines().chunk_by(|a, b| is_same(a) == is_same(b)) {
        if !is_same(&run[0]) {
            let (removed, added) =
                run.split_at(run.partition_point(|line| matches!(line, DiffLine::Removed(_))));
            for row in 0..removed.len().max(added.len()) {
                view.changed(
                    removed.get(row).and_then(DiffLine::base),
                    added.get(row).and_then(DiffLine::diff),
                );
            }
        } else if run.len() > 2 * CONTEXT_LINES + 1 {
            same(&mut view, &run[..CONTEXT_LINES]);
            view.gap();
            same(&mut view, &run[run.len() - CONTEXT_LINES..]);
        } else {
            same(&mut view, run);
        }
    }
    view
}

/// The page of `--tree`.
pub(crate) fn inventory(subject: &str, inventory: &Inventory) -> Page {
    let mut page = Page::new("JIT listings", subject);
    page.fact("Files", inventory.files().len())
        .fact("Methods", inventory.methods());
    for &metric in inventory.metrics() {
        let title = metric.title();
        let total = inventory.total(metric);
        let columns = |first| {
            [
                Column::text(first),
                Column::count(title),
                Column::share("Share"),
            ]
        };
        let cells = |name: &str, value: f64| [name.into(), value.into(), (value / total).into()];
        let mut files = Table::new(&format!("{title}: largest files"), columns("File"));
        for file in inventory.largest_files(metric) {
            files.row(cells(&file.name, file.totals[metric]));
        }
        let mut methods = Table::new(
            &format!("{title}: largest methods"),
            columns("Method").into_iter().chain([Column::text("File")]),
        );
        for row in inventory.largest_methods(metric) {
            methods.row(
                cells(row.name, row.method.metrics[metric])
                    .into_iter()
                    .chain([row.file.name.as_str().into()]),
            );
        }
        let note = "--count sets how many are listed.";
        page.fact(title, total)
            .add(Section::from(files).with_note(note))
            .add(Section::from(methods).with_note(note));
    }
    page
}
