//! Building the programs, statically linked, so that they run on any Linux.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use xtask_support::Context;
use xtask_support::shell::Run;

pub(super) const PROGRAMS: [&str; 7] = [
    "artprof",
    "cargo-pgokit",
    "codelayout",
    "instrprof",
    "jit-analyze",
    "pgokit",
    "sampleprof",
];
pub(super) const STATIC_FLAGS: [&str; 2] = ["-Ctarget-feature=+crt-static", "-Cstrip=symbols"];

#[derive(Clone, Copy)]
pub(super) enum Build {
    /// The programs that are published, optimised with a profile.
    Release,
    /// For checking the packages: seconds, if there is a release build already.
    Quick,
}

/// Gives the folder that holds [`PROGRAMS`].
pub(super) fn build(context: &Context, how: Build) -> Result<PathBuf> {
    match how {
        Build::Release => super::trained::build(context),
        Build::Quick => relink(context),
    }
}

/// Static linking concerns only the last step, so the libraries of the release build are reused.
fn relink(context: &Context) -> Result<PathBuf> {
    let folder = context.scratch("dist-programs")?;
    for program in PROGRAMS {
        // Without a path of its own, the program would replace the one in target/release.
        let mut emit = OsString::from("--emit=link=");
        emit.push(folder.join(program));
        context
            .cargo()
            .args(["rustc", "--quiet", "--release", "--locked"])
            .args(["--package", "pgokit", "--bin", program, "--"])
            .args(STATIC_FLAGS)
            .arg(emit)
            .run()?;
    }
    Ok(folder)
}
