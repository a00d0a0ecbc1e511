#![doc = include_str!("../README.md")]

mod compare;
mod elf;
mod error;
mod event;
mod flags;
mod method;
mod optimize;
mod options;
mod outcome;
mod process;
mod project;
mod store;

pub use compare::{CompareOptions, Comparison, Contender, SpeedUp, Verdict, compare};
pub use error::{Error, ErrorKind};
pub use event::{Event, Observer};
pub use optimize::{optimize, rebuild};
pub use options::{Method, Methods, Options};
pub use outcome::{Candidate, Outcome, StartupPages};
pub use pgokit_parse::Position;
pub use process::shell;
pub use project::{CargoProject, CommandProject, Project, Workload};
