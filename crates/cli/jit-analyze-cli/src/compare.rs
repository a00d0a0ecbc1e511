//! Base against diff: read, report, and only then delete.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use jit_diff::{AsmDiff, Comparison, Deletion, MethodRef, Summary, render};

use crate::flags::Flags;
use crate::io::{is_closed_pipe, protect, show_warnings, with_progress, write_file, write_text};
use crate::{gate, page};

/// Everything that the outputs show.
struct Report<'c> {
    comparison: &'c Comparison,
    summaries: Vec<Summary<'c>>,
    asm_diffs: Vec<(MethodRef<'c>, AsmDiff)>,
    deletion: Option<Deletion>,
}

pub(crate) fn run(flags: &Flags, base: &Path, diff: &Path) -> Result<u8> {
    let mut clock = flags.common.apply();
    let comparison = with_progress(|progress| {
        Comparison::with_progress(base, diff, &flags.options(), progress)
    })?;
    clock.lap("read");
    show_warnings(comparison.warnings());
    let paired = comparison
        .files()
        .iter()
        .flat_map(|file| comparison.sources(file))
        .flatten();
    let one_sided = comparison
        .only_in_base()
        .map(|name| base.join(name))
        .chain(comparison.only_in_diff().map(|name| diff.join(name)));
    protect(flags, paired.chain(one_sided))?;
    let report = Report::new(flags, &comparison)?;
    clock.lap("rank");
    let written = match report.write(
        flags,
        &format!("base {}, diff {}", base.display(), diff.display()),
    ) {
        // The exit code is still wanted, but a report that nobody saw must delete nothing.
        Err(error) if is_closed_pipe(&error) => false,
        outcome => outcome.map(|()| true)?,
    };
    clock.lap("write");
    if let Some(deletion) = report.deletion.filter(|_| written && !flags.dry_run) {
        deletion.execute()?;
        clock.lap("delete");
    }
    if !flags.fail_above.is_empty() {
        return Ok(
            if gate::passes(&flags.fail_above, &flags.metrics, &comparison) {
                0
            } else {
                2
            },
        );
    }
    let changed = report
        .summaries
        .iter()
        .filter(|summary| summary.delta != 0.0)
        .count();
    Ok((changed.min(128) as u8).wrapping_neg())
}

impl<'c> Report<'c> {
    fn new(flags: &Flags, comparison: &'c Comparison) -> Result<Self> {
        let mut summaries: Vec<_> = flags
            .metrics
            .iter()
            .map(|&metric| comparison.summary(metric, flags.count))
            .collect();
        if flags.smallest() > 0 {
            summaries
                .iter_mut()
                .for_each(|summary| summary.list_smallest(flags.smallest()));
        }
        let mut methods = Vec::new();
        if let Some(name) = &flags.method {
            methods = comparison.find_methods(name);
            ensure!(
                !methods.is_empty(),
                "no method of the paired files has '{name}' in its name"
            );
        }
        if flags.asm_diffs {
            methods.extend(summaries.iter().flat_map(Summary::listed_methods));
        }
        let mut seen = HashSet::new();
        methods.retain(|row| seen.insert(std::ptr::from_ref(row.method)));
        let diffs = comparison.asm_diffs(&methods)?;
        let mut report = Self {
            comparison,
            summaries,
            asm_diffs: methods.into_iter().zip(diffs).collect(),
            deletion: None,
        };
        if (flags.retain_only_top_files || flags.retain_reported_files)
            && flags.count > 0
            && !comparison.files().is_empty()
        {
            report.deletion = Some(report.plan_deletion(flags)?);
        }
        Ok(report)
    }

    fn plan_deletion(&self, flags: &Flags) -> Result<Deletion> {
        let mut keep: Vec<_> = self
            .summaries
            .iter()
            .flat_map(Summary::listed_top_files)
            .collect();
        if flags.retain_reported_files {
            keep.extend(self.summaries.iter().flat_map(Summary::listed_files));
            keep.extend(self.asm_diffs.iter().map(|(row, _)| row.file));
        }
        if flags.retain_smallest {
            keep.extend(
                self.summaries
                    .iter()
                    .flat_map(|summary| &summary.smallest)
                    .map(|row| row.file),
            );
        }
        let deletion = self.comparison.plan_deletion(keep)?;
        if deletion.spared() > 0 {
            let spared = deletion.spared();
            pgokit_cli::warn(format_args!(
                "{spared} files stay: a link leads to them out of both trees, or a kept file needs them"
            ));
        }
        Ok(deletion)
    }

    fn write(&self, flags: &Flags, subject: &str) -> Result<()> {
        let style = flags.style();
        write_file(flags.md.as_deref(), |out| {
            self.summaries
                .iter()
                .try_for_each(|summary| render::markdown(&mut *out, summary, &style))?;
            self.asm_diffs.iter().try_for_each(|(row, diff)| {
                render::asm_diff_markdown(&mut *out, *row, diff, flags.context)
            })
        })?;
        write_file(flags.tsv.as_deref(), |out| {
            flags
                .metrics
                .iter()
                .try_for_each(|&metric| render::tsv(&mut *out, self.comparison, metric))
        })?;
        write_file(flags.json.as_deref(), |out| {
            render::json(out, self.comparison)
        })?;
        if let Some(path) = &flags.html {
            let page =
                page::comparison(subject, self.comparison, &self.summaries, &self.asm_diffs)?;
            write_file(Some(path), |out| page.write(out))?;
        }
        write_text(flags, |out| self.text(out, flags))
    }

    fn text(&self, out: &mut dyn Write, flags: &Flags) -> io::Result<()> {
        for (i, summary) in self.summaries.iter().enumerate() {
            if self.comparison.text_diffs() > 0 {
                writeln!(
                    out,
                    "Found {} files with textual diffs.",
                    self.comparison.text_diffs()
                )?;
            }
            if let (0, Some(deletion)) = (i, &self.deletion) {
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
            render::mismatches(&mut *out, self.comparison)?;
        }
        for (row, diff) in &self.asm_diffs {
            writeln!(out)?;
            render::asm_diff_text(&mut *out, *row, diff, flags.context)?;
        }
        let mut doomed = self
            .deletion
            .iter()
            .filter(|_| flags.dry_run)
            .flat_map(Deletion::paths);
        doomed.try_for_each(|path| writeln!(out, "Would delete {}", path.display()))
    }
}
