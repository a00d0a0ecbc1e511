//! Checks of sample profiles.

pub(crate) mod compilers;
pub(crate) mod hostile;
pub(crate) mod limits;
pub(crate) mod parity;
