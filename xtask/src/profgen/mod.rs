//! Tasks for making profiles from recordings.

mod parity;
mod programs;
mod quality;
mod recording;
mod speed;
mod walk;

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::context::Context;
use crate::family::Family;
use crate::shell::debian;
use quality::Way;

pub(crate) const FAMILY: Family = Family {
    name: "profgen",
    e2e: &[
        ("profgen-llvm", parity::check),
        ("profgen-clang", recording::with_clang),
        ("profgen-gcc", recording::with_gcc),
        ("profgen-cargo", recording::with_cargo),
        ("profgen-record", recording::behaviour),
    ],
    benches: &[
        ("profgen-scripts", speed::scripts),
        ("profgen-large", speed::large),
        ("profgen-quality", |context| {
            quality::gain(context, Way::Traced)
        }),
        ("profgen-probes", |context| {
            quality::gain(context, Way::Probes)
        }),
        ("profgen-untraced", |context| {
            quality::gain(context, Way::Untraced)
        }),
        ("profgen-overhead", quality::overhead),
    ],
    fixtures: None,
    recordings: Some(recording::demo),
};

/// What the docs tell users to build with, before and after profiling.
const CLANG_FLAGS: [&str; 3] = ["-O2", "-gline-tables-only", "-fdebug-info-for-profiling"];

fn clang() -> Result<Command> {
    let mut command = debian("clang-22", "clang-22 lld-22")?;
    command.args(["-fuse-ld=lld", "-Wno-unused-command-line-argument"]);
    Ok(command)
}

/// What `record` tells users to add for the second build.
fn clang_use_flags(profile: &Path) -> Vec<String> {
    let profile = format!("-fprofile-sample-use={}", profile.display());
    [
        &profile,
        "-fsample-profile-use-profi",
        "-mllvm",
        "-enable-ext-tsp-block-placement",
        "-mllvm",
        "-hot-callsite-threshold=10000",
    ]
    .map(String::from)
    .into()
}

/// What `record` tells users to put in `RUSTFLAGS` for the second build.
fn rustc_use_flags(profile: &Path) -> Vec<String> {
    let profile = format!("-Zprofile-sample-use={}", profile.display());
    let tuning = [
        "-Cllvm-args=-sample-profile-use-profi",
        "-Cllvm-args=-enable-ext-tsp-block-placement",
        "-Cllvm-args=-hot-callsite-threshold=10000",
    ];
    ["-Zdebug-info-for-profiling", &profile]
        .into_iter()
        .chain(tuning)
        .map(String::from)
        .collect()
}

fn cargo_build(context: &Context, package: &Path, target: &Path, flags: &[String]) -> Command {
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
