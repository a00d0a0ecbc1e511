//! Checks of JIT listings.

pub(crate) mod git;
pub(crate) mod limits;
