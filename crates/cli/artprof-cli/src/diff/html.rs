//! The page for `diff`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pgokit_report::{Cell, Column, Page, Section, Table};

use super::report::Report;
use crate::text::package_and_class;

const COUNTED: [&str; 5] = [
    "Methods added",
    "Methods removed",
    "Methods changed",
    "Classes added",
    "Classes removed",
];

pub(super) fn page(report: &Report<'_>) -> Page {
    let mut page = Page::new(
        "ART profile comparison",
        &format!("{} → {}", report.before.file, report.after.file),
    );
    let (methods, classes) = (&report.methods, &report.classes);
    for (label, count) in COUNTED.into_iter().zip([
        methods.added,
        methods.removed,
        methods.changed,
        classes.added,
        classes.removed,
    ]) {
        page.fact(label, count);
    }
    page.fact("Compared by", report.compared_by);

    let mut frame = Table::new(
        "Checksums and order",
        [Column::text("What"), Column::text("Difference")],
    );
    for (heading, lines) in report.frame() {
        let same = lines.is_empty().then(|| "none".to_owned());
        lines
            .into_iter()
            .chain(same)
            .for_each(|line| frame.row([heading.into(), line.into()]));
    }
    page.add(frame);

    let mut changes = Table::new(
        "Methods and classes",
        ["Name", "Change", "Before", "After", "Dex"].map(Column::text),
    );
    let mut packages: BTreeMap<String, [usize; 5]> = BTreeMap::new();
    let mut left_out = 0;
    for change in report.changes.iter() {
        if let Some(name) = &change.name {
            let column = match (change.item, change.change) {
                ("method", "added") => 0,
                ("method", "removed") => 1,
                ("method", _) => 2,
                (_, "added") => 3,
                _ => 4,
            };
            packages
                .entry(package_and_class(name.split("->").next().unwrap_or(name)).0)
                .or_default()[column] += 1;
        }
        if changes.is_full() {
            left_out += 1;
            continue;
        }
        changes.row(
            [
                change.label(),
                change.change.to_owned(),
                change.before,
                change.after,
                change.dex.to_string(),
            ]
            .map(Cell::from),
        );
    }
    if !packages.is_empty() {
        let mut ranked: Vec<_> = packages.into_iter().collect();
        ranked.sort_by_key(|(_, counts)| Reverse(counts.iter().sum::<usize>()));
        let mut table = Table::new(
            "Packages",
            [Column::text("Package")]
                .into_iter()
                .chain(COUNTED.map(Column::count)),
        );
        ranked.into_iter().for_each(|(name, counts)| {
            table.row([name.into()].into_iter().chain(counts.map(Cell::from)))
        });
        page.add(table);
    }
    page.add(Section::from(changes).with_left_out(left_out).with_note(match report.is_doubtful() {
        true => "An index may mean something else in another build. Give both apps with --apk to compare by name.",
        false => "H is hot, S start-up and P post-start-up.",
    }));
    page
}
