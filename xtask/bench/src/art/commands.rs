//! `artprof` beside libart and at scale, and the profile saver.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::large_app;
use crate::floor::{Floor, print_comparison, print_comparison_header};
use crate::growth;
use xtask_support::Context;
use xtask_support::art::{artprof, ensure_same, fleet, libart};
use xtask_support::measure::{Cost, measure, measure_with, median, print_header, repeated_list};
use xtask_support::shell::Run;

fn time_merge(context: &Context, work: &Path, flags: &str, list: &Path) -> Result<Cost> {
    measure(artprof(context, work, &format!("merge {flags} -o ours.prof -f"))?.arg(list))
}

pub(crate) fn merge(context: &Context) -> Result<()> {
    let work = context.scratch("art-merge")?;
    let fleets = [
        fleet(context, "--count 3000 --version 010")?,
        fleet(context, "--count 3000 --version 015")?,
    ];
    let list = format!("@{}", fleets[0].join("good.txt").display());
    let peer = measure(libart(context, &work, "merge art.prof")?.arg(list))?;
    ensure_same(
        context,
        &work.join("art.prof"),
        &fleets[0].join("union.prof"),
    )?;
    // The versions take turns, so that a drift in the machine's speed touches both alike.
    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..7 {
        for (costs, devices) in runs.iter_mut().zip(&fleets) {
            costs.push(time_merge(context, &work, "", &devices.join("good.txt"))?);
            ensure_same(
                context,
                &work.join("ours.prof"),
                &devices.join("union.prof"),
            )?;
        }
    }
    print_comparison_header("libart 11");
    let jobs = ["3,000 profiles, 010", "3,000 profiles, 015 (libart on 010)"];
    for ((job, mut costs), devices) in jobs.into_iter().zip(runs).zip(&fleets) {
        costs.sort_by(|a, b| a.wall.total_cmp(&b.wall));
        let floor = floor(context, &work, &devices.join("good.txt"))?;
        print_comparison(job, peer, costs[costs.len() / 2], 35.0, floor);
    }
    Ok(())
}

/// Reading and inflating with libdeflate, shared evenly among the cores. The kit's program for that
/// is built with the peer.
fn floor(context: &Context, work: &Path, list: &Path) -> Result<Floor> {
    let program = context.cache("art-peer")?.join("inflate_floor");
    let cores = std::thread::available_parallelism()?.get() as f64;
    let time = |way: &str| -> Result<f64> {
        Ok(median(3, || measure(Command::new(&program).arg(way).arg(list)))?.wall / cores)
    };
    let read = time("read")?;
    Ok(Floor {
        read,
        inflate: time("libdeflate")? - read,
        ..Floor::of(&[], &work.join("ours.prof"))?
    })
}

pub(crate) fn scaling(context: &Context) -> Result<()> {
    let work = context.scratch("art-scaling")?;
    let devices = fleet(context, "--count 3000 --version 010")?;
    let cost = |runs, count| {
        let list = repeated_list(&devices, &work, count)?;
        median(runs, || time_merge(context, &work, "", &list))
    };
    growth::print_header();
    growth::print_row("3,000 profiles", cost(5, 3000)?, cost(1, 30_000)?);
    Ok(())
}

pub(crate) fn many_inputs(context: &Context) -> Result<()> {
    let work = context.scratch("art-many")?;
    let devices = fleet(context, "--count 3000 --version 015")?;
    print_header(&["inputs", "flags", "time", "CPU per file", "peak memory"]);
    for flags in ["", "--skip-bad --min-percent 5"] {
        for count in [10_000, 100_000] {
            let cost = time_merge(
                context,
                &work,
                flags,
                &repeated_list(&devices, &work, count)?,
            )?;
            if flags.is_empty() {
                ensure_same(
                    context,
                    &work.join("ours.prof"),
                    &devices.join("union.prof"),
                )?;
            }
            println!(
                "| {count} | {flags} | {:.1} s | {:.0} µs | {:.0} MiB |",
                cost.wall,
                cost.cpu * 1e6 / count as f64,
                cost.peak_mib
            );
        }
    }
    Ok(())
}

pub(crate) fn compile(context: &Context) -> Result<()> {
    let inputs = large_app::prepare(context)?;
    let work = context.scratch("art-compile")?;
    print_header(&["rules", "size", "result", "time", "peak memory"]);
    for (rules, size) in ["exact", "wildcard"]
        .into_iter()
        .flat_map(|rules| [(rules, 1), (rules, 10)])
    {
        let mut command = artprof(
            context,
            &inputs,
            &format!("compile --apk x{size}.apk {rules}-x{size}.txt -o"),
        )?;
        command.arg(work.join("out.prof"));
        let cost = median(5, || {
            measure_with(&command, &work.join("report.txt"), |code| code == 0)
        })?;
        let report = fs::read_to_string(work.join("report.txt"))?;
        let result = report.lines().last().unwrap_or_default();
        println!(
            "| {rules} | {size}× | {result} | {:.3} s | {:.0} MiB |",
            cost.wall, cost.peak_mib
        );
    }
    Ok(())
}

pub(crate) fn saver(context: &Context) -> Result<()> {
    context
        .cargo()
        .args([
            "run",
            "--quiet",
            "--profile",
            "quick",
            "--package",
            "profile-saver",
            "--example",
            "hour",
        ])
        .run()
}
