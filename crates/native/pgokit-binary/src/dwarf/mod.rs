//! DWARF, read one compilation unit at a time.

mod entries;
mod files;
mod index;
mod inlines;
mod lines;
mod loading;
mod split;
mod statements;
mod steps;
mod unit;
mod walk;

pub use files::SourceFile;
pub(crate) use index::{Dwarf, Subprogram};
pub(crate) use inlines::Sites;
pub use statements::Statement;
