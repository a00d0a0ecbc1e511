//! `sampleprof merge`, beside llvm-profdata and at scale.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::floor::{Floor, print_comparison, print_comparison_header};
use crate::growth;
use xtask_support::Context;
use xtask_support::measure::{Cost, measure, median, print_header};
use xtask_support::sample::{generated, llvm, ours};
use xtask_support::shell::{Run, debian};

pub(crate) const TRIM: &str = "--sample-merge-cold-context --sample-trim-cold-context --sample-frame-depth-for-cold-context=2 --profile-summary-cutoff-cold=999000";

struct Job {
    name: &'static str,
    /// The generator's arguments, or `None` for the output of the job before.
    input: Option<&'static str>,
    flags: &'static str,
    target: f64,
}

const JOBS: [Job; 4] = [
    Job {
        name: "flat text to extbinary",
        input: Some("flat"),
        flags: "--extbinary",
        target: 25.0,
    },
    Job {
        name: "that extbinary to text",
        input: None,
        flags: "--text",
        target: 20.0,
    },
    Job {
        name: "50 shards to extbinary",
        input: Some("flat --shards=50"),
        flags: "--extbinary",
        target: 20.0,
    },
    Job {
        name: "trim contexts",
        input: Some("cs --probes"),
        flags: TRIM,
        target: 20.0,
    },
];

/// The median cost of `merge` writing a new file.
fn time(mut merge: Command, runs: usize, flags: &str, input: &Path, output: &Path) -> Result<Cost> {
    merge
        .args(flags.split(' '))
        .arg(input)
        .arg("-o")
        .arg(output);
    median(runs, || {
        let _ = fs::remove_file(output);
        measure(&merge)
    })
}

/// Each job's input and the path for our output.
fn paths(context: &Context, work: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    let output = |index: usize| work.join(format!("ours{index}"));
    let input = |index: usize| {
        JOBS[index].input.map_or_else(
            || Ok(output(index - 1)),
            |args| generated(context, &format!("{args} --mb=200")),
        )
    };
    (0..JOBS.len())
        .map(|index| Ok((input(index)?, output(index))))
        .collect()
}

pub(crate) fn beside_llvm(context: &Context) -> Result<()> {
    let work = context.scratch("sample-merge")?;
    let paths = paths(context, &work)?;
    let theirs = work.join("theirs");
    context.bin("sampleprof")?;
    print_comparison_header("llvm-profdata 22");
    for (job, (input, output)) in JOBS.iter().zip(paths) {
        let peer = time(llvm("merge")?, 3, job.flags, &input, &theirs)?;
        let cost = time(ours(context, "merge")?, 5, job.flags, &input, &output)?;
        // LLVM writes metadata records in hash order, so there it must read both files back.
        let as_text = |path: &Path| llvm("merge")?.arg("--text").arg(path).read();
        let a = fs::read(&output)?;
        let b = fs::read(&theirs)?;
        ensure!(
            a == b || a.len() == b.len() && as_text(&output)? == as_text(&theirs)?,
            "{}: the results differ",
            job.name
        );
        let floor = Floor::of(&[&input], &output)?;
        print_comparison(job.name, peer, cost, job.target, floor);
    }
    Ok(())
}

/// Ten copies of a profile in one file, or of each in a folder. The copies in one file have other
/// names, so that it has ten times the functions.
fn tenfold(input: &Path, copy: &Path) -> Result<()> {
    if input.is_dir() {
        return growth::link_ten_times(input, copy);
    }
    let script =
        r#"for letter in Z a b c d e f g h i; do tr Z $letter < "$1"; done > "$2"; sync "$2""#;
    let mut shell = debian("sh", "dash")?;
    shell.args(["-ec", script, "sh"]).args([input, copy]).run()
}

pub(crate) fn scaling(context: &Context) -> Result<()> {
    let work = context.scratch("sample-scaling")?;
    let large_output = |index: usize| work.join(format!("large{index}"));
    growth::print_header();
    for (index, (job, (input, output))) in JOBS.iter().zip(paths(context, &work)?).enumerate() {
        let mut large_input = work.join(format!("input{index}"));
        match job.input {
            Some(_) => tenfold(&input, &large_input)?,
            None => large_input = large_output(index - 1),
        }
        let cost =
            |runs, input, output| time(ours(context, "merge")?, runs, job.flags, input, output);
        let large = large_output(index);
        growth::print_row(
            job.name,
            cost(5, &input, &output)?,
            cost(1, &large_input, &large)?,
        );
    }
    Ok(fs::remove_dir_all(work)?)
}

pub(crate) fn many_inputs(context: &Context) -> Result<()> {
    let shards = generated(context, "flat --shards=1000 --mb=50")?;
    let work = context.scratch("sample-many")?;
    print_header(&["inputs of 50 kB", "time", "per input", "memory"]);
    for count in [10_000, 100_000] {
        let mut list = String::new();
        for index in 0..count {
            writeln!(list, "{}/shard{:04}.txt", shards.display(), index % 1000)?;
        }
        fs::write(work.join("list"), list)?;
        let cost = time(
            ours(context, "merge")?,
            3,
            "-f",
            &work.join("list"),
            &work.join("out"),
        )?;
        println!(
            "| {count} | {:.2} s | {:.0} µs | {:.0} MiB |",
            cost.wall,
            1e6 * cost.wall / f64::from(count),
            cost.peak_mib
        );
    }
    Ok(())
}
