//! `sampleprof merge`.

mod args;
mod format_args;
mod run;

pub(crate) use self::args::Args;
pub(crate) use self::run::run;
