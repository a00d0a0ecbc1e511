//! Commands that build programs to profile, and that convert their recordings.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::context::Context;
use crate::shell::debian;

pub fn clang() -> Result<Command> {
    let mut command = debian("clang-22", "clang-22 lld-22")?;
    command.args(["-fuse-ld=lld", "-Wno-unused-command-line-argument"]);
    Ok(command)
}

pub fn cargo_build(context: &Context, package: &Path, target: &Path, flags: &[String]) -> Command {
    let mut command = context.cargo();
    command
        .args(["build", "--release", "--manifest-path"])
        .arg(package.join("Cargo.toml"));
    command.arg("--target-dir").arg(target);
    command
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    command
}

/// Our command and llvm-profgen's for the same job. Each writes text to its own file in `folder`.
pub fn commands(
    context: &Context,
    binary: &Path,
    script: &Path,
    folder: &Path,
) -> Result<[Command; 2]> {
    let mut ours = Command::new(context.bin("sampleprof")?);
    ours.arg("gen");
    let mut both = [ours, debian("llvm-profgen-22", "llvm-22")?];
    for (command, name) in both.iter_mut().zip(["ours.txt", "llvm.txt"]) {
        command
            .arg("--binary")
            .arg(binary)
            .arg("--perfscript")
            .arg(script);
        command
            .args(["--format=text", "--csspgo-preinliner=0", "--output"])
            .arg(folder.join(name));
    }
    Ok(both)
}

/// Compares what the [`commands`] wrote.
pub fn ensure_equal(folder: &Path, job: &str) -> Result<()> {
    let ours = fs::read(folder.join("ours.txt"))?;
    let theirs = fs::read(folder.join("llvm.txt"))?;
    ensure!(
        !ours.is_empty() && ours == theirs,
        "{job}: ours.txt and llvm.txt differ in {}",
        folder.display()
    );
    Ok(())
}
