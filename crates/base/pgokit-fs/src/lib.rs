#![doc = include_str!("../README.md")]

mod atomic;
mod lock;
mod read;

pub use atomic::{AtomicFile, write_atomic};
pub use lock::lock;
pub use read::{Contents, InputFile, files_below, map, open, read_into};
