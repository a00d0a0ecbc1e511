//! Benchmarks of code layout.

pub(crate) mod cold;
pub(crate) mod peers;
mod programs;
pub(crate) mod run_time;
pub(crate) mod speed;
pub(crate) mod startup;
