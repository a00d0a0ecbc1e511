use std::io::{self, Write};

use super::number::{general, percent, relative, value};
use super::{MethodTally, RULE, Style};
use crate::{AsmDiff, Comparison, Inventory, MethodRef, Metric, Presence, Summary, Tally};

/// Writes the report of one metric.
pub fn text(mut out: impl Write, summary: &Summary<'_>, style: &Style) -> io::Result<()> {
    head(&mut out, summary, style)?;
    details(&mut out, summary, style)?;
    writeln!(out, "\n{RULE}")
}

pub(super) fn head(out: &mut impl Write, summary: &Summary<'_>, style: &Style) -> io::Result<()> {
    let (metric, unit) = (summary.metric, summary.metric.unit());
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
    let mut totals = |base: f64, diff: f64, remark: &str, delta: f64, shown: String| {
        writeln!(out, "Total {unit}s of base: {}{remark}", general(base))?;
        writeln!(out, "Total {unit}s of diff: {}{remark}", general(diff))?;
        writeln!(
            out,
            "Total {unit}s of delta: {shown} ({} of base)",
            percent(delta / base)
        )
    };
    if let Some((base, diff)) = style.totals {
        totals(
            base,
            diff,
            " (overridden on cmd)",
            diff - base,
            general(diff - base),
        )?;
    } else if summary.base == 0.0 {
        let diff = value(metric, summary.diff);
        writeln!(
            out,
            "Warning: the base metric is 0, the diff metric is {diff}, have you used a release version?"
        )?;
    } else {
        totals(
            summary.base,
            summary.diff,
            "",
            summary.delta,
            value(metric, summary.delta),
        )?;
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
            let mean = mean.map(|(mean, count)| {
                format!("{mean:.6} ({}, {count} methods)", percent(mean - 1.0))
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
    items
        .iter()
        .try_for_each(|item| writeln!(out, "    {}", row(item)))
}

fn method_row(metric: Metric, &MethodRef { file, method }: &MethodRef<'_>) -> String {
    let counts = match (method.base.count, method.diff.count) {
        (base, diff) if base != diff => format!(" ({base} base, {diff} diff methods)"),
        (count @ 2.., _) => format!(" ({count} methods)"),
        _ => String::new(),
    };
    let (delta, ratio) = (
        value(metric, method.delta(metric)),
        percent(method.ratio(metric)),
    );
    format!(
        "{delta:>8} ({ratio:>6} of base) : {} - {}{counts}",
        file.base_name(),
        method.name
    )
}

fn tally(
    out: &mut impl Write,
    what: &str,
    metric: Metric,
    tally: Tally,
    with_unchanged: bool,
) -> io::Result<()> {
    let Tally {
        improved,
        regressed,
        unchanged,
    } = tally;
    let (total, title) = (improved + regressed, metric.title());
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
    let (metric, unit) = (summary.metric, summary.metric.unit());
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
        &summary.smallest,
        |m| method_row(metric, m),
    )
}

fn top_lists(out: &mut impl Write, summary: &Summary<'_>, style: &Style) -> io::Result<()> {
    let (metric, units) = (summary.metric, format!("{}s", summary.metric.unit()));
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
    tally(out, "files", metric, summary.files, true)?;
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
    if style.method_tally != MethodTally::Omitted {
        tally(
            out,
            "methods",
            metric,
            summary.methods,
            style.method_tally == MethodTally::Full,
        )?;
    }
    if summary.text_only_count > 0 {
        writeln!(
            out,
            "\n{} files had text diffs but no metric diffs.",
            summary.text_only_count
        )?;
    }
    summary.text_only.iter().try_for_each(|file| {
        writeln!(
            out,
            "{} had {} diffs",
            file.base_name(),
            file.changed_lines().unwrap_or(0)
        )
    })
}

/// Lists the files and methods that only one side has.
pub fn mismatches(mut out: impl Write, comparison: &Comparison) -> io::Result<()> {
    for ((side, other), files) in [("base", "diff"), ("diff", "base")]
        .into_iter()
        .zip(&comparison.one_sided)
    {
        if !files.is_empty() {
            writeln!(
                out,
                "Warning: {} files in {side} but not in {other}.\n\nOnly in {side} files:",
                files.len()
            )?;
            files
                .iter()
                .try_for_each(|file| writeln!(out, "{}", file.display()))?;
        }
    }
    for file in comparison.files() {
        let halves = [
            ("Base", file.with(Presence::BaseOnly)),
            ("Diff", file.with(Presence::DiffOnly)),
        ];
        for (i, (side, methods)) in halves
            .into_iter()
            .filter(|(_, methods)| !methods.is_empty())
            .enumerate()
        {
            if i == 0 {
                writeln!(out, "Mismatched methods in {}", file.base_name())?;
            }
            writeln!(out, "{side}:")?;
            methods
                .iter()
                .try_for_each(|method| writeln!(out, "    {}", method.name))?;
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
        let (unit, total) = (metric.unit(), inventory.total(metric));
        let (methods, files) = (inventory.methods(), inventory.files().len());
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
            |(file, name, method)| {
                let count = if method.count > 1 {
                    format!(" ({} methods)", method.count)
                } else {
                    String::new()
                };
                format!(
                    "{} : {} - {name}{count}",
                    share(method.metrics[metric]),
                    file.name
                )
            },
        )?;
        writeln!(out, "\n{RULE}")?;
    }
    Ok(())
}
