//! The text report, line for line as jitutils' `Summarize` and `WarnFiles` print it.

use std::io::{self, Write};

use super::number::{general, percent, relative, value};
use super::style::{MethodCount, RULE, Style};
use crate::{AsmDiff, ChangeCounts, Comparison, Inventory, MethodRef, Metric, Presence, Summary};

/// Writes the report of one metric.
pub fn text(mut out: impl Write, summary: &Summary<'_>, style: &Style) -> io::Result<()> {
    head(&mut out, summary, style)?;
    details(&mut out, summary, style)?;
    writeln!(out, "\n{RULE}")
}

pub(super) fn head(out: &mut impl Write, summary: &Summary<'_>, style: &Style) -> io::Result<()> {
    let metric = summary.metric;
    let unit = metric.unit();
    if let Some(note) = &style.note {
        writeln!(out, "\n{note}")?;
    }
    let filter = style
        .filter
        .as_ref()
        .map(|filter| format!(" (using filter '{filter}')"));
    writeln!(
        out,
        "\nSummary of {} diffs:{}\n(Lower is better)\n",
        metric.title(),
        filter.unwrap_or_default()
    )?;
    let totals = style.totals_of(summary);
    let mut write_totals = |remark: &str, delta: String| {
        writeln!(
            out,
            "Total {unit}s of base: {}{remark}",
            general(totals.base)
        )?;
        writeln!(
            out,
            "Total {unit}s of diff: {}{remark}",
            general(totals.diff)
        )?;
        let share = percent(totals.delta / totals.base);
        writeln!(out, "Total {unit}s of delta: {delta} ({share} of base)")
    };
    if totals.is_overridden {
        write_totals(" (overridden on cmd)", general(totals.delta))?;
    } else if totals.base == 0.0 {
        let diff = value(metric, totals.diff);
        writeln!(
            out,
            "Warning: the base metric is 0, the diff metric is {diff}, have you used a release version?"
        )?;
    } else {
        write_totals("", value(metric, totals.delta))?;
        if summary.relative_delta != 0.0 {
            writeln!(
                out,
                "Total relative delta: {}",
                relative(summary.relative_delta)
            )?;
        }
    }
    for (subject, delta) in [
        ("diff", summary.delta),
        ("relative diff", summary.relative_delta),
    ] {
        if delta != 0.0 {
            writeln!(
                out,
                "    {subject} is {}.",
                if delta < 0.0 {
                    "an improvement"
                } else {
                    "a regression"
                }
            )?;
        }
    }
    if style.geomean {
        for (mean, which) in [
            (summary.geomean, "common"),
            (summary.geomean_of_changed, "changed"),
        ] {
            let mean = mean.map(|mean| {
                let change = percent(mean.ratio - 1.0);
                format!("{:.6} ({change}, {} methods)", mean.ratio, mean.methods)
            });
            writeln!(
                out,
                "Geometric mean of diff/base, {which} methods: {}",
                mean.as_deref().unwrap_or("none")
            )?;
        }
    }
    Ok(())
}

fn list<T>(
    out: &mut impl Write,
    heading: &str,
    items: &[T],
    row: impl Fn(&T) -> String,
) -> io::Result<()> {
    if !items.is_empty() {
        writeln!(out, "\n{heading}:")?;
    }
    for item in items {
        writeln!(out, "    {}", row(item))?;
    }
    Ok(())
}

fn method_row(metric: Metric, &MethodRef { file, method }: &MethodRef<'_>) -> String {
    let counts = match (method.base.count, method.diff.count) {
        (base, diff) if base != diff => format!(" ({base} base, {diff} diff methods)"),
        (count @ 2.., _) => format!(" ({count} methods)"),
        _ => String::new(),
    };
    let delta = value(metric, method.delta(metric));
    let ratio = percent(method.ratio(metric));
    format!(
        "{delta:>8} ({ratio:>6} of base) : {} - {}{counts}",
        file.base_name(),
        method.name
    )
}

fn change_counts(
    out: &mut impl Write,
    what: &str,
    metric: Metric,
    counts: ChangeCounts,
    with_unchanged: bool,
) -> io::Result<()> {
    let ChangeCounts {
        improved,
        regressed,
        unchanged,
    } = counts;
    let total = improved + regressed;
    let title = metric.title();
    let ending = if with_unchanged {
        format!(", {unchanged} unchanged")
    } else {
        String::new()
    };
    writeln!(
        out,
        "\n{total} total {what} with {title} differences ({improved} improved, {regressed} regressed){ending}."
    )
}

pub(super) fn details(
    out: &mut impl Write,
    summary: &Summary<'_>,
    style: &Style,
) -> io::Result<()> {
    let metric = summary.metric;
    let unit = metric.unit();
    writeln!(out)?;
    if summary.removed.methods + summary.added.methods > 0 {
        let net = general(summary.added.total - summary.removed.total);
        writeln!(
            out,
            "\nTotal {unit} diff includes {net} {unit}s from reconciling methods"
        )?;
        for (side, unique) in [("Base", summary.removed), ("Diff", summary.added)] {
            let total = value(metric, unique.total);
            writeln!(
                out,
                "\t{side} had {:4} unique methods, {total:>8} unique {unit}s",
                unique.methods
            )?;
        }
    }
    if !style.totals_only {
        top_lists(out, summary, style)?;
    }
    list(
        out,
        &format!("Smallest methods with differences ({unit}s)"),
        &summary.smallest(style.smallest),
        |m| method_row(metric, m),
    )
}

fn top_lists(out: &mut impl Write, summary: &Summary<'_>, style: &Style) -> io::Result<()> {
    let metric = summary.metric;
    let units = format!("{}s", metric.unit());
    for (way, files) in [
        ("regressions", &summary.top_files.regressions),
        ("improvements", &summary.top_files.improvements),
    ] {
        list(out, &format!("Top file {way} ({units})"), files, |file| {
            let delta = file.delta(metric);
            format!(
                "{:>8} : {} ({} of base)",
                value(metric, delta),
                file.diff_name(),
                percent(delta / file.base()[metric])
            )
        })?;
    }
    change_counts(out, "files", metric, summary.files, true)?;
    for (by, top) in [
        (&*units, &summary.top_methods),
        ("percentages", &summary.top_ratios),
    ] {
        for (way, methods) in [
            ("regressions", &top.regressions),
            ("improvements", &top.improvements),
        ] {
            list(out, &format!("Top method {way} ({by})"), methods, |m| {
                method_row(metric, m)
            })?;
        }
    }
    if style.method_count != MethodCount::Omitted {
        change_counts(
            out,
            "methods",
            metric,
            summary.methods,
            style.method_count == MethodCount::Full,
        )?;
    }
    if summary.text_only_count > 0 {
        writeln!(
            out,
            "\n{} files had text diffs but no metric diffs.",
            summary.text_only_count
        )?;
    }
    for file in &summary.text_only {
        let lines = file.changed_lines().unwrap_or(0);
        writeln!(out, "{} had {lines} diffs", file.base_name())?;
    }
    Ok(())
}

/// Lists the files and methods that only one side has.
pub fn mismatches(mut out: impl Write, comparison: &Comparison) -> io::Result<()> {
    let [only_in_base, only_in_diff] = &comparison.one_sided;
    for (side, other, files) in [
        ("base", "diff", only_in_base),
        ("diff", "base", only_in_diff),
    ] {
        if files.is_empty() {
            continue;
        }
        writeln!(
            out,
            "Warning: {} files in {side} but not in {other}.",
            files.len()
        )?;
        writeln!(out, "\nOnly in {side} files:")?;
        for file in files {
            writeln!(out, "{}", file.display())?;
        }
    }
    for file in comparison.files() {
        let removed = file.with(Presence::BaseOnly);
        let added = file.with(Presence::DiffOnly);
        if !removed.is_empty() || !added.is_empty() {
            writeln!(out, "Mismatched methods in {}", file.base_name())?;
        }
        for (side, methods) in [("Base", removed), ("Diff", added)] {
            if !methods.is_empty() {
                writeln!(out, "{side}:")?;
            }
            for method in methods {
                writeln!(out, "    {}", method.name)?;
            }
        }
    }
    Ok(())
}

/// Writes the unified diff of one method, with `context` lines around each change.
pub fn asm_diff_text(
    mut out: impl Write,
    of: MethodRef<'_>,
    diff: &AsmDiff,
    context: usize,
) -> io::Result<()> {
    writeln!(
        out,
        "--- base: {} - {}",
        of.file.base_name(),
        of.method.name
    )?;
    writeln!(
        out,
        "+++ diff: {} - {}",
        of.file.diff_name(),
        of.method.name
    )?;
    match diff.unified(context) {
        hunks if hunks.is_empty() => writeln!(
            out,
            "No differences, apart from any in addresses and label numbers."
        ),
        hunks => out.write_all(hunks.as_bytes()),
    }
}

/// Writes the totals and the largest files and methods of one tree, for each of its metrics.
pub fn inventory_text(mut out: impl Write, inventory: &Inventory) -> io::Result<()> {
    for &metric in &inventory.metrics {
        let unit = metric.unit();
        let total = inventory.total(metric);
        let methods = inventory.methods();
        let files = inventory.files().len();
        let share = |part: f64| {
            format!(
                "{:>8} ({:>7} of total)",
                value(metric, part),
                percent(part / total)
            )
        };
        writeln!(out, "\nSummary of {}:\n", metric.title())?;
        writeln!(
            out,
            "Total {unit}s: {} in {methods} methods of {files} files",
            value(metric, total)
        )?;
        list(
            &mut out,
            &format!("Largest files ({unit}s)"),
            &inventory.largest_files(metric),
            |file| format!("{} : {}", share(file.totals[metric]), file.name),
        )?;
        list(
            &mut out,
            &format!("Largest methods ({unit}s)"),
            &inventory.largest_methods(metric),
            |row| {
                let count = match row.method.count {
                    count @ 2.. => format!(" ({count} methods)"),
                    _ => String::new(),
                };
                let share = share(row.method.metrics[metric]);
                format!("{share} : {} - {}{count}", row.file.name, row.name)
            },
        )?;
        writeln!(out, "\n{RULE}")?;
    }
    Ok(())
}
