#![doc = include_str!("../README.md")]

mod binary;
mod code;
mod debug_file;
mod dwarf;
mod elf;
mod error;
mod image;
mod probes;
mod producer;
mod references;
mod scope;
mod symbols;

pub use binary::{Binary, Function, FunctionId, SourceLine};
pub use code::{Flow, Instruction, Work, decode_instruction};
pub use dwarf::{SourceFile, Statement};
pub use elf::{Architecture, Segment};
pub use error::{Error, ErrorKind};
pub use image::{Image, Images};
pub use pgokit_parse::Position;
pub use probes::Probe;
pub use producer::{Compiler, Producer, Version};
pub use scope::{Location, Scope, ScopeId, Site};
pub use symbols::Symbol;
