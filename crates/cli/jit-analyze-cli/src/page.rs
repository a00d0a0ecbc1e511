//! `--html`.

use anyhow::Result;
use jit_diff::{
    AsmDiff, Comparison, DiffLine, FileDelta, Inventory, MethodRef, Metric, Presence, Summary,
};
use pgokit_report::{Bars, Cell, Column, Diff, Page, Section, Table};

/// Each assembly diff means reading a method again, so only the largest changes get one.
const ASM_DIFFS: usize = 300;
const CONTEXT_LINES: usize = 6;
/// The upper ends, in percent, of the bands that methods are counted in.
const BANDS: [u32; 5] = [1, 5, 10, 25, 50];

/// The page of a comparison. `asked_for` are the diffs that other flags name.
pub(crate) fn comparison(
    subject: &str,
    comparison: &Comparison,
    summaries: &[Summary<'_>],
    asked_for: &[(MethodRef<'_>, AsmDiff)],
) -> Result<Page> {
    let mut page = Page::new("JIT listings compared", subject);
    for summary in summaries {
        let title = summary.metric.title();
        let relative = if summary.base > 0.0 {
            format!(" ({:+.2}%)", 100.0 * summary.delta / summary.base)
        } else {
            String::new()
        };
        page.fact(&format!("{title}, base"), summary.base)
            .fact(&format!("{title}, diff"), summary.diff);
        page.fact(
            "Change",
            format!("{:+}{relative}", (summary.delta * 100.0).round() / 100.0),
        );
        page.fact("Methods improved", summary.methods.improved)
            .fact("Methods regressed", summary.methods.regressed);
        page.add(distribution(summary))
            .add(files(comparison, summary.metric))
            .add(methods(comparison, summary)?);
    }
    if !asked_for.is_empty() {
        let mut table = Table::new(
            "Assembly diffs",
            [Column::text("Method"), Column::text("File")],
        );
        for (row, diff) in asked_for {
            table.row_with(
                [(*row.method.name).into(), name(row.file)],
                side_by_side(diff),
            );
        }
        page.add(table);
    }
    Ok(page)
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
    let labels = BANDS.iter().scan(0, |start, &end| {
        Some(format!("{} to {end}%", std::mem::replace(start, end)))
    });
    let labels = labels.chain([
        format!("over {}%", BANDS[BANDS.len() - 1]),
        "removed or added".to_owned(),
    ]);
    let mut bars = Bars::new(
        &format!("{}: methods by size of change", summary.metric.title()),
        &["regressed", "improved"],
        "",
    );
    labels
        .zip(counts)
        .for_each(|(label, [improved, regressed])| bars.bar(&label, &[regressed, improved]));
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
    let (metric, mut changed) = (summary.metric, summary.changed_methods().to_vec());
    changed.sort_by(|a, b| {
        b.method
            .delta(metric)
            .abs()
            .total_cmp(&a.method.delta(metric).abs())
    });
    let diffs = comparison.asm_diffs(&changed[..changed.len().min(ASM_DIFFS)])?;
    let mut table = Table::new(
        &format!("{}: methods", metric.title()),
        [Column::text("Method"), Column::text("File")]
            .into_iter()
            .chain(change_columns()),
    );
    for (index, MethodRef { file, method, .. }) in changed.iter().enumerate() {
        let cells = [(*method.name).into(), name(file)]
            .into_iter()
            .chain(change_cells(
                method.base.metrics[metric],
                method.diff.metrics[metric],
                method.delta(metric),
            ));
        match diffs.get(index) {
            Some(diff) => table.row_with(cells, side_by_side(diff)),
            None => table.row(cells),
        }
    }
    let note = if changed.len() > ASM_DIFFS {
        format!(
            "The {ASM_DIFFS} largest changes open to their assembly. For another method, run again with --method NAME."
        )
    } else {
        "Open a row for its assembly.".to_owned()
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
pub(crate) fn inventory(subject: &str, inventory: &Inventory, metrics: &[Metric]) -> Page {
    let mut page = Page::new("JIT listings", subject);
    page.fact("Files", inventory.files().len())
        .fact("Methods", inventory.methods());
    for &metric in metrics {
        let (title, total) = (metric.title(), inventory.total(metric));
        let columns = |first| {
            [
                Column::text(first),
                Column::count(title),
                Column::share("Share"),
            ]
        };
        let cells = |name: &str, value: f64| [name.into(), value.into(), (value / total).into()];
        let mut files = Table::new(&format!("{title}: largest files"), columns("File"));
        inventory
            .largest_files(metric)
            .iter()
            .for_each(|file| files.row(cells(&file.name, file.totals[metric])));
        let mut methods = Table::new(
            &format!("{title}: largest methods"),
            columns("Method").into_iter().chain([Column::text("File")]),
        );
        for (file, name, method) in inventory.largest_methods(metric) {
            methods.row(
                cells(name, method.metrics[metric])
                    .into_iter()
                    .chain([file.name.as_str().into()]),
            );
        }
        let note = "--count sets how many are listed.";
        page.fact(title, total)
            .add(Section::from(files).with_note(note))
            .add(Section::from(methods).with_note(note));
    }
    page
}
