#![doc = include_str!("../README.md")]

pub mod data;
mod error;
mod event;
#[cfg(all(feature = "record", target_os = "linux"))]
pub mod record;
pub mod script;

pub use error::{Error, ErrorKind};
pub use event::{Branch, Event, Mapping, Sample, Skipped};
