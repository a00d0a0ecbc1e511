//! Changes of a profile's shape.

mod by_leaf;
mod flatten;
mod gcc;
mod nest;
mod scale;
mod select;
pub(crate) mod trim;
