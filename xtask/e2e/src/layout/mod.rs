//! Checks of code layout.

pub(crate) mod limits;
pub(crate) mod relink;
pub(crate) mod startup;
