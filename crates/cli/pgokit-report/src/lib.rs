//! One self-contained HTML page, in the look that all of pgokit's reports share.
//!
//! A page is data and one script that draws it. The script only ever sets text, so names need no
//! escaping. Add items most important first: a page keeps to about 8 MB by dropping the last ones,
//! and says how many it dropped.
//!
//! ```
//! use pgokit_report::{Column, Page, Table};
//!
//! let mut table = Table::new("Functions", [Column::text("Name"), Column::count("Samples")]);
//! table.row(["</script>".into(), 40_u64.into()]);
//! let mut page = Page::new("Sample profile", "app.prof");
//! page.fact("Samples", 40_u64).add(table);
//! let mut html = Vec::new();
//! page.write(&mut html)?;
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! This crate serves pgokit's own binaries and is not a stable interface.

mod charts;
mod diff;
mod page;
mod section;
mod table;

pub use charts::{Bars, Curve, Flame, FlameNode, HeatMap};
pub use diff::Diff;
pub use page::Page;
pub use section::{Cell, MAX_ITEMS, Section};
pub use table::{Column, Table};
