//! The profile in memory, whatever version it came from.

pub(crate) mod bits;
pub(crate) mod build;
pub(crate) mod cache;
pub(crate) mod dex;
pub(crate) mod entry;
pub(crate) mod flags;
pub(crate) mod identity;
mod merge;
pub(crate) mod profile;
pub(crate) mod sites;
