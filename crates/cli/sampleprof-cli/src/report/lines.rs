//! A function's counts by line.

use std::cmp::Reverse;

use foldhash::HashMap;
use pgokit_report::{Column, Section, Table};
use sample_profile::{Function, Line, Location, Name};

use super::names::demangled;

/// A function with more lines shows only its hottest.
const MAX_LINES: usize = 200;
const MAX_CALLS: usize = 4;

struct Row<'a, const SIDES: usize> {
    /// The inlinee that the line is in.
    inlinee: Option<u32>,
    line: Line<'a>,
    counts: [Option<u64>; SIDES],
}

/// A table with a column of counts for each of `sides`, which are one function in several profiles.
pub(crate) fn line_counts<const SIDES: usize>(
    sides: &[(&str, Option<Function<'_>>); SIDES],
) -> Section {
    // Each inlinee's caller, call site and name.
    let mut inlinees: Vec<(Option<u32>, Location, Name<'_>)> = Vec::new();
    let (mut rows, mut inlinee_index, mut row_index) = (
        Vec::<Row<'_, SIDES>>::new(),
        HashMap::default(),
        HashMap::default(),
    );
    let mut guids = HashMap::default();
    for (side, function) in sides
        .iter()
        .enumerate()
        .filter_map(|(side, (_, function))| Some((side, (*function)?)))
    {
        let mut path = vec![None];
        for record in function.record().walk() {
            if record.depth() > 0 {
                path.truncate(record.depth());
                let caller = path[record.depth() - 1];
                let guid = *guids
                    .entry(record.name())
                    .or_insert_with(|| record.name().guid());
                path.push(Some(
                    *inlinee_index
                        .entry((caller, record.call_site(), guid))
                        .or_insert_with(|| {
                            inlinees.push((caller, record.call_site(), record.name()));
                            inlinees.len() as u32 - 1
                        }),
                ));
            }
            let inlinee = path[record.depth()];
            for line in record.lines() {
                let row = *row_index
                    .entry((inlinee, line.location()))
                    .or_insert_with(|| {
                        rows.push(Row {
                            inlinee,
                            line,
                            counts: [None; SIDES],
                        });
                        rows.len() - 1
                    });
                rows[row].counts[side] = Some(line.count());
            }
        }
    }
    drop((inlinee_index, row_index));
    let mut shown: Vec<usize> = (0..rows.len()).collect();
    shown.sort_by_key(|&row| Reverse(rows[row].counts.iter().max()));
    shown.truncate(MAX_LINES);
    shown.sort_unstable();

    let counts = sides.iter().map(|(heading, _)| Column::count(heading));
    let mut table = Table::new(
        "Counts by line offset",
        [Column::text("Line")]
            .into_iter()
            .chain(counts)
            .chain([Column::text("Inlined from"), Column::text("Calls")]),
    );
    for Row {
        inlinee,
        line,
        counts,
    } in shown.iter().map(|&row| &rows[row])
    {
        let chain =
            std::iter::successors(*inlinee, |&inlinee| inlinees[inlinee as usize].0).take(32);
        let place = chain.fold(line.location().to_string(), |place, inlinee| {
            format!("{} › {place}", inlinees[inlinee as usize].1)
        });
        let calls: Vec<String> = line
            .calls()
            .take(MAX_CALLS)
            .map(|(name, count)| format!("{} ×{count}", demangled(name)))
            .collect();
        let names = [
            inlinee
                .map(|inlinee| demangled(inlinees[inlinee as usize].2))
                .into(),
            calls.join("\n").into(),
        ];
        table.row(
            [place.into()]
                .into_iter()
                .chain(counts.iter().map(|&count| count.into()))
                .chain(names),
        );
    }
    Section::from(table).with_left_out(rows.len() - shown.len())
}
