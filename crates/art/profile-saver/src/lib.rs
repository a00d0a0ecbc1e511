#![doc = include_str!("../README.md")]

mod clock;
mod engine;
mod error;
mod handle;
mod marks;
mod policy;
mod recorder;
mod saver;
mod statistics;
mod store;
mod tracked;

pub use clock::{Clock, ManualClock};
pub use compilation_profile;
pub use engine::Engine;
pub use error::Error;
pub use handle::Handle;
pub use policy::{Pacing, Policy};
pub use recorder::{Notice, Recorder, Runtime};
pub use saver::Saver;
pub use statistics::Statistics;
pub use store::{Change, FileStore, Store};
pub use tracked::TrackedFile;
