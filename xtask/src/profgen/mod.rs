//! Tasks for making profiles from recordings.

use crate::family::Family;

pub(crate) const FAMILY: Family = Family {
    name: "profgen",
    e2e: &[],
    benches: &[],
    fixtures: None,
    recordings: None,
};
