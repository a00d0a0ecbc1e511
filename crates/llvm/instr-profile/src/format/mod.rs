//! The encodings: raw, indexed, text, and our own for partial results.

pub(crate) mod bytes;
pub(crate) mod detect;
mod indexed;
pub(crate) mod names;
pub(crate) mod partial;
pub(crate) mod raw;
pub(crate) mod read;
pub(crate) mod text;
pub(crate) mod values;
pub(crate) mod write;
