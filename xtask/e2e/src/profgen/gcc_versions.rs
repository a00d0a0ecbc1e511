//! Each version of GCC takes its hot loops for hot, with the advised flags and no `--format`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use sample_profgen::Toolchain;
use sample_profgen::pgokit_binary::{Compiler, Producer, Version};
use xtask_support::Context;
use xtask_support::shell::Run;
use xtask_support::toolchain::flags_of;

/// A program of `fixtures/record/gcc`, its argument, and the functions that have a hot loop.
const PROGRAMS: [(&str, &str, &[&str]); 5] = [
    ("discriminators.c", "", &["work"]),
    ("namesakes.cc", "", &["A::run", "B::run", "mix", "Big::Big"]),
    ("lambda.cc", "500", &["apply"]),
    ("no-entries.c", "100000", &["work"]),
    ("unsampled-main.c", "1", &["hot"]),
];

/// The oldest and the newest, or the major versions that `GCC_VERSIONS` lists.
pub(crate) fn check_all(context: &Context) -> Result<()> {
    let versions = std::env::var("GCC_VERSIONS").unwrap_or("11 16".to_owned());
    for major in versions.split_whitespace() {
        check(context, major.parse()?)?;
    }
    Ok(())
}

fn check(context: &Context, major: u32) -> Result<()> {
    let prefix = xtask_support::conda(context, &format!("gxx_impl_linux-64={major}"))?;
    let compiler = prefix.join("bin/x86_64-conda-linux-gnu-gcc");
    let folder = context.scratch(&format!("gcc-{major}"))?;
    let sampleprof = context.bin("sampleprof")?;
    let run = |program: &PathBuf, line: &str| {
        Command::new(program)
            .current_dir(&folder)
            .args(line.split_whitespace())
            .capture()
    };
    let toolchain = Toolchain::new(Producer::new(Compiler::Gcc, Some(Version::new(major, 0))));
    let recording = flags_of(toolchain, None).join(" ");
    let using = flags_of(toolchain, Some("sum.afdo".as_ref())).join(" ");
    for (source, argument, functions) in PROGRAMS {
        fs::copy(
            context.root.join("fixtures/record/gcc").join(source),
            folder.join(source),
        )?;
        run(
            &compiler,
            &format!("-O2 {recording} {source} -lstdc++ -o app"),
        )?;
        run(
            &sampleprof,
            &format!("record --overhead 20 -o one.afdo -- ./app {argument}"),
        )?;
        run(&sampleprof, "merge one.afdo one.afdo -o sum.afdo")?;
        let dumping = "-fdump-tree-optimized-blocks-details=dump";
        run(
            &compiler,
            &format!("-O2 -Werror -c {source} {using} {dumping}"),
        )?;
        let dump = fs::read_to_string(folder.join("dump"))?;
        // GCC takes a function whose callers never ran for cold, and compiles it for size.
        let is_cold = |line: &&str| {
            line.starts_with(&format!(";; Function {} ", functions[0])) && line.contains("unlikely")
        };
        let cold = dump.lines().find(is_cold);
        ensure!(cold.is_none(), "GCC {major} says of {source}: {cold:?}");
        for function in functions {
            ensure!(
                has_hot_loop(&dump, function),
                "GCC {major} sees no hot loop in {function} of {source}"
            );
        }
    }

    // GCC 16 must be given the entries of all copies together, and older versions the copies.
    let source = "recursive.c";
    fs::copy(
        context.root.join("fixtures/record/gcc").join(source),
        folder.join(source),
    )?;
    run(&compiler, &format!("-O2 {recording} {source} -o app"))?;
    run(
        &sampleprof,
        "record --overhead 20 --format text -o text -- ./app 300",
    )?;
    let text = fs::read_to_string(folder.join("text"))?;
    ensure!(
        text.contains(": visit:") == (major < 16),
        "GCC {major} gets the wrong records for {source}: {text}"
    );
    println!("GCC {major} found the hot loops");
    Ok(())
}

fn has_hot_loop(dump: &str, function: &str) -> bool {
    let is_named = |part: &&str| {
        part.split(' ')
            .next()
            .is_some_and(|name| name.contains(function))
    };
    let mut lines = dump
        .split(";; Function ")
        .filter(is_named)
        .flat_map(str::lines);
    lines.any(|line| {
        let is_in_loop = line.contains("loop depth") && !line.contains("loop depth 0");
        // GCC calls the counts of a function without a profile "estimated locally".
        is_in_loop && line.contains("maybe hot") && !line.contains("estimated locally")
    })
}
