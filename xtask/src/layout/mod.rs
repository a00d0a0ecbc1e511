//! Tasks for code layout.

mod fixtures;
mod limits;
mod peers;
mod program;
mod relink;
mod run_time;

use crate::family::Family;

pub(crate) const FAMILY: Family = Family {
    name: "layout",
    e2e: &[
        ("layout-limits-large", limits::large),
        ("layout-limits-small", limits::small),
        ("layout-relink-shop", relink::shop),
        ("layout-relink-lua", relink::lua),
    ],
    benches: &[
        ("layout-peers", peers::run),
        ("layout-run-time", run_time::run),
    ],
    fixtures: Some(fixtures::make),
    recordings: Some(fixtures::record),
};
