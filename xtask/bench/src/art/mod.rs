//! Benchmarks of ART profiles.

pub(crate) mod commands;
pub(crate) mod large_app;
