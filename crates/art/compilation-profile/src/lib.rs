#![doc = include_str!("../README.md")]

pub mod canonical;
mod codec;
mod descriptor;
mod error;
mod file;
pub mod fleet;
mod key;
mod limits;
mod metadata;
mod model;
mod percent;
mod transcode;
mod version;

#[cfg(feature = "apps")]
mod archive;
#[cfg(feature = "apps")]
pub mod check;
#[cfg(feature = "apps")]
pub mod diff;
#[cfg(feature = "apps")]
pub mod names;
#[cfg(feature = "apps")]
pub mod package;
#[cfg(feature = "apps")]
pub mod rules;

pub use descriptor::check_descriptor;
#[cfg(feature = "apps")]
pub use dex_index;
pub use error::{Error, ErrorKind};
pub use file::ProfileFile;
pub use key::{Escaped, Key};
pub use limits::{Limits, ReadOptions};
pub use metadata::{Metadata, MetadataEntry, MetadataVersion};
pub use model::cache::{InlineCache, Type};
pub use model::dex::Dex;
pub use model::flags::Flags;
pub use model::identity::{DexId, Fingerprint};
pub use model::profile::Profile;
pub use percent::Percent;
pub use pgokit_parallel::Progress;
pub use pgokit_parse::Position;
pub use transcode::{Losses, Transcoder};
pub use version::Version;
