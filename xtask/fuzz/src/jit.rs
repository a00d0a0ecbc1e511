//! JIT listings.

use jit_diff::{AsmDiff, Comparison, Metric, Options};

pub(crate) fn run(data: &[u8]) {
    // The two sides start and end alike, as real ones do, and differ in the middle.
    let shorter = [&data[..data.len() / 4], &data[data.len() / 2..]].concat();
    let options = Options::new().normalize_types(true).pair_tiers(true);
    if let Ok(comparison) = Comparison::from_texts([("a", data, &shorter[..])], &options) {
        let summary = comparison.summary(Metric::CodeSize, 2);
        let _ = comparison.asm_diffs(&summary.listed_methods().collect::<Vec<_>>());
    }
    let _ = AsmDiff::new(
        &String::from_utf8_lossy(data),
        &String::from_utf8_lossy(&shorter),
    )
    .unified(3);
}
