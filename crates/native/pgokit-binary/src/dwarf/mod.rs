//! DWARF, read one compilation unit at a time.

mod entries;
mod files;
mod index;
mod inlines;
mod lines;
mod split;
mod unit;

pub use files::SourceFile;
pub(crate) use index::{Dwarf, Subprogram};
pub(crate) use inlines::Inlines;
