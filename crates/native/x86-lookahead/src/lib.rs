#![doc = include_str!("../README.md")]

mod cpu;
mod decode;
mod integer;
mod machine;
mod memory;
mod op;
mod vector;
mod vector_table;

pub use machine::{Branch, Code, Machine, Registers, Stop};
pub use memory::{Memory, PAGE_SIZE};
