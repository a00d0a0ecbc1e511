//! `jit-analyze` beside the cheapest way to look at the same files: one grep.

use std::fs;

use anyhow::Result;

use crate::{floor, growth};
use xtask_support::Context;
use xtask_support::jit::{analyze, check_truth, generated};
use xtask_support::measure::{measure_with, median, print_header};
use xtask_support::shell::debian;

const GREP: &str = "find base diff -type f -print0 | xargs -0 grep -c '^; Total bytes of code'";
const RUNS: usize = 5;

pub(crate) fn run(context: &Context, shape: &str) -> Result<()> {
    let folder = generated(context, shape, 1000)?;
    let output = context.scratch("jit-bench")?.join("stdout");
    let mut grep = debian("sh", "dash")?;
    grep.args(["-c", GREP])
        .env("LC_ALL", "C")
        .current_dir(&folder);
    let peer = median(RUNS, || measure_with(&grep, &output, |code| code == 0))?;
    let command = analyze(context, &folder)?;
    let ours = median(RUNS, || measure_with(&command, &output, |code| code == 255))?;
    check_truth(&folder, &fs::read_to_string(&output)?)?;
    let judged = |value: f64, most: f64| if value > most { " (missed)" } else { "" };
    let (cpu, wall) = (ours.cpu / peer.cpu, ours.wall / peer.wall);
    print_header(&[
        "shape",
        "grep CPU",
        "our CPU",
        "ratio (at most 1.0)",
        "grep wall",
        "our wall",
        "ratio (at most 1.0)",
        "floor: CPU to read",
        "memory (at most 64 MiB)",
    ]);
    println!(
        "| {shape} | {:.2} s | {:.2} s | {cpu:.2}{} | {:.2} s | {:.2} s | {wall:.2}{} | {:.2} s | {:.0} MiB{} |",
        peer.cpu,
        ours.cpu,
        judged(cpu, 1.0),
        peer.wall,
        ours.wall,
        judged(wall, 1.0),
        floor::read(&[&folder])?,
        ours.peak_mib,
        judged(ours.peak_mib, 64.0)
    );
    Ok(())
}

pub(crate) fn scaling(context: &Context) -> Result<()> {
    let small = generated(context, "asm", 1000)?;
    let large = context.scratch("jit-scaling")?;
    for side in ["base", "diff"] {
        growth::link_ten_times(&small.join(side), &large.join(side))?;
    }
    let cost = |folder| {
        let command = analyze(context, folder)?;
        median(3, || {
            measure_with(&command, &large.join("stdout"), |code| code == 255)
        })
    };
    growth::print_header();
    growth::print_row("1 GB of large listings", cost(&small)?, cost(&large)?);
    Ok(())
}
