//! The page for `compile`.

use pgokit_report::{Cell, Column, Page, Section, Table};

use super::report::{PlacedRule, Report};
use crate::text::{FLAG_LEGEND, percent, percent_down};

pub(super) fn page(report: &Report<'_>, subject: &str) -> Page {
    let mut page = Page::new("Baseline profile rules", subject);
    page.fact("Rules", report.rules)
        .fact("Matched", percent_down(report.matched_rules, report.rules))
        .fact("Stale", report.stale_rules);
    for (label, count) in [
        ("Removed", report.removed_rules),
        ("Inlined", report.inlined_rules),
        ("Merged", report.merged_rules),
    ] {
        if count > 0 {
            page.fact(label, count);
        }
    }
    if let Some(profile) = &report.profile {
        page.fact("Methods", profile.methods)
            .fact("Classes", profile.classes);
    }
    for warning in &report.warnings {
        page.warn(warning);
    }
    page.add(sources(report)).add(unmatched(report));
    if let Some(counts) = &report.counts {
        let columns = [
            Column::text("Rule"),
            Column::count("Matches"),
            Column::text("File"),
            Column::count("Line"),
        ];
        let mut table = Table::new("Matches of each rule", columns);
        for count in counts.iter() {
            let PlacedRule { file, line, rule } = count.rule;
            table.row([
                Cell::from(rule),
                count.matches.into(),
                file.into(),
                line.into(),
            ]);
        }
        page.add(Section::from(table).with_note(FLAG_LEGEND));
    }
    page
}

fn sources(report: &Report<'_>) -> Table {
    let columns = [
        Column::text("File"),
        Column::count("Rules"),
        Column::count("Matched"),
        Column::share("Share"),
    ];
    let mut table = Table::new("Rule files", columns);
    for source in &report.sources {
        let share = percent(source.matched_rules, source.rules) / 100.0;
        table.row([
            source.file.as_str().into(),
            source.rules.into(),
            source.matched_rules.into(),
            share.into(),
        ]);
    }
    table
}

fn unmatched(report: &Report<'_>) -> Section {
    let columns = ["Rule", "Outcome", "Nearest in the app", "File"].map(Column::text);
    let mut table = Table::new(
        "Unmatched rules",
        columns.into_iter().chain([Column::count("Line")]),
    );
    let mut left_out = report.rules - report.matched_rules;
    for unmatched in report.unmatched.iter() {
        let PlacedRule { file, line, rule } = unmatched.rule;
        table.row([
            rule.into(),
            unmatched.outcome.to_string().into(),
            unmatched.nearest.into(),
            file.into(),
            line.into(),
        ]);
        left_out -= 1;
        // Finding a nearest miss takes time, so none is looked for once the table is full.
        if table.is_full() {
            break;
        }
    }
    Section::from(table)
        .with_left_out(left_out)
        .with_note(FLAG_LEGEND)
}
