//! Checks of recording, and making profiles from recordings.

pub(crate) mod clang_versions;
pub(crate) mod gcc_versions;
pub(crate) mod parity;
pub(crate) mod recording;
