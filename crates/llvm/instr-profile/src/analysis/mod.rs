//! What can be worked out from profiles.

pub(crate) mod order;
pub(crate) mod overlap;
mod partition;
