//! `gen` timed beside llvm-profgen.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::floor::{Floor, print_comparison, print_comparison_header};
use crate::growth;
use xtask_support::Context;
use xtask_support::measure::{measure, median};
use xtask_support::shell::{Run, debian, python};
use xtask_support::{profgen, walk};

/// Removes the functions that hold only zeros; docs/sampleprof-gen.md says why those can differ.
fn drop_unsampled(profile: &Path) -> Result<()> {
    let text = std::fs::read_to_string(profile)?;
    let mut keeps = true;
    let kept = text.split_inclusive('\n').filter(|line| {
        keeps = if line.starts_with(' ') {
            keeps
        } else {
            !line.ends_with(":0:0\n")
        };
        keeps
    });
    Ok(std::fs::write(profile, kept.collect::<String>())?)
}

/// A conversion, and the speed-up that we aim for.
pub(crate) struct Job {
    pub(crate) name: String,
    pub(crate) binary: PathBuf,
    pub(crate) script: PathBuf,
    target: f64,
}

fn compare(context: &Context, job: &Job) -> Result<()> {
    let folder = context.scratch("profgen-speed")?;
    let [ours, theirs] = profgen::commands(context, &job.binary, &job.script, &folder)?;
    let ours = median(7, || measure(&ours))?;
    let theirs = median(3, || measure(&theirs))?;
    let floor = Floor::of(&[&job.binary, &job.script], &folder.join("ours.txt"))?;
    for name in ["ours.txt", "llvm.txt"] {
        drop_unsampled(&folder.join(name))?;
    }
    profgen::ensure_equal(&folder, &job.name)?;
    print_comparison(&job.name, theirs, ours, job.target, floor);
    Ok(())
}

/// Long scripts of small binaries.
pub(crate) fn script_jobs(context: &Context) -> Result<Vec<Job>> {
    let kit = context.kit("sample")?;
    let cache = context.cache("profgen")?;
    let mut jobs = Vec::new();
    for (name, flags, binary, target) in [
        ("200 MB, lines", "--mb=200", "app-line", 18.0),
        (
            "200 MB, probes and stacks",
            "--mb=200 --probes --stacks",
            "app-probe",
            12.0,
        ),
        (
            "20 MB, lines and stacks",
            "--mb=20 --stacks",
            "app-line",
            10.0,
        ),
    ] {
        let script = cache.join(flags.replace(['-', ' ', '='], ""));
        if !script.exists() {
            let partial = cache.join("partial");
            python(&kit.join("gen_large.py"))?
                .arg("perf")
                .arg(&partial)
                .args(flags.split(' '))
                .run()?;
            std::fs::rename(partial, &script)?;
        }
        jobs.push(Job {
            name: name.to_owned(),
            binary: kit.join("bench").join(binary),
            script,
            target,
        });
    }
    Ok(jobs)
}

pub(crate) fn scripts(context: &Context) -> Result<()> {
    let jobs = script_jobs(context)?;
    print_comparison_header("llvm-profgen");
    jobs.iter().try_for_each(|job| compare(context, job))
}

/// pgokit itself, lightly optimised and with full debug info. It is built once; delete it to start anew.
fn large_binary(context: &Context) -> Result<PathBuf> {
    let folder = context.cache("profgen/large")?;
    let binary = folder.join("release/pgokit");
    if !binary.exists() {
        let mut cargo = context.cargo();
        cargo
            .args([
                "build",
                "--release",
                "--locked",
                "--bin=pgokit",
                "--target-dir",
            ])
            .arg(&folder);
        cargo
            .env("CARGO_PROFILE_RELEASE_DEBUG", "2")
            .env("CARGO_PROFILE_RELEASE_LTO", "off")
            .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1")
            .run()?;
    }
    Ok(binary)
}

/// A short script of a large binary.
pub(crate) fn large_job(context: &Context) -> Result<Job> {
    let binary = large_binary(context)?;
    let sections = debian("llvm-size-22", "llvm-22")?
        .arg("-A")
        .arg(&binary)
        .read()?;
    let sizes = sections.lines().filter(|line| line.starts_with(".debug_"));
    let megabytes = sizes
        .filter_map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok())
        .sum::<u64>()
        / 1_000_000;
    ensure!(
        megabytes >= 50,
        "the binary has only {megabytes} MB of debug info"
    );
    let script = context.cache("profgen")?.join("large.txt");
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    if modified(&script) < modified(&binary) {
        let partial = script.with_extension("part");
        walk::write_script(&binary, 15_000, false, &partial)?;
        std::fs::rename(partial, &script)?;
    }
    Ok(Job {
        name: format!("20 MB, lines, {megabytes} MB of debug info"),
        binary,
        script,
        target: 12.0,
    })
}

pub(crate) fn large(context: &Context) -> Result<()> {
    let job = large_job(context)?;
    print_comparison_header("llvm-profgen");
    compare(context, &job)
}

/// Each job with its script ten times over.
pub(crate) fn scaling(context: &Context) -> Result<()> {
    let work = context.scratch("profgen-scaling")?;
    let mut jobs = script_jobs(context)?;
    jobs.push(large_job(context)?);
    growth::print_header();
    for job in jobs {
        let long_script = work.join("script");
        let mut copies = File::create(&long_script)?;
        for _ in 0..10 {
            std::io::copy(&mut File::open(&job.script)?, &mut copies)?;
        }
        // Otherwise syncing the profile would wait for these.
        copies.sync_all()?;
        let cost = |script| {
            let [ours, _] = profgen::commands(context, &job.binary, script, &work)?;
            median(3, || measure(&ours))
        };
        growth::print_row(&job.name, cost(&job.script)?, cost(&long_script)?);
    }
    Ok(std::fs::remove_dir_all(work)?)
}
