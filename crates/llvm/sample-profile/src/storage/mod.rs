//! How profiles lie in memory.
//!
//! A function is one run of fixed-size entries in a canonical order, and all runs share one
//! vector. Adding two functions is then a walk along two sorted runs, nothing recurses on the
//! depth of inlining, and nothing is allocated per record.
//!
//! ```text
//! main:30:1                 depth 0  Record  main   30
//!  1: 10 log:7              depth 1  Line    1      10
//!                           depth 1  Target  1 log   7
//!  2: helper:20             depth 1  Record  2 helper 20
//!   1: 20                   depth 2  Line    1      20
//! ```

pub(crate) mod combine;
pub(crate) mod entry;
pub(crate) mod forest;
mod indexed;
pub(crate) mod interner;
pub(crate) mod prefetch;
pub(crate) mod sort;
pub(crate) mod store;
pub(crate) mod table;
