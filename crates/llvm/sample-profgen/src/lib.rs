#![doc = include_str!("../README.md")]

mod accumulate;
mod autofdo_text;
mod build;
mod carry;
mod combine;
mod contexts;
mod convert;
mod count_lines;
mod counts;
mod error;
mod group;
mod health;
mod options;
mod preinline;
mod recursion;
mod symbolizer;
mod toolchain;
mod tree;
mod unsymbolized;

pub use address_profile::{Source, Usage};
pub use autofdo_text::is_autofdo_text;
pub use build::{Generated, refine};
pub use carry::{Carried, Coverage, carry};
pub use combine::{Combined, FileShare, combine};
pub use counts::{Collector, Counts};
pub use error::{Error, ErrorKind};
pub use health::{Warning, check_binary, density, is_too_thin};
pub use options::{AddressBase, Discriminators, Options, PreInliner, Threshold};
pub use pgokit_parse::Position;
pub use toolchain::{Anchors, Toolchain};
// Their types are in this crate's interface, so depending on it alone must be enough.
#[cfg(target_os = "linux")]
pub use pgokit_record;
pub use {address_profile, pgokit_binary, pgokit_perf, sample_profile};
