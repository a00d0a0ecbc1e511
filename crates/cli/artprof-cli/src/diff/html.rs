//! The page for `diff`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pgokit_report::{Cell, Column, Page, Section, Table};

use super::report::{Change, Report};
use crate::text::{FLAG_LEGEND, package_and_class};

const COUNTED: [&str; 5] = [
    "Methods added",
    "Methods removed",
    "Methods changed",
    "Classes added",
    "Classes removed",
];

/// Which of [`COUNTED`] a change adds to.
fn column_of(change: &Change<'_>) -> usize {
    match (change.item, change.change) {
        ("method", "added") => 0,
        ("method", "removed") => 1,
        ("method", _) => 2,
        (_, "added") => 3,
        _ => 4,
    }
}

pub(super) fn page(report: &Report<'_>) -> Page {
    let mut page = Page::new(
        "ART profile comparison",
        &format!("{} → {}", report.before.file, report.after.file),
    );
    let Report {
        methods, classes, ..
    } = report;
    let totals = [
        methods.added,
        methods.removed,
        methods.changed,
        classes.added,
        classes.removed,
    ];
    for (label, total) in COUNTED.into_iter().zip(totals) {
        page.fact(label, total);
    }
    page.fact("Compared by", report.compared_by);
    let structure = report.structure();
    if !structure.is_empty() {
        page.add(structure_table(structure));
    }

    let mut changes = Table::new(
        "Methods and classes",
        ["Name", "Change", "Before", "After", "Dex"].map(Column::text),
    );
    let mut packages: BTreeMap<String, [usize; 5]> = BTreeMap::new();
    let mut left_out = 0;
    for change in report.changes.iter() {
        if let Some(name) = &change.name {
            let (package, _) = package_and_class(name.split("->").next().unwrap_or(name));
            packages.entry(package).or_default()[column_of(&change)] += 1;
        }
        if changes.is_full() {
            left_out += 1;
            continue;
        }
        let row = [
            change.label(),
            change.change.to_owned(),
            change.before,
            change.after,
            change.dex.to_string(),
        ];
        changes.row(row.map(Cell::from));
    }
    if !packages.is_empty() {
        page.add(package_table(packages));
    }
    if report.is_doubtful() {
        page.warn("An index may mean something else in another build. Give both apps with --apk to compare by name.");
    }
    page.add(
        Section::from(changes)
            .with_left_out(left_out)
            .with_note(FLAG_LEGEND),
    );
    page
}

fn structure_table(structure: Vec<(&'static str, Vec<String>)>) -> Table {
    let mut table = Table::new(
        "Checksums and order",
        [Column::text("What"), Column::text("Difference")],
    );
    for (heading, lines) in structure {
        if lines.is_empty() {
            table.row([heading.into(), "none".into()]);
        }
        for line in lines {
            table.row([heading.into(), line.into()]);
        }
    }
    table
}

fn package_table(packages: BTreeMap<String, [usize; 5]>) -> Table {
    let mut ranked: Vec<_> = packages.into_iter().collect();
    ranked.sort_by_key(|(_, counts)| Reverse(counts.iter().sum::<usize>()));
    let mut table = Table::new(
        "Packages",
        [Column::text("Package")]
            .into_iter()
            .chain(COUNTED.map(Column::count)),
    );
    for (name, counts) in ranked {
        table.row([name.into()].into_iter().chain(counts.map(Cell::from)));
    }
    table
}
