//! What an instrumented ELF program says of its own counters.

pub(crate) mod correlation;
mod dwarf;
mod elf;
pub(crate) mod functions;
