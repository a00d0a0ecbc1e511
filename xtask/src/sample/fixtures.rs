//! Real profiles of `calc.c`, made by llvm-profgen, and what llvm-profdata makes of them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{clang, llvm};
use crate::context::Context;
use crate::shell::{Run, debian};

const CONTEXTS: &[&str] = &[
    "--csspgo-preinliner=0",
    "--gen-cs-nested-profile=0",
    "--csprof-merge-cold-context=0",
];

/// Each profile, its seed, whether it is probe-based, and llvm-profgen's flags.
const PROFILES: &[(&str, u32, bool, &[&str])] = &[
    ("monday.prof", 1, true, CONTEXTS),
    ("tuesday.prof", 2, true, CONTEXTS),
    ("lines.prof", 1, false, &["--ignore-stack-samples"]),
];

/// Builds and traces the program, and gives the folder that then holds `calc` and `script`.
fn trace(context: &Context, seed: u32, probes: bool) -> Result<PathBuf> {
    let work = context.scratch("sample-fixtures")?;
    let (tracer, program) = (work.join("trace"), work.join("calc"));
    debian("clang-22", "clang-22")?
        .arg(context.root.join("fixtures/sample/src/trace.c"))
        .arg("-o")
        .arg(&tracer)
        .run()?;
    clang(context, seed, probes)?
        .args(["-static", "-nostdlib", "-fuse-ld=lld", "-o"])
        .arg(&program)
        .run()?;
    fs::write(
        work.join("script"),
        Command::new(&tracer).arg(&program).read()?,
    )?;
    Ok(work)
}

pub(super) fn make(context: &Context, fixtures: &Path) -> Result<()> {
    let out = fixtures.join("sample");
    fs::create_dir_all(out.join("llvm"))?;
    for &(name, seed, probes, flags) in PROFILES {
        let work = trace(context, seed, probes)?;
        let mut profgen = debian("llvm-profgen-22", "llvm-22")?;
        profgen
            .current_dir(&work)
            .args(["--binary=calc", "--perfscript=script", "--format=text"])
            .args(flags)
            .arg("-o")
            .arg(out.join(name))
            .capture()?;
    }
    // Each line names a file and the arguments that give it. The tests run the same lines.
    for line in fs::read_to_string(context.root.join("fixtures/sample/commands.txt"))?.lines() {
        if let [name, command, args @ ..] = &line.split_whitespace().collect::<Vec<_>>()[..] {
            llvm(command)?
                .current_dir(&out)
                .args(args)
                .arg("-o")
                .arg(Path::new("llvm").join(name))
                .capture()?;
        }
    }
    Ok(())
}

/// A binary that has pseudo-probes, and its first few samples. clang does not write the same
/// bytes for it twice.
pub(super) fn fuzz_seeds(context: &Context, fixtures: &Path) -> Result<()> {
    let work = trace(context, 1, true)?;
    let script = fs::read_to_string(work.join("script"))?;
    let samples: String = script.split_inclusive("\n\n").take(8).collect();
    for (target, bytes) in [
        ("elf", fs::read(work.join("calc"))?),
        ("perf-script", samples.into_bytes()),
    ] {
        let folder = fixtures.join("fuzz").join(target);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("calc"), bytes)?;
    }
    Ok(())
}
