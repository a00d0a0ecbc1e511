//! Hostile profiles, under a cap on memory.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::hostile;
use xtask_support::Context;
use xtask_support::measure::{Cost, measure_with};

const SMALL_INPUT: usize = 1000;
const MAX_MIB: f64 = 32.0;

/// `sampleprof` on a file called `in`.
const COMMANDS: &[&str] = &[
    "merge in --text",
    "merge in --compress-all-sections --use-md5 --split-layout",
    "merge in --write-partial",
    "merge in --convert-sample-profile-layout=nest --binary",
    "merge in --convert-sample-profile-layout=nest --gcc12",
    "merge in --convert-sample-profile-layout=nest --generate-merged-base-profiles",
    "merge in --convert-sample-profile-layout=flat --gcc",
    "merge in --no-function=x --output-size-limit=9999999",
    "merge in -o out --sample-merge-cold-context --profile-summary-cold-count=9 --html -",
    "show in",
    "show in --json",
    "show in --brief --detailed-summary --hot-func-list",
    "show in --profile-summary-cold-count=9 --report-json -",
    "show in --profile-summary-cold-count=9 --html -",
    "overlap in in --function=x --value-cutoff=0",
    "overlap in in --json -",
    "overlap in in --html -",
];

/// Runs `sampleprof` as on a machine of many cores, and gives its cost and its messages. Some outputs have many gigabytes, so the
/// pipe closes after the first 50 MB.
fn cost_of(
    context: &Context,
    work: &Path,
    cap_kib: &str,
    args: &str,
    accept: fn(i32) -> bool,
) -> Result<(Cost, String)> {
    let script = format!(
        "ulimit -v {cap_kib}; \"$0\" -j 16 {args} 2>messages | head -c 50000000 >/dev/null"
    );
    let mut shell = Command::new("bash");
    shell
        .current_dir(work)
        .args(["-o", "pipefail", "-c", &script])
        .arg(context.bin("sampleprof")?);
    let cost = measure_with(&shell, &work.join("stdout"), accept)?;
    Ok((
        cost,
        String::from_utf8_lossy(&fs::read(work.join("messages"))?).into_owned(),
    ))
}

pub(crate) fn refusals(context: &Context) -> Result<()> {
    let work = context.scratch("sample-limits")?;
    let profiles = hostile::past_limits()?
        .into_iter()
        .map(|case| (case, "merge in"));
    let response_file = format!("{}@in", "a ".repeat(490)).into();
    let others = [
        (
            (
                "a response file that names itself",
                response_file,
                "limit of 16384 ",
            ),
            "merge @in",
        ),
        (
            ("an endless list", Vec::new(), "no list of files"),
            "merge -f /dev/zero",
        ),
    ];
    for ((name, bytes, message), args) in profiles.chain(others) {
        fs::write(work.join("in"), &bytes)?;
        let (cost, printed) = cost_of(context, &work, "1000000", args, |code| code == 1)?;
        ensure!(printed.contains(message), "{name}: {printed}");
        println!(
            "{name}: refused in {:.2} s of CPU and {:.0} MiB",
            cost.cpu, cost.peak_mib
        );
        ensure!(
            bytes.len() >= SMALL_INPUT || cost.peak_mib <= MAX_MIB,
            "{name} took too much memory"
        );
    }
    Ok(())
}

pub(crate) fn small_inputs(context: &Context) -> Result<()> {
    let work = context.scratch("sample-memory")?;
    let mut failures = Vec::new();
    for (name, bytes) in hostile::expanding()? {
        ensure!(
            bytes.len() < SMALL_INPUT,
            "{name} has {} bytes",
            bytes.len()
        );
        fs::write(work.join("in"), &bytes)?;
        let mut worst = (0.0, "");
        for args in COMMANDS {
            let (cost, printed) = cost_of(context, &work, "unlimited", args, |code| code <= 1)?;
            let is_refused =
                printed.contains("error:") && !printed.contains("copied into base profiles");
            if is_refused || cost.peak_mib > MAX_MIB {
                failures.push(format!(
                    "{name}: `{args}` took {:.0} MiB: {printed:.200}",
                    cost.peak_mib
                ));
            }
            if cost.peak_mib > worst.0 {
                worst = (cost.peak_mib, args);
            }
        }
        println!(
            "{name}, {} bytes: at most {:.0} MiB, in `{}`",
            bytes.len(),
            worst.0,
            worst.1
        );
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}
