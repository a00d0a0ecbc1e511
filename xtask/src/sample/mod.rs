//! Tasks for sample profiles.

use crate::family::Family;

pub(crate) const FAMILY: Family = Family {
    name: "sample",
    e2e: &[],
    benches: &[],
    fixtures: None,
    recordings: None,
};
