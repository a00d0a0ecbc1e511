//! The figures in `docs/artprof.md` and `docs/profile-saver.md`.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::large_app;
use xtask_support::Context;
use xtask_support::art::{artprof, ensure_same, fleet, libart};
use xtask_support::measure::repeated_list;
use xtask_support::measure::{
    Cost, measure, measure_with, median, print_comparison, print_comparison_header, print_header,
};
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
    for (job, mut costs) in ["3,000 profiles, 010", "3,000 profiles, 015 (libart on 010)"]
        .into_iter()
        .zip(runs)
    {
        costs.sort_by(|a, b| a.wall.total_cmp(&b.wall));
        print_comparison(job, peer, costs[costs.len() / 2], 15.0);
    }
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
