//! The summary, the hot functions, the symbol list and the section table.

use std::io::{self, Write};

use super::columns::write_columns;
use crate::format::binary::section::Section;
use crate::model::profile::Profile;
use crate::model::summary::Summary;
use crate::report::FunctionRow;
use crate::spelling::percent;

pub(super) fn write_symbols(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    if profile.symbols().len() > 0 {
        writeln!(out, "======== Dump profile symbol list ========")?;
    }
    for name in profile.symbols() {
        out.write_all(&name.to_text())?;
        writeln!(out)?;
    }
    Ok(())
}

/// As `ProfileSummary::printSummary` and `printDetailedSummary`.
pub(super) fn write_summary(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    writeln!(out, "Total functions: {}", summary.functions)?;
    writeln!(out, "Maximum function count: {}", summary.max_head)?;
    writeln!(out, "Maximum internal block count: 0")?;
    writeln!(out, "Total number of blocks: {}", summary.lines)?;
    writeln!(out, "Total count: {}", summary.total)?;
    writeln!(out, "Detailed summary:")?;
    for cutoff in &summary.cutoffs {
        // LLVM works this one out in single precision, which shows in the last digit.
        let of_lines = match summary.lines {
            0 => 0.0,
            all => 100.0 * cutoff.lines as f32 / all as f32,
        };
        let share = f64::from(cutoff.share) / 10_000.0;
        writeln!(
            out,
            "{} blocks ({of_lines:.2}%) with count >= {} account for {share}% of the total counts.",
            cutoff.lines, cutoff.min_count
        )?;
    }
    Ok(())
}

/// Lists the first `rows` functions that have a count of at least `threshold`, as
/// `showHotFunctionList`.
pub(super) fn write_hot_functions(
    out: &mut dyn Write,
    profile: &Profile,
    threshold: u64,
    rows: usize,
) -> io::Result<()> {
    const COLUMNS: [usize; 4] = [0, 24, 42, 58];
    const HEADINGS: [&str; 3] = [" Total sample (%)", "Max sample", "Entry sample"];
    let all_samples = profile.total();
    let mut hot_samples = 0_u64;
    let mut hot = Vec::new();
    for function in profile.functions() {
        if function.record().max_count() >= threshold {
            hot_samples = hot_samples.saturating_add(function.record().total());
            hot.push(function);
        }
    }
    writeln!(
        out,
        "{} out of {} functions with profile ({:.2}%) are considered hot functions (max sample >= {threshold}).",
        hot.len(),
        profile.len(),
        percent(hot.len() as u64, profile.len() as u64)
    )?;
    writeln!(
        out,
        "{hot_samples} out of {all_samples} profile counts ({:.2}%) are from hot functions.",
        percent(hot_samples, all_samples)
    )?;
    write_columns(out, &COLUMNS, &HEADINGS, None)?;
    for function in hot.into_iter().take(rows) {
        let row = FunctionRow::new(function);
        let cells = [
            format!(" {} ({:.2}%)", row.total, percent(row.total, all_samples)),
            row.max_count.to_string(),
            row.entries.to_string(),
        ];
        write_columns(out, &COLUMNS, &cells, Some(function))?;
    }
    Ok(())
}

/// Writes the [`sections`](crate::sections) of a file of `file_len` bytes, as
/// `llvm-profdata show --show-sec-info-only` does.
pub fn write_section_table(
    mut out: impl Write,
    sections: &[Section],
    file_len: u64,
) -> io::Result<()> {
    for section in sections {
        let Section { offset, size, .. } = section;
        let name = section.name();
        let flags = section.flag_names().join(",");
        writeln!(
            out,
            "{name} - Offset: {offset}, Size: {size}, Flags: {{{flags}}}"
        )?;
    }
    let header_len = sections.first().map_or(file_len, |first| first.offset);
    let sections_len: u64 = sections.iter().map(|section| section.size).sum();
    writeln!(out, "Header Size: {header_len}")?;
    writeln!(out, "Total Sections Size: {sections_len}")?;
    writeln!(out, "File Size: {file_len}")
}
