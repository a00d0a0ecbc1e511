//! Benchmarks of making profiles from recordings.

pub(crate) mod jvm;
pub(crate) mod speed;
