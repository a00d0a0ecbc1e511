#![doc = include_str!("../README.md")]

pub mod data;
mod error;
mod event;
mod event_name;
pub mod script;

pub use error::{Error, ErrorKind};
pub use event::{Branch, Event, Mapping, Sample, Skipped};
pub use pgokit_parse::Position;
