//! The `instrprof` command: flags in, calls to `instr-profile` out.

mod cli;
mod link;
mod merge;
mod order;
mod overlap;
mod reading;
mod report;
mod show;

pub use cli::{command, run};
pub use link::{Wanted, profiles_wanted};
