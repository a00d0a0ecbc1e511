//! What the tasks, the end-to-end checks and the benchmarks share.

#![allow(
    missing_docs,
    reason = "nothing outside this repository uses the crate"
)]

pub mod art;
mod conda;
mod context;
pub mod fleet;
pub mod instr;
pub mod jit;
pub mod jobs;
pub mod layout;
pub mod measure;
pub mod pages;
pub mod profgen;
pub mod sample;
pub mod shell;
pub mod walk;

pub use conda::conda;
pub use context::{Context, Paths};
#[cfg(feature = "toolchain")]
pub mod toolchain;
