#![doc = include_str!("../README.md")]

mod error;
mod format;
mod merge;
mod model;
mod overlap;
mod parallel;
mod storage;
mod summary;
mod transform;

pub use error::{Error, ErrorKind};
pub use format::{Format, GccVersion, Limits, ReadOptions, Section, WriteOptions, sections};
pub use merge::{Input, Merger, Warning, WarningKind};
pub use model::{
    Attributes, CallEdge, Context, Function, Line, Location, Name, Profile, ProfileBuilder, Record,
    RecordId,
};
pub use overlap::{FunctionOverlap, Overlap, Tally};
pub use pgokit_parse::Position;
pub use summary::{Cutoff, Summary};
pub use transform::TrimOptions;
