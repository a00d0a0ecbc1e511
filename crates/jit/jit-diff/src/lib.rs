//! Compares two sets of .NET JIT listings, *base* and *diff*, and tells what grew or shrank.
//!
//! A [`Comparison`] reads two directories or two files and keeps every pair of files and every
//! changed method. From it come a [`Summary`] for each [`Metric`], an [`AsmDiff`] for any method,
//! the [`Deletion`] of listings that no report names, and the reports of [`render`].
//! An [`Inventory`] describes a single tree. For text that is not in files, use [`Listing`]:
//!
//! ```
//! use jit_diff::{FileDelta, Listing, Metric, Options};
//!
//! let listing = |size: u32| {
//!     let text = format!("; Assembly listing for method A:Run()\n; Total bytes of code {size}\n");
//!     Listing::read(text.as_bytes())
//! };
//! let file = FileDelta::new("a.dasm", listing(40)?, listing(32)?, &Options::default());
//! assert_eq!(file.delta(Metric::CodeSize), -8.0);
//! # Ok::<(), jit_diff::Error>(())
//! ```

mod asm_diff;
mod collate;
mod comparison;
mod delta;
mod error;
mod extract;
mod fields;
mod inventory;
mod line_count;
mod listing;
mod metric;
mod noise;
mod options;
pub mod render;
mod retain;
mod scan;
mod spelling;
mod summary;
mod tree;
mod twin;
mod workers;

pub use asm_diff::{AsmDiff, DiffLine};
pub use comparison::Comparison;
pub use delta::{FileDelta, MethodDelta, Presence};
pub use error::{Error, Warning};
pub use inventory::{FileTotals, Inventory};
pub use listing::{Listing, Method};
pub use metric::{Metric, Metrics, UnknownMetric};
pub use options::{Options, Progress};
pub use retain::Deletion;
pub use summary::{MethodRef, Summary, Tally, Top, Unique};

/// The longest header, footer or debug line. Other lines may have any length.
pub const MAX_LINE_BYTES: usize = 32 << 20;
/// The most lines of a file whose changed lines are counted.
pub const MAX_DIFF_LINES: usize = 16_000_000;
/// The most text of one method, on one side, for an assembly diff.
pub const MAX_METHOD_BYTES: usize = 32 << 20;
/// The most lines of that text.
pub const MAX_METHOD_LINES: usize = 1_000_000;
