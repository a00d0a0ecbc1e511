//! Real profiles of `calc.c`, made by llvm-profgen, and what llvm-profdata makes of them.

use std::fs;
use std::path::Path;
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

pub(super) fn make(context: &Context, fixtures: &Path) -> Result<()> {
    let (work, out) = (context.scratch("sample-fixtures")?, fixtures.join("sample"));
    fs::create_dir_all(out.join("llvm"))?;
    let (tracer, program, script) = (work.join("trace"), work.join("calc"), work.join("script"));
    debian("clang-22", "clang-22")?
        .arg(context.root.join("fixtures/sample/src/trace.c"))
        .arg("-o")
        .arg(&tracer)
        .run()?;
    for &(name, seed, probes, flags) in PROFILES {
        clang(context, seed, probes)?
            .args(["-static", "-nostdlib", "-fuse-ld=lld", "-o"])
            .arg(&program)
            .run()?;
        fs::write(&script, Command::new(&tracer).arg(&program).read()?)?;
        if name == PROFILES[0].0 {
            keep_as_fuzz_seeds(&program, &script, &fixtures.join("fuzz"))?;
        }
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

/// Keeps a binary that has pseudo-probes, and its first few samples.
fn keep_as_fuzz_seeds(program: &Path, script: &Path, seeds: &Path) -> Result<()> {
    let script = fs::read_to_string(script)?;
    let samples: String = script.split_inclusive("\n\n").take(8).collect();
    for (target, bytes) in [
        ("elf", fs::read(program)?),
        ("perf-script", samples.into_bytes()),
    ] {
        fs::create_dir_all(seeds.join(target))?;
        fs::write(seeds.join(target).join("calc"), bytes)?;
    }
    Ok(())
}
