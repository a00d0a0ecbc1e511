//! JIT listings.

use jit_diff::{AsmDiff, FileDelta, Listing, Options};

pub(crate) fn run(data: &[u8]) {
    let (base, diff) = (data, &data[data.len() / 3..]);
    if let (Ok(base), Ok(diff)) = (Listing::read(base), Listing::read(diff)) {
        let mut options = Options::default();
        options.normalize_types = true;
        let _ = FileDelta::new("file", base, diff, &options).is_changed();
    }
    let _ = AsmDiff::new(
        &String::from_utf8_lossy(base),
        &String::from_utf8_lossy(diff),
    )
    .unified(3);
}
