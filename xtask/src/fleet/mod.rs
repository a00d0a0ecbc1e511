//! Tasks for the cluster driver.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::art::{self, bench::repeated_list};
use crate::context::Context;
use crate::family::Family;
use crate::measure::{measure, print_header};
use crate::shell::{Run, debian, python};

pub(crate) const FAMILY: Family = Family {
    name: "fleet",
    e2e: &[("fleet-lint", lint), ("fleet-cluster", cluster)],
    benches: &[("fleet-art", bench_art), ("fleet-sample", bench_sample)],
    fixtures: None,
    recordings: None,
};

/// Pinned, so that a new release's new rule does not fail an unchanged driver.
const LINTERS: [&str; 2] = ["ruff==0.17.8", "mypy==2.5.0"];

fn source(context: &Context) -> PathBuf {
    context.root.join("crates/pgokit/fleet")
}

/// Installs the driver as a user would, in an environment of its own, and returns its programs' folder.
fn install(context: &Context) -> Result<PathBuf> {
    let environment = context.cache("fleet-venv")?;
    let programs = environment.join(if cfg!(windows) { "Scripts" } else { "bin" });
    if !programs.join("pip").exists() {
        let mut create = debian("python3", "python3")?;
        create
            .args(["-m", "venv"])
            .arg(&environment)
            .capture()
            .context("install venv with: apt-get install python3-venv")?;
    }
    Command::new(programs.join("pip"))
        .args(["install", "--quiet"])
        .arg(source(context))
        .args(LINTERS)
        .capture()?;
    Ok(programs)
}

fn bin_dir(context: &Context) -> Result<PathBuf> {
    Ok(context.bin("artprof")?.with_file_name(""))
}

fn lint(context: &Context) -> Result<()> {
    let (programs, cache) = (install(context)?, context.cache("fleet-lint")?);
    for (program, args) in [
        ("ruff", "format --check"),
        ("ruff", "check"),
        ("mypy", "pgokit_fleet tests"),
    ] {
        let mut command = Command::new(programs.join(program));
        command
            .env("RUFF_CACHE_DIR", &cache)
            .env("MYPY_CACHE_DIR", &cache);
        command
            .current_dir(source(context))
            .args(args.split(' '))
            .run()?;
    }
    Ok(())
}

fn cluster(context: &Context) -> Result<()> {
    let mut tests = Command::new(install(context)?.join("python"));
    tests
        .arg("-B")
        .arg(source(context).join("tests/test_cluster.py"))
        .env("PGOKIT_BIN_DIR", bin_dir(context)?)
        .run()
}

/// Times one machine and a local cluster of one worker per core on each list.
fn compare(
    context: &Context,
    work: &Path,
    [kind, binary]: [&str; 2],
    flags: &str,
    lists: &[(usize, PathBuf)],
) -> Result<()> {
    let driver = install(context)?.join("pgokit-fleet");
    print_header(&["inputs", "one machine", "its CPU per file", "local cluster"]);
    for (count, list) in lists {
        let (mut alone, mut together) = (Command::new(context.bin(binary)?), Command::new(&driver));
        alone.args(["merge", "-o", "one.prof", "-f"]).arg(list);
        together
            .args([kind, "-o", "many.prof", "--list"])
            .arg(list)
            .arg("--bin-dir")
            .arg(bin_dir(context)?);
        let [one, many] = [alone, together]
            .map(|mut command| measure(command.current_dir(work).args(flags.split_whitespace())));
        let (one, many) = (one?, many?);
        ensure!(
            fs::read(work.join("one.prof"))? == fs::read(work.join("many.prof"))?,
            "the results differ"
        );
        println!(
            "| {count} | {:.1} s | {:.2} ms | {:.1} s |",
            one.wall,
            one.cpu * 1e3 / *count as f64,
            many.wall
        );
    }
    Ok(())
}

fn bench_art(context: &Context) -> Result<()> {
    let (work, devices) = (
        context.scratch("fleet-art")?,
        art::fleet(context, "--count 3000 --version 015")?,
    );
    let lists = [100, 30_000].map(|count| Ok((count, repeated_list(&devices, &work, count)?)));
    compare(
        context,
        &work,
        ["art", "artprof"],
        "--skip-bad --min-percent 5",
        &lists.into_iter().collect::<Result<Vec<_>>>()?,
    )
}

fn bench_sample(context: &Context) -> Result<()> {
    let (work, servers) = (
        context.scratch("fleet-sample")?,
        context.cache("fleet-servers")?,
    );
    if !servers.join("all.txt").exists() {
        let shards = servers.join("shards");
        python(&context.kit("sample")?.join("gen_large.py"))?
            .arg("flat")
            .arg(&shards)
            .args(["--mb", "20", "--shards", "200"])
            .capture()?;
        let mut lines = fs::read_dir(shards)?
            .map(|entry| Ok(format!("{}\n", entry?.path().display())))
            .collect::<Result<Vec<_>>>()?;
        lines.sort();
        fs::write(servers.join("all.txt"), lines.concat())?;
    }
    let lists = [100, 10_000].map(|count| Ok((count, repeated_list(&servers, &work, count)?)));
    compare(
        context,
        &work,
        ["sample", "sampleprof"],
        "",
        &lists.into_iter().collect::<Result<Vec<_>>>()?,
    )
}
