//! Checks of ART profiles.

pub(crate) mod bombs;
pub(crate) mod libart;
pub(crate) mod limits;
