#![doc = include_str!("../README.md")]

mod build;
mod collect;
mod convert;
mod counts;
mod error;
mod health;
mod options;
mod preinline;
mod recursion;
mod symbolizer;
mod timer;
mod tree;
mod unsymbolized;
mod usage;

pub use build::{Generated, refine};
pub use collect::Collector;
pub use counts::Counts;
pub use error::Error;
pub use health::{Coverage, Warning, density};
pub use options::{AddressBase, Discriminators, Options, PreInliner, Threshold};
pub use usage::{Source, Usage};
// Their types are in this crate's interface, so depending on it alone must be enough.
pub use {pgokit_binary, pgokit_perf, sample_profile};
