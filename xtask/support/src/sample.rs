//! Commands and generated inputs for sample profiles.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::context::Context;
use crate::shell::{Run, debian, python};

/// `llvm-profdata COMMAND --sample`.
pub fn llvm(command: &str) -> Result<Command> {
    let mut llvm = debian("llvm-profdata-22", "llvm-22")?;
    llvm.args([command, "--sample"]);
    Ok(llvm)
}

/// `sampleprof COMMAND --sample`.
pub fn ours(context: &Context, command: &str) -> Result<Command> {
    let mut ours = Command::new(context.bin("sampleprof")?);
    ours.args([command, "--sample"]);
    Ok(ours)
}

/// clang, about to compile `calc.c` with pseudo-probes or with line tables alone.
pub fn clang(context: &Context, seed: u32, probes: bool) -> Result<Command> {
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

/// What the kit's generator gives for `args`; it is made only once.
pub fn generated(context: &Context, args: &str) -> Result<PathBuf> {
    let path = context
        .cache("sample")?
        .join(args.replace([' ', '=', '-'], ""));
    if !path.exists() {
        let unfinished = path.with_extension("part");
        python(&context.kit("sample")?.join("gen_large.py"))?
            .args(args.split(' '))
            .arg(&unfinished)
            .run()?;
        fs::rename(unfinished, &path)?;
    }
    Ok(path)
}
