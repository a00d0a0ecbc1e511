//! The text of `llvm-profdata show`, `overlap` and `order`, word for word.

mod order;
pub(crate) mod overlap;
pub(crate) mod show;
mod sites;
