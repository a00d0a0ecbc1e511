//! When a cluster is quicker than one machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use xtask_support::Context;
use xtask_support::art;
use xtask_support::fleet::{bin_dir, install};
use xtask_support::measure::repeated_list;
use xtask_support::measure::{measure, print_header};
use xtask_support::shell::{Run, python};

/// Times one machine and a local cluster of one worker per core on each list.
fn compare(
    context: &Context,
    work: &Path,
    [kind, binary]: [&str; 2],
    flags: &str,
    lists: &[(usize, PathBuf)],
) -> Result<()> {
    let driver = install(context)?.join("pgokit-fleet");
    print_header(&["inputs", "one machine", "its CPU per file", "local cluster"]);
    for (count, list) in lists {
        let mut alone = Command::new(context.bin(binary)?);
        let mut together = Command::new(&driver);
        alone.args(["merge", "-o", "one.prof", "-f"]).arg(list);
        together
            .args([kind, "-o", "many.prof", "--list"])
            .arg(list)
            .arg("--bin-dir")
            .arg(bin_dir(context)?);
        let one = measure(alone.current_dir(work).args(flags.split_whitespace()))?;
        let many = measure(together.current_dir(work).args(flags.split_whitespace()))?;
        ensure!(
            fs::read(work.join("one.prof"))? == fs::read(work.join("many.prof"))?,
            "the results differ"
        );
        println!(
            "| {count} | {:.1} s | {:.2} ms | {:.1} s |",
            one.wall,
            one.cpu * 1e3 / *count as f64,
            many.wall
        );
    }
    Ok(())
}

pub(crate) fn bench_art(context: &Context) -> Result<()> {
    let work = context.scratch("fleet-art")?;
    let devices = art::fleet(context, "--count 3000 --version 015")?;
    let lists = [100, 30_000].map(|count| Ok((count, repeated_list(&devices, &work, count)?)));
    compare(
        context,
        &work,
        ["art", "artprof"],
        "--skip-bad --min-percent 5",
        &lists.into_iter().collect::<Result<Vec<_>>>()?,
    )
}

pub(crate) fn bench_sample(context: &Context) -> Result<()> {
    let work = context.scratch("fleet-sample")?;
    let servers = context.cache("fleet-servers")?;
    if !servers.join("all.txt").exists() {
        let shards = servers.join("shards");
        python(&context.kit("sample")?.join("gen_large.py"))?
            .arg("flat")
            .arg(&shards)
            .args(["--mb", "20", "--shards", "200"])
            .capture()?;
        let mut lines = fs::read_dir(shards)?
            .map(|entry| Ok(format!("{}\n", entry?.path().display())))
            .collect::<Result<Vec<_>>>()?;
        lines.sort();
        fs::write(servers.join("all.txt"), lines.concat())?;
    }
    let lists = [100, 10_000].map(|count| Ok((count, repeated_list(&servers, &work, count)?)));
    compare(
        context,
        &work,
        ["sample", "sampleprof"],
        "",
        &lists.into_iter().collect::<Result<Vec<_>>>()?,
    )
}
