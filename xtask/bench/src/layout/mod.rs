//! Benchmarks of code layout.

pub(crate) mod peers;
pub(crate) mod run_time;
