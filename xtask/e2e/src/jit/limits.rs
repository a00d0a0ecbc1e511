//! Input past each limit of `jit-analyze`, and the small inputs that cost it most.

use std::fs;

use anyhow::Result;

use crate::capped::Capped;
use xtask_support::Context;

const HEADER: &str = "; Assembly listing for method A";

pub(crate) fn large(context: &Context) -> Result<()> {
    let tool = Capped::new(context, "jit-analyze")?;
    let code = "\n       mov      rax, qword ptr [rbp-0x10]";
    for (case, item, thousands, flags, message) in [
        (
            "an endless header",
            "x",
            70_000,
            "",
            "limit of 33554432 bytes",
        ),
        (
            "too many lines",
            code,
            16_100,
            "",
            "limit of 16000000 lines",
        ),
        (
            "a long method",
            code,
            900,
            "--skip-text-diff --method A",
            "limit of 33554432 bytes",
        ),
        (
            "a method of empty lines",
            "\n",
            30_000,
            "--skip-text-diff --method A",
            "1000000 lines",
        ),
    ] {
        let block = item.repeat(1000);
        for (name, count) in [("base", thousands), ("diff", thousands + 1)] {
            tool.generate(name, HEADER, count, |out, _| {
                out.write_all(block.as_bytes())
            })?;
        }
        tool.refuses(case, &format!("-b base -d diff {flags}"), message)?;
    }
    Ok(fs::remove_dir_all(&tool.folder)?)
}

/// The largest figures, the most lines of assembly, and the most files, in every kind of report.
pub(crate) fn small(context: &Context) -> Result<()> {
    let tool = Capped::new(context, "jit-analyze")?;
    for (side, line, score) in [
        ("base", "\n", "0.1".into()),
        ("diff", "\nx", "9".repeat(308)),
    ] {
        let folder = tool.folder.join(side);
        fs::create_dir(&folder)?;
        let listing = format!(
            "{HEADER}{}\n; Total bytes of code 9007199254740992, PerfScore {score}\n",
            line.repeat(160)
        );
        fs::write(folder.join("A.dasm"), listing)?;
        (0..2000).try_for_each(|i| fs::write(folder.join(format!("{i}.dasm")), ""))?;
    }
    let flags = "-j 8 -m CodeSize,PerfScore -c 9999999999 --html page --json json";
    tool.stays_small(&format!("--tree diff {flags}"), 0)?;
    let more = "--md md --tsv tsv --geomean --asm-diffs --context 9999999999";
    tool.stays_small(&format!("-b base -d diff {flags} {more}"), 255)
}
