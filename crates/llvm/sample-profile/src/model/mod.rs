//! The public view of a profile.

pub(crate) mod builder;
pub(crate) mod context;
pub(crate) mod location;
pub(crate) mod name;
pub(crate) mod profile;
pub(crate) mod record;
mod seal;
pub(crate) mod summary;
pub(crate) mod traits;
