//! What changed between two profiles, with checksums, order and content kept apart.
//!
//! Two builds of the same source often differ only in checksums, or in the order of their entries.
//! Content is compared by name when the apps of both sides are known, and otherwise by index.

mod change;
mod content;
mod pairs;

pub use change::{Change, ChangeKind, Item, MetadataChange, rule_changes};
pub use content::{ComparedBy, Diff};
pub use pairs::Pair;
