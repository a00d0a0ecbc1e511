//! One view over a binary's code, symbols, debug info and probes.

mod callers;
mod discover;
mod function;
mod pointers;
mod source;
mod statements;
mod tables;

pub use function::{Function, FunctionId};
pub use source::SourceLine;
pub use tables::Binary;
