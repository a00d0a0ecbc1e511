#![doc = include_str!("../README.md")]

mod analysis;
mod binary;
mod error;
mod format;
mod limits;
mod merge;
mod model;
mod print;
pub mod report;

pub use analysis::order::{FunctionOrder, OrderOptions};
pub use analysis::overlap::{FunctionOverlap, Overlap, Scores, Sums};
pub use binary::correlation::{Correlation, CorrelationSource, Correlator};
pub use binary::functions::{InstrumentedFunction, instrumented_functions};
pub use error::{Error, ErrorKind};
pub use format::detect::is_instrumentation_profile;
pub use format::read::ReadOptions;
pub use format::write::{Format, WriteOptions};
pub use limits::Limits;
pub use merge::input::Input;
pub use merge::merger::{Merger, PartialMerger};
pub use merge::notice::{Notice, Warning, WarningKind};
pub use merge::options::MergeOptions;
pub use merge::steps::merge;
pub use model::kind::Kind;
pub use model::profile::{Profile, Trace};
pub use model::record::{Pseudo, Record, Site, ValueCount, ValueKind};
pub use model::summary::{Cutoff, Summary};
pub use model::symbols::Symbols;
pub use model::version::IndexVersion;
pub use pgokit_fs::{FailureMode, InputList};
pub use pgokit_parallel::Progress;
pub use pgokit_parse::Position;
pub use pgokit_symbol::{NameFilter, Pattern};
pub use print::overlap::OverlapTextOptions;
pub use print::show::{Details, Listing, Section, ShowOptions};
