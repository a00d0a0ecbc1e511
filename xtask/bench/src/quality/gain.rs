//! How much of instrumented PGO's gain a sample profile gives, and what its build costs.

use std::ffi::OsString;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use sample_profgen::pgokit_binary::Compiler;
use xtask_support::Context;
use xtask_support::measure::print_header;
use xtask_support::shell::{Run, debian};

use super::programs::chosen;
use super::training::Trainer;
use super::way::Way;
use super::workshop::{Build, PLACEMENTS, Workshop};

/// How many times each placement runs, unless `REPEATS` says otherwise. With 0, the job only builds.
const REPEATS: usize = 5;

/// For each build, the logarithm of the time of each placement. Other work on the machine only ever
/// adds time, so that is the time of its fastest run.
fn log_times(builds: &[Build], arguments: &[OsString], repeats: usize) -> Result<Vec<Vec<f64>>> {
    let mut times = vec![vec![f64::INFINITY; PLACEMENTS]; builds.len()];
    let mut printed = None;
    for turn in 0..repeats * PLACEMENTS {
        // The order shifts against the placement, so that each meets every position.
        let first = turn + turn / PLACEMENTS;
        for index in (first..first + builds.len()).map(|index| index % builds.len()) {
            let mut command = Command::new(builds[index].placed(turn));
            let start = Instant::now();
            let output = command.args(arguments).read()?;
            let fastest = &mut times[index][turn % PLACEMENTS];
            *fastest = fastest.min(start.elapsed().as_secs_f64().ln());
            ensure!(
                *printed.get_or_insert(output.clone()) == output,
                "{command:?} gave another result"
            );
        }
    }
    Ok(times)
}

/// How many times as fast as `base` a build is, and half the width of that figure's 95% interval.
fn speed_up(base: &[f64], build: &[f64]) -> (f64, f64) {
    /// Student's t for 23 degrees of freedom.
    const T: f64 = 2.07;
    let gains: Vec<f64> = base.iter().zip(build).map(|(a, b)| a - b).collect();
    let count = gains.len() as f64;
    let mean = gains.iter().sum::<f64>() / count;
    let variance = gains.iter().map(|gain| (gain - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (mean.exp(), mean.exp() * T * (variance / count).sqrt())
}

fn code_size(build: &Build) -> Result<f64> {
    let mut size = debian("llvm-size-22", "llvm-22")?;
    let mut bytes = 0.0;
    for line in size.arg("-A").arg(&build.binary).read()?.lines() {
        if let [name, size, _] = line.split_whitespace().collect::<Vec<_>>()[..]
            && name.starts_with(".text")
        {
            bytes += size.parse::<f64>()?;
        }
    }
    Ok(bytes)
}

fn share(speed_up: f64, instrumented: f64) -> String {
    format!("{:.0}%", 100.0 * (speed_up - 1.0) / (instrumented - 1.0))
}

pub(crate) fn run(context: &Context) -> Result<()> {
    let shop = Workshop::new(context)?;
    let repeats = std::env::var("REPEATS").map_or(Ok(REPEATS), |text| text.parse())?;
    let mut ways = vec![Way::parse("plain")?, Way::parse("instrumented")?];
    ways.extend(Way::chosen("exact; default; untraced; short")?);
    let mut programs = chosen("held-out")?;
    if programs
        .iter()
        .any(|p| shop.producer(p).compiler == Compiler::Gcc)
    {
        programs.retain(|program| shop.producer(program).compiler == Compiler::Gcc);
    }
    let mut all_builds = Vec::new();
    for program in &programs {
        let trainer = Trainer::new(&shop, program);
        let builds = ways.iter().map(|way| trainer.build(way));
        all_builds.push(builds.collect::<Result<Vec<_>>>()?);
    }
    if repeats == 0 {
        return Ok(());
    }
    print_header(&[
        "program",
        "profile",
        "speed-up",
        "of the gain",
        "build time",
        "code",
    ]);
    let mut means = vec![1.0; ways.len()];
    for (program, builds) in programs.iter().zip(&all_builds) {
        let arguments = shop.arguments(program, "test", program.rounds);
        let times = log_times(builds, &arguments, repeats)?;
        let instrumented = speed_up(&times[0], &times[1]).0;
        for (index, build) in builds.iter().enumerate().skip(1) {
            let (speed_up, margin) = speed_up(&times[0], &times[index]);
            means[index] *= speed_up.powf(1.0 / programs.len() as f64);
            let size = code_size(build)?;
            println!(
                "| {} | {} | {speed_up:.3} ± {margin:.3} | {} | {:.0} s ({:.2}×) | {:.0} kB ({:.2}×) |",
                program.title(),
                ways[index].title,
                share(speed_up, instrumented),
                build.seconds,
                build.seconds / builds[1].seconds,
                size / 1e3,
                size / code_size(&builds[1])?,
            );
        }
    }
    for (way, &mean) in ways.iter().zip(&means).skip(1) {
        let share = share(mean, means[1]);
        println!(
            "| geometric mean | {} | {mean:.3} | {share} | | |",
            way.title
        );
    }
    Ok(())
}
