//! `gen` timed beside llvm-profgen.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use xtask_support::Context;
use xtask_support::measure::{measure, median, print_comparison, print_comparison_header};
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

fn compare(context: &Context, job: &str, binary: &Path, script: &Path, target: f64) -> Result<()> {
    let folder = context.scratch("profgen-speed")?;
    let [ours, theirs] = profgen::commands(context, binary, script, &folder)?;
    let ours = median(5, || measure(&ours))?;
    let theirs = median(3, || measure(&theirs))?;
    for name in ["ours.txt", "llvm.txt"] {
        drop_unsampled(&folder.join(name))?;
    }
    profgen::ensure_equal(&folder, job)?;
    print_comparison(job, theirs, ours, target);
    Ok(())
}

/// Long scripts of small binaries.
pub(crate) fn scripts(context: &Context) -> Result<()> {
    let kit = context.kit("sample")?;
    let cache = context.cache("profgen")?;
    print_comparison_header("llvm-profgen");
    let jobs = [
        ("200 MB, lines", "--mb=200", "app-line", 10.0),
        (
            "200 MB, probes and stacks",
            "--mb=200 --probes --stacks",
            "app-probe",
            6.0,
        ),
        (
            "20 MB, lines and stacks",
            "--mb=20 --stacks",
            "app-line",
            10.0,
        ),
    ];
    for (job, flags, binary, target) in jobs {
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
        compare(
            context,
            job,
            &kit.join("bench").join(binary),
            &script,
            target,
        )?;
    }
    Ok(())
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
pub(crate) fn large(context: &Context) -> Result<()> {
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
    walk::write_script(&binary, 15_000, false, &script)?;
    print_comparison_header("llvm-profgen");
    compare(
        context,
        &format!("20 MB, lines, {megabytes} MB of debug info"),
        &binary,
        &script,
        5.0,
    )
}
