//! Tasks for the cluster driver.

use crate::family::Family;

pub(crate) const FAMILY: Family = Family {
    name: "fleet",
    e2e: &[],
    benches: &[],
    fixtures: None,
    recordings: None,
};
