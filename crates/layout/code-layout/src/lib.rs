#![doc = include_str!("../README.md")]

mod calls;
mod dotnet;
mod error;
mod graph;
mod index;
mod limits;
mod linker;
mod matching;
mod order;
mod page;
mod report;
mod startup;
mod symbols;
mod text;
mod traces;

pub use calls::{CallchainNotes, Calls, CallsFormat};
pub use error::{Error, ErrorKind};
pub use graph::{CallCount, CallGraph, Edge};
pub use limits::Limits;
pub use linker::{Layout, Order, OrderKind};
pub use order::{Algorithm, Obstacle, OrderOptions};
pub use page::PageSize;
pub use pgokit_parallel::Progress;
pub use pgokit_parse::Position;
pub use report::{PageHeat, Report};
pub use startup::{Footprint, Run, Startup};
pub use symbols::{Function, Symbol, SymbolId, Symbols, SymbolsFormat};
pub use traces::Traces;
