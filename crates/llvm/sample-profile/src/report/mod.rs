//! What reports on a profile are made of. [`ProfileReport`] and [`OverlapReport`] serialise to the
//! JSON that `sampleprof` writes. Its web pages show those and the rest.

mod call_tree;
mod callers;
mod lines;
mod names;
mod overlap;
pub(crate) mod overview;
mod profile;

pub use call_tree::{CallNode, CallTree};
pub use callers::{Caller, Callers};
pub use lines::{LineRow, LineTable};
pub use overlap::{FunctionTotals, OverlapReport};
pub use overview::{kind_of, write_overview};
pub use profile::{FunctionRow, ProfileReport};
