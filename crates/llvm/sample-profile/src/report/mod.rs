//! What reports on a profile are made of. [`ProfileReport`] and [`OverlapReport`] serialise to the
//! JSON that `sampleprof` writes; the others are the contents of its web pages.

mod call_tree;
mod json;
mod lines;
mod names;
pub(crate) mod overview;

pub use call_tree::{CallNode, CallTree};
pub use json::{OverlapReport, ProfileReport};
pub use lines::{LineRow, LineTable};
pub use names::readable_name;
pub use overview::{kind_of, write_overview};
