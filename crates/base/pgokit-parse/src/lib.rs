#![doc = include_str!("../README.md")]

mod cursor;
mod error;
#[cfg(feature = "inflate")]
pub mod inflate;
pub mod leb128;
pub mod text;

pub use cursor::Cursor;
pub use error::{Error, ErrorKind, Position};
