//! The tables that a function's row opens to: its lines, and its callers.

use pgokit_report::{Cell, Column, Section, Table};
use sample_profile::report::{Caller, LineRow, LineTable};
use sample_profile::{Function, Line};

use crate::sources::Sources;

const MAX_LINES: usize = 200;
const MAX_CALL_TARGETS: usize = 50;
const MAX_CALLERS: usize = 50;

/// The hottest lines of one function in one or two profiles.
pub(crate) fn hottest_lines<'a>(sides: &[Option<Function<'a>>]) -> LineTable<'a> {
    LineTable::new(sides, MAX_LINES)
}

/// What the profile calls a place in a function, and the sentence that explains it.
pub(crate) fn location_kind(is_probe_based: bool) -> (&'static str, &'static str) {
    if is_probe_based {
        (
            "Probe",
            "A probe is the compiler's number for a block or a call; 4 › 2 is probe 2 of the function that was inlined at probe 4.",
        )
    } else {
        (
            "Offset",
            "Offset 5.1 is 5 lines below the function's first line, in the block with discriminator 1; 4 › 2 is offset 2 in the function that was inlined at offset 4.",
        )
    }
}

/// A row's location, after those of the calls that it was inlined through.
pub(crate) fn location(row: &LineRow<'_>) -> String {
    let mut steps = Vec::new();
    if row.skipped_call_sites > 0 {
        steps.push(format!("({} more)", row.skipped_call_sites));
    }
    steps.extend(row.call_sites.iter().map(ToString::to_string));
    steps.push(row.location.to_string());
    steps.join(" › ")
}

fn inlined_from(row: &LineRow<'_>) -> Cell {
    let is_inlined = !row.call_sites.is_empty();
    is_inlined.then(|| row.function.demangled()).into()
}

fn call_targets(line: Option<Line<'_>>) -> Cell {
    let mut calls = line.into_iter().flat_map(|line| line.calls());
    let shown = calls.by_ref().take(MAX_CALL_TARGETS);
    let mut texts: Vec<String> = shown
        .map(|(name, count)| format!("{} ×{count}", name.demangled()))
        .collect();
    match calls.count() {
        0 => {}
        rarer => texts.push(format!("and {rarer} rarer targets")),
    }
    Cell::lines(texts)
}

fn finish(table: Table, lines: &LineTable<'_>) -> Section {
    Section::from(table)
        .with_left_out(lines.left_out)
        .ending_in("coldest lines")
}

/// The lines of a function in one profile, with their source if that is known.
pub(crate) fn line_counts(
    lines: &LineTable<'_>,
    location_heading: &str,
    sources: &mut Sources,
) -> Section {
    let mut columns = Vec::new();
    if sources.has_lines() {
        columns.extend([Column::text("Line"), Column::text("Source")]);
    }
    columns.extend([
        Column::text(location_heading),
        Column::count("Count"),
        Column::text("Inlined from"),
        Column::text("Calls"),
    ]);
    let mut table = Table::new("Lines, hottest first", columns);
    let hottest = lines.rows.first().and_then(|row| row.count(0));
    for row in &lines.rows {
        let mut cells: Vec<Cell> = Vec::new();
        if sources.has_lines() {
            cells.push(sources.file_and_line(row).into());
            cells.push(sources.text(row).into());
        }
        cells.extend([
            location(row).into(),
            row.count(0).into(),
            inlined_from(row),
            call_targets(row.lines[0]),
        ]);
        if row.count(0) == hottest && hottest > Some(0) {
            table.marked_row(cells, "hottest");
        } else {
            table.row(cells);
        }
    }
    finish(table, lines)
}

/// The lines of a function in the base and the test profile.
pub(crate) fn line_changes(lines: &LineTable<'_>, location_heading: &str) -> Section {
    let columns = [
        Column::text(location_heading),
        Column::count("Base"),
        Column::count("Test"),
        Column::difference("Change"),
        Column::text("Inlined from"),
        Column::text("Calls in base"),
        Column::text("Calls in test"),
    ];
    let mut table = Table::new("Lines, hottest first", columns);
    for row in &lines.rows {
        let base = row.count(0);
        let test = row.count(1);
        table.row([
            location(row).into(),
            base.into(),
            test.into(),
            (i128::from(test.unwrap_or(0)) - i128::from(base.unwrap_or(0))).into(),
            inlined_from(row),
            call_targets(row.lines[0]),
            call_targets(row.lines[1]),
        ]);
    }
    finish(table, lines)
}

/// `samples_heading` names the samples that the profile keeps under a caller.
pub(crate) fn called_by(callers: &[Caller<'_>], samples_heading: &str) -> Option<Section> {
    if callers.is_empty() {
        return None;
    }
    let columns = [
        Column::text("Caller"),
        Column::count("Calls"),
        Column::count(samples_heading),
    ];
    let mut table = Table::new("Called by", columns);
    for caller in callers.iter().take(MAX_CALLERS) {
        table.row([
            caller.name.demangled().into(),
            caller.calls.into(),
            caller.samples.into(),
        ]);
    }
    let section = Section::from(table).with_left_out(callers.len().saturating_sub(MAX_CALLERS));
    Some(section.ending_in("rarest callers"))
}
