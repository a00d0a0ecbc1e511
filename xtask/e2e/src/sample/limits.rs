//! Hostile profiles, under a cap on memory.

use std::fs;

use anyhow::{Result, ensure};

use super::hostile;
use crate::capped::Capped;
use xtask_support::Context;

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

pub(crate) fn refusals(context: &Context) -> Result<()> {
    let capped = Capped::new(context, "sampleprof")?;
    let input = capped.folder.join("in");
    for (name, bytes, message) in hostile::past_limits()? {
        fs::write(&input, &bytes)?;
        capped.refuses(name, "merge in", message)?;
        if bytes.len() < SMALL_INPUT {
            capped.stays_small("merge in", 1)?;
        }
    }
    fs::write(&input, format!("{}@in", "a ".repeat(490)))?;
    capped.refuses(
        "a response file that names itself",
        "merge @in",
        "limit of 16384 ",
    )?;
    capped.stays_small("merge @in", 1)?;
    capped.refuses("an endless list", "merge -f /dev/zero", "no list of files")?;
    capped.stays_small("merge -f /dev/zero", 1)
}

pub(crate) fn small_inputs(context: &Context) -> Result<()> {
    let capped = Capped::new(context, "sampleprof")?;
    let mut failures = Vec::new();
    for (name, bytes) in hostile::expanding()? {
        let size = bytes.len();
        ensure!(size < SMALL_INPUT, "{name} has {size} bytes");
        fs::write(capped.folder.join("in"), &bytes)?;
        let mut most_mib = 0.0;
        let mut costliest = "";
        for args in COMMANDS {
            let (cost, printed) = capped.on_many_cores(args)?;
            let mib = cost.peak_mib;
            let is_refused =
                printed.contains("error:") && !printed.contains("copied into base profiles");
            if is_refused || mib > MAX_MIB {
                failures.push(format!(
                    "{name}: `{args}` took {mib:.0} MiB: {printed:.200}"
                ));
            }
            if mib > most_mib {
                most_mib = mib;
                costliest = args;
            }
        }
        println!("{name}, {size} bytes: at most {most_mib:.0} MiB, in `{costliest}`");
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}
