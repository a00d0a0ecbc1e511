#![doc = include_str!("../README.md")]

mod bolt;
mod code;
mod collector;
mod counter;
mod counts;
mod error;
mod folded;
mod id;
mod locate;
mod options;
mod placement;
mod processes;
mod profile;
mod recording;
mod stacks;
mod survey;
mod timer;
mod unwind;
mod usage;

pub use bolt::write_bolt_profile;
pub use collector::Collector;
pub use counts::{AddressCounts, EXTERNAL, Pairs, Stretch};
pub use error::{Error, ErrorKind};
pub use folded::FoldedStacks;
pub use options::Options;
pub use pgokit_parse::Position;
pub use processes::{FileId, MappedFile, Processes};
pub use profile::{AddressProfile, Tick};
pub use survey::{Finding, Survey, check_symbolizable};
pub use usage::{Source, Usage};
// Their types are in this crate's interface, so depending on it alone must be enough.
pub use {pgokit_binary, pgokit_perf};
