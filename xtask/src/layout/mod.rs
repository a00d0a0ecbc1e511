//! Tasks for code layout.

use crate::family::Family;

pub(crate) const FAMILY: Family = Family {
    name: "layout",
    e2e: &[],
    benches: &[],
    fixtures: None,
    recordings: None,
};
