//! The text of `llvm-profdata show` and `overlap`, word for word.

mod columns;
mod json;
mod listing;
pub(crate) mod overlap;
pub(crate) mod show;
pub(crate) mod tables;
