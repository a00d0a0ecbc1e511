//! One view over a binary's code, symbols, debug info and probes.

mod discover;
mod function;
mod pointers;
mod tables;

pub use function::{Function, FunctionId};
pub use tables::Binary;
