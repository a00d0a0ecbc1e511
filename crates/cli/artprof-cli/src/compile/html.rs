//! The page for `compile`.

use pgokit_report::{Cell, Column, Page, Section, Table};

use super::report::Report;
use crate::text::percent;

pub(super) fn page(report: &Report<'_>, subject: &str) -> Page {
    let mut page = Page::new("Baseline profile rules", subject);
    page.fact("Rules", report.rules)
        .fact("Matched", format!("{:.1}%", report.rounded_percent()))
        .fact("Unmatched", report.rules - report.matched_rules)
        .fact("Methods", report.methods)
        .fact("Classes", report.classes);
    if !report.warnings.is_empty() {
        let mut warnings = Table::new("Warnings", [Column::text("Warning")]);
        report
            .warnings
            .iter()
            .for_each(|warning| warnings.row([warning.as_str().into()]));
        page.add(warnings);
    }

    let mut sources = Table::new(
        "Rule files",
        [
            Column::text("File"),
            Column::count("Rules"),
            Column::count("Matched"),
            Column::share("Share"),
        ],
    );
    for source in &report.sources {
        let share = percent(source.matched_rules, source.rules) / 100.0;
        sources.row([
            source.file.as_str().into(),
            source.rules.into(),
            source.matched_rules.into(),
            share.into(),
        ]);
    }
    page.add(sources);

    let place = || [Column::text("File"), Column::count("Line")];
    let mut unmatched = Table::new(
        "Unmatched rules",
        ["Rule", "Nearest in the app"]
            .map(Column::text)
            .into_iter()
            .chain(place()),
    );
    let mut left_out = report.rules - report.matched_rules;
    // Finding a nearest miss takes time, so none is looked for once the table is full.
    for rule in report.unmatched.iter() {
        unmatched.row([
            rule.rule.into(),
            rule.nearest.into(),
            rule.file.into(),
            rule.line.into(),
        ]);
        left_out -= 1;
        if unmatched.is_full() {
            break;
        }
    }
    page.add(Section::from(unmatched).with_left_out(left_out));

    if let Some(counts) = &report.counts {
        let mut table = Table::new(
            "Matches of each rule",
            [Column::text("Rule"), Column::count("Matches")]
                .into_iter()
                .chain(place()),
        );
        counts.iter().for_each(|rule| {
            table.row([
                Cell::from(rule.rule),
                rule.matches.into(),
                rule.file.into(),
                rule.line.into(),
            ])
        });
        page.add(table);
    }
    page
}
