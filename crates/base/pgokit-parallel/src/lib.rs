#![doc = include_str!("../README.md")]

mod ordered;
mod pipeline;
mod pool;
mod progress;
mod queue;

pub use ordered::map_ordered;
pub use pipeline::pipeline;
pub use pool::{join, map, sort_by, threads};
pub use progress::Progress;
pub use queue::try_for_each;
