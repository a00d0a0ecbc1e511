//! Checks of recording, and making profiles from recordings.

pub(crate) mod parity;
pub(crate) mod recording;
