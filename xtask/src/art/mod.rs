//! Tasks for ART profiles.

use crate::family::Family;

pub(crate) const FAMILY: Family = Family {
    name: "art",
    e2e: &[],
    benches: &[],
    fixtures: None,
    recordings: None,
};
