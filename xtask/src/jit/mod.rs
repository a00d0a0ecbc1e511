//! Tasks for JIT listings.

use crate::family::Family;

pub(crate) const FAMILY: Family = Family {
    name: "jit",
    e2e: &[],
    benches: &[],
    fixtures: None,
    recordings: None,
};
