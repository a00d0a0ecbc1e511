//! The acceptance kits' own checks, run on our binaries.

use std::process::Command;

use anyhow::Result;

use xtask_support::Context;
use xtask_support::jobs::{Job, run_jobs};
use xtask_support::shell::{Run, python};

const KITS: &[Job] = &[
    ("sample", |context| {
        check(context, "sample", "sampleprof")?.run()
    }),
    ("sample-beyond", |context| {
        check(context, "sample", "sampleprof")?
            .args(["--only", "beyond"])
            .run()
    }),
    ("art", |context| check(context, "art", "artprof")?.run()),
    ("jit", |context| check(context, "jit", "jit-analyze")?.run()),
    ("layout", |context| {
        check(context, "layout", "codelayout")?.run()
    }),
];

fn check(context: &Context, kit: &str, binary: &str) -> Result<Command> {
    let mut command = python(&context.kit(kit)?.join("check.py"))?;
    command.arg(context.bin(binary)?);
    Ok(command)
}

pub(crate) fn run(context: &Context, names: &[String]) -> Result<()> {
    run_jobs(context, KITS.iter(), names)
}
