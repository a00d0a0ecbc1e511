//! The comparison in llvm-profdata's words.

use std::cmp::Reverse;
use std::io::{self, Write};

use sample_profile::{FunctionOverlap, Overlap, Tally};

use super::Args;
use crate::columns::write_columns;
use crate::report::fraction;

pub(super) fn write(
    out: &mut dyn Write,
    args: &Args,
    overlap: &Overlap<'_>,
    listed: Vec<FunctionOverlap<'_>>,
) -> io::Result<()> {
    let (samples, paths) = (&overlap.samples, [args.base.display(), args.test.display()]);
    if samples.base == 0 || samples.test == 0 {
        let mut empty = paths
            .iter()
            .zip([samples.base, samples.test])
            .filter(|&(_, sum)| sum == 0);
        return empty.try_for_each(|(path, _)| {
            writeln!(out, "Sum of sample counts for profile {path} is 0.")
        });
    }
    writeln!(
        out,
        "Profile overlap information for base_profile: {} and test_profile: {}",
        paths[0], paths[1]
    )?;
    writeln!(
        out,
        "Program level:\n  Whole program profile similarity: {:.3}%",
        100.0 * overlap.similarity
    )?;
    writeln!(
        out,
        "  Whole program sample overlap: {:.3}%",
        100.0 * samples.overlap()
    )?;
    writeln!(
        out,
        "    percentage of samples unique in base profile: {:.3}%",
        100.0 * fraction(samples.base_only, samples.base)
    )?;
    writeln!(
        out,
        "    percentage of samples unique in test profile: {:.3}%",
        100.0 * fraction(samples.test_only, samples.test)
    )?;
    writeln!(
        out,
        "    total samples in base profile: {}\n    total samples in test profile: {}",
        samples.base, samples.test
    )?;
    tally(out, "Function", "functions", &overlap.functions)?;
    tally(out, "Hot-function", "hot functions", &overlap.hot_functions)?;
    tally(out, "Hot-block", "hot blocks", &overlap.hot_lines)?;
    details(out, overlap, listed)
}

fn tally(out: &mut dyn Write, title: &str, things: &str, tally: &Tally) -> io::Result<()> {
    writeln!(
        out,
        "  {title} overlap: {:.3}%\n    overlap {things}: {}",
        100.0 * tally.overlap(),
        tally.shared
    )?;
    writeln!(
        out,
        "    {things} unique in base profile: {}",
        tally.base_only
    )?;
    writeln!(
        out,
        "    {things} unique in test profile: {}",
        tally.test_only
    )
}

fn details(
    out: &mut dyn Write,
    overlap: &Overlap<'_>,
    mut rows: Vec<FunctionOverlap<'_>>,
) -> io::Result<()> {
    const COLUMNS: [usize; 9] = [0, 15, 30, 43, 53, 67, 81, 96, 111];
    const HEADINGS: [&str; 8] = [
        "Base weight",
        "Test weight",
        "Similarity",
        "Overlap",
        "Base unique",
        "Test unique",
        "Base samples",
        "Test samples",
    ];
    rows.sort_by_key(|function| Reverse(function.samples.base));
    if !rows.is_empty() {
        writeln!(out, "Function-level details:")?;
        write_columns(out, &COLUMNS, &HEADINGS, None)?;
    }
    for row in rows {
        let samples = &row.samples;
        let shares = [
            fraction(samples.base, overlap.samples.base),
            fraction(samples.test, overlap.samples.test),
            row.similarity,
            samples.overlap(),
            fraction(samples.base_only, samples.base),
            fraction(samples.test_only, samples.test),
        ];
        let cells: Vec<String> = shares
            .iter()
            .map(|share| format!("{:.2}%", 100.0 * share))
            .chain([samples.base, samples.test].map(|sum| sum.to_string()))
            .collect();
        write_columns(out, &COLUMNS, &cells, row.test)?;
    }
    Ok(())
}
