//! The encodings: which one a file is in, and reading and writing each.

pub(crate) mod binary;
pub(crate) mod decoder;
pub(crate) mod detect;
mod gcc;
pub(crate) mod limits;
pub(crate) mod losses;
pub(crate) mod partial;
pub(crate) mod read_options;
mod size_limit;
pub(crate) mod text;
mod write;
pub(crate) mod write_options;
