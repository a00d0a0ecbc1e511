//! Base against diff: read, report, and only then delete.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, bail};
use jit_diff::{Comparison, Deletion, Report, render};
use pgokit_cli::{Progress, note, warn};

use crate::flags::Flags;
use crate::outputs::{show_warnings, write_file};
use crate::page;

const PAST_THRESHOLD: u8 = 2;

pub(crate) fn run(flags: &Flags, base: &Path, diff: &Path) -> Result<u8> {
    let mut clock = flags.common.apply();
    flags.outputs.check(&[base, diff], &flags.options())?;
    let progress = Progress::items("reading", 0);
    let comparison = Comparison::new(base, diff, &flags.options().progress(progress.callback()))?;
    drop(progress);
    clock.lap("read");

    show_warnings(comparison.warnings());
    let report = comparison.report(&flags.report_options())?;
    // A refusal to delete is reported last, so that the reports are still written.
    let deletion = match flags.retention() {
        Some(retention) if !comparison.files().is_empty() => {
            report.plan_deletion(retention).map(Some)
        }
        _ => Ok(None),
    };
    clock.lap("rank");

    let subject = format!("base {}, diff {}", base.display(), diff.display());
    write_files(flags, &report, &subject)?;
    let planned = deletion.as_ref().unwrap_or(&None).as_ref();
    flags
        .outputs
        .write_text(|out| write_text(out, flags, &report, planned))?;
    clock.lap("write");

    if let Some(deletion) = deletion? {
        delete(flags, deletion)?;
        clock.lap("delete");
    }
    exit_code(&report)
}

fn delete(flags: &Flags, deletion: Deletion) -> Result<()> {
    if deletion.spared() > 0 {
        warn(format_args!(
            "{} files stay: a link leads to them out of both trees, or a kept file needs them",
            deletion.spared()
        ));
    }
    // The report names what was kept, so nothing goes unless all of it was delivered.
    if !flags.dry_run && !pgokit_cli::output_was_cut_off() {
        deletion.execute()?;
    }
    Ok(())
}

/// With thresholds, their verdict. Otherwise minus the number of changed totals, as the .NET tool.
fn exit_code(report: &Report<'_>) -> Result<u8> {
    if report.verdicts.is_empty() {
        let changed = report
            .summaries
            .iter()
            .filter(|summary| summary.delta != 0.0);
        return Ok((changed.count().min(128) as u8).wrapping_neg());
    }
    let mut code = 0;
    for verdict in report
        .verdicts
        .iter()
        .filter(|verdict| verdict.gap.is_none())
    {
        if verdict.passed() {
            note(verdict);
        } else {
            warn(verdict);
            code = PAST_THRESHOLD;
        }
    }
    if let Some(unmeasured) = report.verdicts.iter().find(|verdict| verdict.gap.is_some()) {
        bail!("{unmeasured}");
    }
    Ok(code)
}

fn write_files(flags: &Flags, report: &Report<'_>, subject: &str) -> Result<()> {
    let outputs = &flags.outputs;
    write_file(outputs.md.as_deref(), |out| {
        for summary in &report.summaries {
            render::markdown(&mut *out, summary, &flags.style())?;
        }
        for (row, diff) in &report.asm_diffs {
            render::asm_diff_markdown(&mut *out, *row, diff, flags.context)?;
        }
        Ok(())
    })?;
    write_file(outputs.tsv.as_deref(), |out| {
        for &metric in &flags.metrics {
            render::tsv(&mut *out, report.comparison, metric)?;
        }
        Ok(())
    })?;
    write_file(outputs.json.as_deref(), |out| {
        render::json(out, report.comparison)
    })?;
    if let Some(path) = &outputs.html {
        let page = page::comparison(subject, report, flags)?;
        write_file(Some(path), |out| page.write(out))?;
    }
    Ok(())
}

fn write_text(
    out: &mut dyn Write,
    flags: &Flags,
    report: &Report<'_>,
    deletion: Option<&Deletion>,
) -> io::Result<()> {
    let text_diffs = report.comparison.text_diffs();
    for (index, summary) in report.summaries.iter().enumerate() {
        if text_diffs > 0 {
            writeln!(out, "Found {text_diffs} files with textual diffs.")?;
        }
        if index == 0
            && let Some(deletion) = deletion
        {
            let verb = if flags.dry_run {
                "Would delete"
            } else {
                "Deleted"
            };
            writeln!(out, "{verb} {} .dasm files.", deletion.paths().len())?;
        }
        render::text(&mut *out, summary, &flags.style())?;
    }
    if flags.warn {
        render::mismatches(&mut *out, report.comparison)?;
    }
    for (row, diff) in &report.asm_diffs {
        writeln!(out)?;
        render::asm_diff_text(&mut *out, *row, diff, flags.context)?;
    }
    if flags.dry_run
        && let Some(deletion) = deletion
    {
        for path in deletion.paths() {
            writeln!(out, "Would delete {}", path.display())?;
        }
    }
    Ok(())
}
