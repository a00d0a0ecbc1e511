//! A profile in memory.

pub(crate) mod kind;
pub(crate) mod profile;
pub(crate) mod record;
pub(crate) mod summary;
pub(crate) mod symbols;
pub(crate) mod version;
