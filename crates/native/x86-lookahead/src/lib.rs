#![doc = include_str!("../README.md")]

mod code;
mod cpu;
mod decode;
mod integer;
mod machine;
mod memory;
mod op;
mod vector;
mod vector_table;

pub use code::Code;
pub use machine::{Branch, Machine, Registers, Stop};
pub use memory::{Memory, PAGE_SIZE};
