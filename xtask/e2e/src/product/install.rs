//! Installing outside the checkout, as the README says to.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use xtask_support::Context;
use xtask_support::shell::{Run, debian};

/// Each installed program doing its job in `fixtures/`, and a word that it must print.
const JOBS: &[(&str, &str, &str)] = &[
    (
        "cargo-pgokit",
        "pgokit compare --budget 0 true true",
        "pairs of runs",
    ),
    (
        "pgokit",
        "sample gen --binary demo/app --perfdata demo/perf.data --format=text",
        "main:",
    ),
    (
        "sampleprof",
        "merge --text sample/monday.prof sample/tuesday.prof",
        "[_start:",
    ),
    ("instrprof", "show instr/ir-22.profraw", "Total functions"),
    ("artprof", "dump art/app.apk", "classes.dex"),
    (
        "codelayout",
        "report --symbols layout/shop.map --calls layout/callgrind.out --page-size 4096",
        "FAR (CROSS-PAGE)",
    ),
    (
        "jit-analyze",
        "--base jit/base --diff jit/diff --fail-above 100%",
        "Total bytes of delta",
    ),
];

/// Installs from a new repository of the working tree, so that the checkout's history plays no part.
pub(crate) fn from_git(context: &Context) -> Result<()> {
    let repository = tempfile::tempdir()?;
    debian("git", "git")?
        .args(["init", "--quiet", "--bare"])
        .arg(repository.path())
        .run()?;
    for step in [
        "add --all",
        "-c user.name=xtask -c user.email=xtask@localhost commit --quiet --no-gpg-sign --message=snapshot",
    ] {
        debian("git", "git")?
            .current_dir(&context.root)
            .env("GIT_DIR", repository.path())
            .env("GIT_WORK_TREE", &context.root)
            .args(step.split(' '))
            .run()?;
    }
    let url = format!("file://{}", repository.path().display());
    install(context, repository.path(), &["--git", &url, "pgokit"])
}

pub(crate) fn from_archive(context: &Context) -> Result<()> {
    let outside = tempfile::tempdir()?;
    let archive = context.cargo().args(["xtask", "dist", "source"]).read()?;
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(File::open(archive.trim())?));
    // With their old times, cargo would take the sources for those that it has built already.
    archive.set_preserve_mtime(false);
    archive.unpack(&outside)?;
    install(
        context,
        &outside
            .path()
            .join(concat!("pgokit-", env!("CARGO_PKG_VERSION"))),
        &["--path", "crates/pgokit"],
    )
}

fn install(context: &Context, folder: &Path, source: &[&str]) -> Result<()> {
    let prefix = tempfile::tempdir()?;
    let mut cargo = context.cargo();
    cargo
        .current_dir(folder)
        .args(["install", "--quiet", "--locked"])
        .args(source)
        .arg("--root")
        .arg(prefix.path());
    // Our sources are new each time, so only the crates from the registry are reused. Optimising
    // them would only take longer.
    cargo.arg("--target-dir").arg(context.cache("install")?);
    cargo
        .envs([
            ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
            ("CARGO_PROFILE_RELEASE_LTO", "off"),
        ])
        .run()?;
    run_each_program(context, prefix.path())
}

/// Gives each program that is installed below `prefix` its job.
pub(super) fn run_each_program(context: &Context, prefix: &Path) -> Result<()> {
    for &(program, args, word) in JOBS {
        let output = Command::new(prefix.join("bin").join(program))
            .current_dir(context.root.join("fixtures"))
            .args(args.split(' '))
            .read()?;
        ensure!(
            output.contains(word),
            "`{program} {args}` did not print {word:?}:\n{output}"
        );
    }
    Ok(())
}
