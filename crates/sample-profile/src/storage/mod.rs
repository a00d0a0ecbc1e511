//! How profiles lie in memory.
//!
//! A function is one run of fixed-size [`Entry`]s in a canonical order, and all runs share one
//! vector. Adding two functions is then a walk along two sorted runs, nothing recurses on the
//! depth of inlining, and nothing is allocated per record.

mod combine;
mod entry;
mod forest;
mod interner;
mod store;
mod table;

pub(crate) use combine::{Rule, Trouble, combine};
pub(crate) use entry::{Entry, Frame, Kind, Meta, NameId, records, subtree};
pub(crate) use forest::{Forest, Normalizer};
pub(crate) use interner::{Interner, Session};
pub(crate) use store::{Slot, Store, View};
pub(crate) use table::Table;
