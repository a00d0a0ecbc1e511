#![doc = include_str!("../README.md")]

mod clock;
mod engine;
mod error;
mod events;
mod handle;
mod marks;
mod notice;
mod policy;
mod recorder;
mod saver;
mod statistics;
mod store;
mod tracked;
mod tracked_file;
mod update;

pub use clock::{Clock, ManualClock};
pub use compilation_profile::{self, Position};
pub use engine::Engine;
pub use error::{Error, ErrorKind};
pub use events::{EventFeed, EventRuntime, LineProblem};
pub use handle::Handle;
pub use notice::Notice;
pub use policy::{Pacing, Policy};
pub use recorder::{Recorder, Runtime};
pub use saver::Saver;
pub use statistics::Statistics;
pub use store::{Change, FileStore, Store, Update};
pub use tracked_file::TrackedFile;
