//! JIT listings.

use jit_diff::{AsmDiff, Comparison, Metric, Options};

use crate::file_of;

pub(crate) fn run(data: &[u8]) {
    // The two sides start and end alike, as real ones do, and differ in the middle.
    let shorter = [&data[..data.len() / 4], &data[data.len() / 2..]].concat();
    let (base, diff) = (file_of(data), file_of(&shorter));
    let mut options = Options::default();
    (options.normalize_types, options.threads) = (true, 1);
    if let Ok(comparison) = Comparison::new(&base, &diff, &options) {
        let summary = comparison.summary(Metric::CodeSize, 2);
        let _ = comparison.asm_diffs(&summary.listed_methods().collect::<Vec<_>>());
    }
    let _ = AsmDiff::new(
        &String::from_utf8_lossy(data),
        &String::from_utf8_lossy(&shorter),
    )
    .unified(3);
}
