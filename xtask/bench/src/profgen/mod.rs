//! Benchmarks of recording, and making profiles from recordings.

pub(crate) mod jvm;
pub(crate) mod overhead;
pub(crate) mod programs;
pub(crate) mod quality;
pub(crate) mod speed;
