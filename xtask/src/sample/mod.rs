//! Tasks for sample profiles.

mod bench;
mod compilers;
mod fixtures;
mod hostile;
mod limits;
mod parity;

use std::process::Command;

use anyhow::Result;

use crate::context::Context;
use crate::family::Family;
use crate::shell::debian;

pub(crate) use self::bench::generated;

pub(crate) const FAMILY: Family = Family {
    name: "sample",
    e2e: &[
        ("sample-clang", compilers::clang_applies_each_format),
        ("sample-gcc", compilers::gcc_sees_the_counts),
        ("sample-llvm", parity::check),
        ("sample-limits", limits::refusals),
        ("sample-memory", limits::small_inputs),
    ],
    benches: &[
        ("sample-merge", bench::beside_llvm),
        ("sample-scaling", bench::scaling),
        ("sample-many", bench::many_inputs),
    ],
    fixtures: Some(fixtures::make),
    recordings: Some(fixtures::fuzz_seeds),
};

/// `llvm-profdata COMMAND --sample`.
fn llvm(command: &str) -> Result<Command> {
    let mut llvm = debian("llvm-profdata-22", "llvm-22")?;
    llvm.args([command, "--sample"]);
    Ok(llvm)
}

/// `sampleprof COMMAND --sample`.
fn ours(context: &Context, command: &str) -> Result<Command> {
    let mut ours = Command::new(context.bin("sampleprof")?);
    ours.args([command, "--sample"]);
    Ok(ours)
}

/// clang, about to compile `calc.c` with pseudo-probes or with line tables alone.
fn clang(context: &Context, seed: u32, probes: bool) -> Result<Command> {
    let mut clang = debian("clang-22", "clang-22 lld-22")?;
    clang.current_dir(context.root.join("fixtures/sample/src"));
    clang.args([
        "calc.c",
        "-O2",
        "-g",
        "-fno-omit-frame-pointer",
        "-fno-pic",
        "-ffile-compilation-dir=.",
        &format!("-DSEED={seed}"),
    ]);
    clang.arg(if probes {
        "-fpseudo-probe-for-profiling"
    } else {
        "-fdebug-info-for-profiling"
    });
    Ok(clang)
}
