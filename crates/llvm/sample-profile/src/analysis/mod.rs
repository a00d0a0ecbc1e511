//! What can be worked out from profiles.

pub(crate) mod call_edges;
pub(crate) mod overlap;
mod summarize;
pub(crate) mod thresholds;
pub(crate) mod trim_curve;
