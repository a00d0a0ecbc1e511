#![doc = include_str!("../README.md")]

mod pipeline;
mod pool;
mod progress;

pub use pipeline::pipeline;
pub use pool::{join, map, sort_by, threads};
pub use progress::Progress;
