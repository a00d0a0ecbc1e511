//! `instrprof merge`, beside llvm-profdata and at scale.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::floor::{Floor, print_comparison, print_comparison_header};
use xtask_support::Context;
use xtask_support::instr::llvm;
use xtask_support::measure::{Cost, measure, median, print_header};
use xtask_support::shell::{Run, python};

/// The median cost of `tool` merging `input` into a new file.
fn time(mut tool: Command, flag: &str, input: &Path, output: &Path, runs: usize) -> Result<Cost> {
    tool.args(["merge", flag]).arg(input).arg("-o").arg(output);
    median(runs, || {
        let _ = fs::remove_file(output);
        measure(&tool)
    })
}

/// Prints one row, with LLVM at its best thread count.
fn compare(context: &Context, job: &str, input: &Path, target: f64) -> Result<()> {
    let work = context.scratch("instr-bench")?;
    let outputs = [work.join("ours"), work.join("theirs")];
    let instrprof = Command::new(context.bin("instrprof")?);
    let ours = time(instrprof, "--instr", input, &outputs[0], 7)?;
    let mut theirs = Vec::new();
    for threads in ["-j=2", "-j=1"] {
        theirs.push(time(
            llvm("llvm-profdata", 22)?,
            threads,
            input,
            &outputs[1],
            1,
        )?);
    }
    theirs.sort_by(|a, b| a.wall.total_cmp(&b.wall));
    let text = |path| {
        llvm("llvm-profdata", 22)?
            .args(["merge", "--text"])
            .arg(path)
            .read()
    };
    ensure!(
        text(&outputs[0])? == text(&outputs[1])?,
        "the results of {job} differ"
    );
    let floor = Floor::of(&[input], &outputs[0])?;
    print_comparison(job, theirs[0], ours, target, floor);
    Ok(())
}

/// A folder of raw profiles from the kit's generator.
pub(crate) fn generated_runs(context: &Context) -> Result<PathBuf> {
    let input = context.cache("instr-large")?;
    if fs::read_dir(&input)?.next().is_none() {
        python(&context.kit("instr")?.join("gen_large.py"))?
            .arg(&input)
            .run()?;
    }
    Ok(input)
}

pub(crate) fn generated(context: &Context) -> Result<()> {
    let input = generated_runs(context)?;
    print_comparison_header("llvm-profdata");
    compare(context, "200 runs of a C++ program", &input, 20.0)
}

/// Merges 100 runs of our own program, built for coverage.
pub(crate) fn rust_coverage(context: &Context) -> Result<()> {
    let target = context.cache("instr-coverage")?;
    let runs = context.scratch("instr-runs")?;
    let mut build = context.cargo();
    build.env("RUSTFLAGS", "-Cinstrument-coverage");
    build.env("LLVM_PROFILE_FILE", target.join("build.profraw"));
    build.args(["build", "--quiet", "--bin=sampleprof", "--target-dir"]);
    build.arg(&target).run()?;
    let lines = [
        "show monday.prof",
        "merge --text lines.prof",
        "overlap monday.prof tuesday.prof",
    ];
    for (number, line) in lines.iter().cycle().take(100).enumerate() {
        Command::new(target.join("debug/sampleprof"))
            .current_dir(context.root.join("fixtures/sample"))
            .env("LLVM_PROFILE_FILE", runs.join(format!("{number}.profraw")))
            .args(line.split(' '))
            .read()?;
    }
    print_comparison_header("llvm-profdata");
    compare(context, "100 runs of a Rust program", &runs, 15.0)
}

pub(crate) fn many_inputs(context: &Context) -> Result<()> {
    let work = context.scratch("instr-many")?;
    let list = work.join("list");
    print_header(&["inputs", "time", "memory"]);
    for count in [1, 10_000, 1_000_000] {
        let line = format!(
            "{}\n",
            context.root.join("fixtures/instr/ir-22.profraw").display()
        );
        fs::write(&list, line.repeat(count))?;
        let instrprof = Command::new(context.bin("instrprof")?);
        let cost = time(instrprof, "-f", &list, &work.join("out"), 1)?;
        println!(
            "| {count} | {:.3} s | {:.0} MiB |",
            cost.wall, cost.peak_mib
        );
    }
    Ok(())
}
