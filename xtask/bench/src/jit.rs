//! `jit-analyze` beside the cheapest way to look at the same files: one grep.

use std::fs;

use anyhow::Result;

use xtask_support::Context;
use xtask_support::jit::{analyze, check_truth, generated};
use xtask_support::measure::{measure_with, median, print_header};
use xtask_support::shell::debian;

const FLOOR: &str = "find base diff -type f -print0 | xargs -0 grep -c '^; Total bytes of code'";
const RUNS: usize = 5;

pub(crate) fn run(context: &Context, shape: &str) -> Result<()> {
    let folder = generated(context, shape, 1000)?;
    let output = context.scratch("jit-bench")?.join("stdout");
    let mut grep = debian("sh", "dash")?;
    grep.args(["-c", FLOOR])
        .env("LC_ALL", "C")
        .current_dir(&folder);
    let floor = median(RUNS, || measure_with(&grep, &output, |code| code == 0))?;
    let command = analyze(context, &folder)?;
    let ours = median(RUNS, || measure_with(&command, &output, |code| code == 255))?;
    check_truth(&folder, &fs::read_to_string(&output)?)?;
    let judged = |value: f64, most: f64| if value > most { " (missed)" } else { "" };
    let (cpu, wall) = (ours.cpu / floor.cpu, ours.wall / floor.wall);
    print_header(&[
        "shape",
        "grep CPU",
        "our CPU",
        "ratio (at most 1.5)",
        "grep wall",
        "our wall",
        "ratio (at most 1.0)",
        "memory (at most 64 MiB)",
    ]);
    println!(
        "| {shape} | {:.2} s | {:.2} s | {cpu:.2}{} | {:.2} s | {:.2} s | {wall:.2}{} | {:.0} MiB{} |",
        floor.cpu,
        ours.cpu,
        judged(cpu, 1.5),
        floor.wall,
        ours.wall,
        judged(wall, 1.0),
        ours.peak_mib,
        judged(ours.peak_mib, 64.0)
    );
    Ok(())
}
