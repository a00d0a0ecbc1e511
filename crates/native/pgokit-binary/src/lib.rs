#![doc = include_str!("../README.md")]

mod binary;
mod code;
mod dwarf;
mod elf;
mod error;
mod image;
mod names;
mod probes;
mod references;
mod scope;
mod symbols;

pub use binary::{Binary, Function, FunctionId};
pub use code::{Flow, Instruction, Work};
pub use elf::{Architecture, Segment};
pub use error::Error;
pub use image::Image;
use names::canonical_name;
pub use names::guid;
pub use probes::Probe;
pub use scope::{Compiler, Location, Scope, ScopeId, Site};
