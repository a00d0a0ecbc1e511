#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod attach;
mod buffers;
mod bursts;
mod command;
mod error;
mod events;
mod keeper;
mod launch;
mod options;
mod process;
mod remote;
mod session;
mod signals;
mod stream;
mod switches;
mod sys;
mod tracer;
mod vetting;
mod witness;

pub use command::files_of_command;
pub use error::{Error, ErrorKind};
pub use keeper::{Keeper, Saved};
pub use options::Options;
pub use pgokit_parse::Position;
pub use session::{Outcome, Session, Stopper};
pub use stream::Method;
pub use tracer::NoTraces;
pub use vetting::Implausible;
// Its types are in this crate's interface, so depending on this one alone must be enough.
pub use pgokit_perf;
