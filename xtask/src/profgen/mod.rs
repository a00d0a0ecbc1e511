//! Tasks for making profiles from recordings.

mod parity;
mod speed;
mod walk;

use std::process::Command;

use anyhow::Result;

use crate::family::Family;
use crate::shell::debian;

pub(crate) const FAMILY: Family = Family {
    name: "profgen",
    e2e: &[("profgen-llvm", parity::check)],
    benches: &[
        ("profgen-scripts", speed::scripts),
        ("profgen-large", speed::large),
    ],
    fixtures: None,
    recordings: None,
};

/// What the docs tell users to build with, before and after profiling.
const CLANG_FLAGS: [&str; 3] = ["-O2", "-gline-tables-only", "-fdebug-info-for-profiling"];

fn clang() -> Result<Command> {
    let mut command = debian("clang-22", "clang-22 lld-22")?;
    command.args(["-fuse-ld=lld", "-Wno-unused-command-line-argument"]);
    Ok(command)
}
