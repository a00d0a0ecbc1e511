//! How much of instrumented PGO's gain `sampleprof record` gives.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};

use super::programs::{Build, PLACEMENTS, PROGRAMS, Program, Workshop, placed};
use xtask_support::Context;
use xtask_support::measure::print_header;
use xtask_support::shell::{Run, debian};

/// The length of the recorded run, in rounds. It gives each program about as many samples as
/// `record` asks for, or more.
const TRAINING: u32 = 550;
/// How many times each build runs, in turn with the others.
const TURNS: usize = 5 * PLACEMENTS;

/// How a profile is recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Way {
    Traced,
    Untraced,
    /// Traced, from a build with pseudo-probes.
    Probes,
}

/// The plain build, the one with instrumented PGO, and the one with our profile.
fn builds(
    context: &Context,
    shop: &Workshop<'_>,
    program: &Program,
    way: Way,
) -> Result<Vec<PathBuf>> {
    let path = |suffix: &str| shop.folder.join(program.name).with_extension(suffix);
    if !path("plain").exists() {
        shop.build(program, Build::Plain, &path("plain"))?;
    }
    if !path("pgo").exists() {
        shop.build(program, Build::Instrumented, &path("instrumented"))?;
        let mut training = Command::new(path("instrumented"));
        training
            .args(shop.arguments(program, "train", 1))
            .env("LLVM_PROFILE_FILE", path("profraw"))
            .capture()?;
        debian("llvm-profdata-22", "llvm-22")?
            .arg("merge")
            .arg(path("profraw"))
            .arg("-o")
            .arg(path("profdata"))
            .run()?;
        shop.build(program, Build::WithCounts(&path("profdata")), &path("pgo"))?;
    }
    let sampleprof = context.bin("sampleprof")?;
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let (name, flag, recorded) = match way {
        Way::Traced => ("traced", "--trace=1", path("plain")),
        Way::Untraced => ("untraced", "--trace=0", path("plain")),
        Way::Probes => ("probes", "--trace=1", path("probed")),
    };
    if !recorded.exists() {
        shop.build(program, Build::Probed(None), &recorded)?;
    }
    if modified(&path(name)) < modified(&sampleprof) {
        let profile = path(&format!("{name}.prof"));
        let mut record = Command::new(&sampleprof);
        record
            .args(["record", "--timer", flag, "-o"])
            .arg(&profile)
            .arg("--")
            .arg(recorded);
        let said = record
            .args(shop.arguments(program, "train", TRAINING))
            .capture()?
            .stderr;
        String::from_utf8_lossy(&said)
            .lines()
            .filter(|line| line.starts_with("used"))
            .for_each(|l| eprintln!("{l}"));
        let build = match way {
            Way::Probes => Build::Probed(Some(&profile)),
            _ => Build::WithSamples(&profile),
        };
        shop.build(program, build, &path(name))?;
    }
    Ok(vec![path("plain"), path("pgo"), path(name)])
}

pub(super) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// For each binary, the median of the first one's time over its own in the same turn.
fn speed_ups(binaries: &[PathBuf], arguments: &[OsString]) -> Result<Vec<f64>> {
    let mut ratios = vec![Vec::new(); binaries.len()];
    let mut printed = None;
    for turn in 0..TURNS {
        let mut times = vec![0.0; binaries.len()];
        // The order shifts against the placement, so that each meets every position.
        let first = turn + turn / PLACEMENTS;
        for index in (first..first + binaries.len()).map(|index| index % binaries.len()) {
            let mut command = Command::new(placed(&binaries[index], turn));
            let start = Instant::now();
            let output = command.args(arguments).read()?;
            times[index] = start.elapsed().as_secs_f64();
            ensure!(
                *printed.get_or_insert(output.clone()) == output,
                "{command:?} gave another result"
            );
        }
        ratios
            .iter_mut()
            .zip(&times)
            .for_each(|(ratios, time)| ratios.push(times[0] / time));
    }
    Ok(ratios.into_iter().map(median).collect())
}

fn instructions(shop: &Workshop<'_>, program: &Program, binary: &Path) -> Result<f64> {
    // Older versions of valgrind cannot read clang's DWARF 5.
    let stripped = shop.folder.join("stripped");
    let counts = shop.folder.join("cachegrind.out");
    debian("llvm-objcopy-22", "llvm-22")?
        .arg("--strip-debug")
        .arg(binary)
        .arg(&stripped)
        .run()?;
    let mut valgrind = debian("valgrind", "valgrind")?;
    valgrind.args([
        "--tool=cachegrind",
        "--cache-sim=no",
        &format!("--cachegrind-out-file={}", counts.display()),
    ]);
    valgrind
        .arg(stripped)
        .args(shop.arguments(program, "test", 1))
        .capture()?;
    let text = std::fs::read_to_string(counts)?;
    Ok(text
        .lines()
        .find_map(|line| line.strip_prefix("summary:"))
        .context("no summary")?
        .trim()
        .parse()?)
}

pub(crate) fn gain(context: &Context, way: Way) -> Result<()> {
    let shop = Workshop::new(context)?;
    let programs: Vec<_> = PROGRAMS
        .iter()
        .filter(|program| way != Way::Probes || program.language != "Rust")
        .collect();
    let all = programs
        .iter()
        .map(|program| builds(context, &shop, program, way))
        .collect::<Result<Vec<_>>>()?;
    print_header(&[
        "speed-up (instructions)",
        "plain `-O2`",
        "instrumented PGO",
        match way {
            Way::Traced => "`record`",
            Way::Untraced => "`record --trace=0`",
            Way::Probes => "`record` with probes",
        },
    ]);
    let mut means = [1.0; 3];
    for (program, binaries) in programs.iter().zip(all) {
        let mut row = format!("| {} ({}) |", program.name, program.language);
        for ((speed_up, binary), mean) in speed_ups(&binaries, &shop.arguments(program, "test", 1))?
            .into_iter()
            .zip(&binaries)
            .zip(&mut means)
        {
            row += &format!(
                " {speed_up:.3}× ({:.0} M) |",
                instructions(&shop, program, binary)? / 1e6
            );
            *mean *= speed_up.powf(1.0 / programs.len() as f64);
        }
        println!("{row}");
    }
    let [_, pgo, ours] = means;
    println!("| geometric mean | 1× | {pgo:.3}× | {ours:.3}× |");
    println!(
        "| share of the gain (target 75%) | | 100% | {:.0}% |",
        100.0 * (ours - 1.0) / (pgo - 1.0)
    );
    Ok(())
}
