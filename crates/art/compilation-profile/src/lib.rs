#![doc = include_str!("../README.md")]

pub mod canonical;
mod codec;
mod descriptor;
mod error;
mod file;
pub mod fleet;
mod key;
pub mod limits;
mod metadata;
mod model;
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
pub mod profman;
#[cfg(feature = "apps")]
pub mod rules;

pub use error::{Error, ErrorKind};
pub use file::ProfileFile;
pub use key::{Escaped, Key};
pub use metadata::{Metadata, MetadataEntry};
pub use model::{Dex, DexId, Fingerprint, Flags, InlineCache, Profile, Type};
pub use pgokit_parse::Position;
pub use transcode::{Losses, Transcoder};
pub use version::Version;
