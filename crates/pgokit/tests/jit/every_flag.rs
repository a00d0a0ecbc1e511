//! No flag is accepted and ignored.

use std::fs;
use std::path::Path;

use crate::flags::Case::{Changes, Neutral, Refused, Says};
use crate::listing;

fn prepare(folder: &Path) {
    for (name, base, diff) in [
        (
            "big.dasm",
            listing("T:big()", 1000),
            listing("T:big()", 1100),
        ),
        ("tiny.dasm", listing("T:tiny()", 4), listing("T:tiny()", 5)),
        (
            "type.dasm",
            listing("T:f(ubyte)", 40),
            listing("T:f(bool)", 41),
        ),
        (
            "tier.dasm",
            listing("T:g() (Tier1)", 40),
            listing("T:g() (FullOpts)", 41),
        ),
        (
            "sub/deep.dasm",
            listing("T:deep()", 1),
            listing("T:deep()", 2),
        ),
    ] {
        for (side, text) in [("base", base), ("diff", diff)] {
            let path = folder.join(side).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }
}

#[test]
fn every_flag_has_an_effect_or_is_refused() {
    let plain = "--base base --diff diff";
    let retaining = "--base base --diff diff -c 1 --retain-only-top-files";
    let overriding =
        "-b base -d diff --override-total-base-metric 1 --override-total-diff-metric 2";
    let mut cases = vec![
        Changes("--tree base", "--tree diff"),
        Refused("--tree base", "--md out"),
        Changes("-b base -d diff --asm-diffs", "--context 0"),
        Refused(plain, "--context 0"),
        Changes(overriding, "--override-total-base-metric 5"),
        Changes(overriding, "--override-total-diff-metric 5"),
        Changes(retaining, "--retain-reported-files"),
        Changes(retaining, "--retain-smallest"),
        Changes(retaining, "--dry-run"),
        Changes("-b base -d diff -c 1", "--retain-only-top-files"),
        Refused(plain, "--dry-run"),
        Refused(plain, "--note a --note b"),
        Neutral(
            plain,
            "--threads 3",
            "no output depends on the number of threads",
        ),
        Says(plain, "--time"),
        Says("-b base -d diff --fail-above 50%", "--quiet"),
    ];
    for flag in [
        "--base diff",
        "--diff base",
        "--recursive",
        "--file-extension .asm",
        "--filter b*",
        "--concat-files",
        "--normalize-types",
        "--pair-tiers",
        "--no-reconcile",
        "--skip-text-diff",
        "--metrics PerfScore",
        "--count 1",
        "--note hello",
        "--warn",
        "--geomean",
        "--smallest 1",
        "--asm-diffs",
        "--method tiny",
        "--is-diffs-only",
        "--is-subset-of-diffs",
        "--md out",
        "--tsv out",
        "--json out",
        "--html out",
        "--fail-above 1",
    ] {
        cases.push(Changes(plain, flag));
    }
    let program = env!("CARGO_BIN_EXE_jit-analyze");
    crate::flags::check(program, jit_analyze_cli::command(), prepare, &cases);
}
