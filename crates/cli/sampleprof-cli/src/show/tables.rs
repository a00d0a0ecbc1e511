//! The summary, hot list, symbol list and section table, in llvm-profdata's words.

use std::io::{self, Write};

use sample_profile::{Profile, Section, Summary};

use crate::columns::write_columns;
use crate::report::fraction;

pub(super) fn symbols(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    if profile.symbols().len() > 0 {
        writeln!(out, "======== Dump profile symbol list ========")?;
    }
    profile
        .symbols()
        .try_for_each(|name| out.write_all(&[&name.to_text(), &b"\n"[..]].concat()))
}

pub(super) fn summary(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    writeln!(
        out,
        "Total functions: {}\nMaximum function count: {}",
        summary.functions, summary.max_head
    )?;
    writeln!(
        out,
        "Maximum internal block count: 0\nTotal number of blocks: {}",
        summary.lines
    )?;
    writeln!(out, "Total count: {}\nDetailed summary:", summary.total)?;
    for cutoff in &summary.cutoffs {
        // LLVM works this one out in single precision, which shows in the last digit.
        let of_lines = if summary.lines == 0 {
            0.0
        } else {
            100.0 * cutoff.lines as f32 / summary.lines as f32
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

/// Lists the functions that have a hot line: the first `limit` of them, or all if that is 0.
pub(super) fn hot_functions(
    out: &mut dyn Write,
    profile: &Profile,
    summary: &Summary,
    limit: usize,
) -> io::Result<()> {
    const COLUMNS: [usize; 4] = [0, 24, 42, 58];
    let threshold = summary.threshold(Summary::HOT_SHARE).unwrap_or(0);
    let all = profile.total();
    let hot: Vec<_> = profile
        .functions()
        .map(|function| (function, function.record().max_count()))
        .filter(|&(_, max)| max >= threshold)
        .collect();
    let in_hot = hot.iter().fold(0, |sum, (function, _)| {
        function.record().total().saturating_add(sum)
    });
    let share = 100.0 * fraction(hot.len() as u64, profile.len() as u64);
    writeln!(
        out,
        "{} out of {} functions with profile ({share:.2}%) are considered hot functions (max sample >= {threshold}).",
        hot.len(),
        profile.len()
    )?;
    writeln!(
        out,
        "{in_hot} out of {all} profile counts ({:.2}%) are from hot functions.",
        100.0 * fraction(in_hot, all)
    )?;
    write_columns(
        out,
        &COLUMNS,
        &[" Total sample (%)", "Max sample", "Entry sample"],
        None,
    )?;
    for (function, max) in hot.iter().take(if limit == 0 { usize::MAX } else { limit }) {
        let total = function.record().total();
        let cells = [
            format!(" {total} ({:.2}%)", 100.0 * fraction(total, all)),
            max.to_string(),
            function.head_estimate().to_string(),
        ];
        write_columns(out, &COLUMNS, &cells, Some(*function))?;
    }
    Ok(())
}

pub(super) fn sections(
    out: &mut dyn Write,
    sections: &[Section],
    file_size: usize,
) -> io::Result<()> {
    for section in sections {
        writeln!(
            out,
            "{} - Offset: {}, Size: {}, Flags: {{{}}}",
            section.name(),
            section.offset,
            section.size,
            section.flag_names().join(",")
        )?;
    }
    writeln!(
        out,
        "Header Size: {}",
        sections
            .first()
            .map_or(file_size as u64, |first| first.offset)
    )?;
    writeln!(
        out,
        "Total Sections Size: {}",
        sections.iter().map(|section| section.size).sum::<u64>()
    )?;
    writeln!(out, "File Size: {file_size}")
}
