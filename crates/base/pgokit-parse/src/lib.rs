#![doc = include_str!("../README.md")]

mod cursor;
mod error;
mod error_type;
#[cfg(feature = "inflate")]
pub mod inflate;
pub mod leb128;
pub mod text;

pub use cursor::Cursor;
pub use error::{Error, ErrorKind, Position};
pub use error_type::{ErrorParts, LocatedError};
