//! Measures the calls that cross a page, and orders functions so that fewer do.
//!
//! [`Symbols`] come from a link map, an ELF file or a table, and [`Calls`] from a profile.
//! A [`CallGraph`] matches their names. [`CallGraph::order`] gives the [`Order`] file for a linker,
//! [`Order::place`] predicts its [`Layout`], and a [`Report`] judges any layout.
//!
//! ```
//! use code_layout::{CallGraph, Calls, OrderOptions, PageSize, Report, Symbols};
//!
//! let mut symbols = Symbols::default();
//! symbols.push(b"main", 100, 16, 0)?;
//! symbols.push(b"unused", 8000, 16, 112)?;
//! symbols.push(b"work", 100, 16, 8112)?;
//! let mut calls = Calls::default();
//! calls.add(b"main", b"work", 500)?;
//!
//! let graph = CallGraph::new(&symbols, &calls);
//! let order = graph.order(&OrderOptions::new(PageSize::SMALL))?;
//! let report = Report::new(&graph, order.place(&symbols, 0)?, PageSize::SMALL);
//! assert_eq!(report.far().calls, 0);
//! # Ok::<(), code_layout::Error>(())
//! ```

mod calls;
mod dotnet;
mod error;
mod graph;
mod index;
mod limits;
mod linker;
mod order;
mod report;
mod symbols;
mod text;

pub use calls::{CallchainNotes, Calls, CallsFormat};
pub use error::{Error, ErrorKind};
pub use graph::{CallGraph, Edge, Tally};
pub use limits::{
    MAX_CALLCHAIN_BYTES, MAX_ITEMS, MAX_LINE_BYTES, MAX_NAME_BYTES, MAX_PAIRS, MAX_PROFILE_NAMES,
};
pub use linker::{Layout, Order, OrderKind};
pub use order::{Algorithm, OrderOptions};
pub use pgokit_parse::Position;
pub use report::{PageHeat, PageSize, Report};
pub use symbols::{Symbol, Symbols, SymbolsFormat};
