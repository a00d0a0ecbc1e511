//! The public view of a profile.

mod builder;
mod context;
mod edges;
mod location;
mod name;
mod profile;
mod record;
mod seal;

pub use builder::{ProfileBuilder, RecordId};
pub use context::Context;
pub(crate) use context::parse_frames;
pub use edges::CallEdge;
pub use location::Location;
pub use name::Name;
pub(crate) use name::guid_name;
pub(crate) use profile::Traits;
pub use profile::{Function, Profile};
pub use record::{Attributes, Line, Record};
pub(crate) use record::{Own, by_count, head_estimates};
