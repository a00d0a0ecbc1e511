//! Each version of clang takes the flags that `record` prints, and then knows a branch's odds.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use xtask_support::Context;
use xtask_support::shell::{Run, locate};

const LINES: &str = "-fdebug-info-for-profiling -fno-omit-frame-pointer";
const BY_PROBES: Range<f64> = 0.07..0.13;
/// A line counts as often as its hottest instruction, which may have been moved out of its block.
const BY_LINES: Range<f64> = 0.03..0.15;
/// Time alone cannot tell a mispredicted branch from a frequent one.
const WITHOUT_TRACES: Range<f64> = 0.015..0.35;

/// What the recorded build has, how it is recorded, and where the share of 10% must come out.
const KINDS: [(&str, &str, Range<f64>); 5] = [
    ("-fpseudo-probe-for-profiling", "", BY_PROBES),
    (LINES, "", BY_LINES),
    (LINES, "--stacks", BY_LINES),
    (LINES, "--trace=0", WITHOUT_TRACES),
    (LINES, "--trace=0 --stacks", WITHOUT_TRACES),
];

/// The oldest, the last with the old spelling of the advised flags, and the newest; or the major versions that `CLANG_VERSIONS` lists.
pub(crate) fn check_all(context: &Context) -> Result<()> {
    let versions = std::env::var("CLANG_VERSIONS").unwrap_or("13 15 23".to_owned());
    for major in versions.split_whitespace() {
        check(context, major.parse()?)?;
    }
    Ok(())
}

/// The machine's own, or else conda-forge's.
fn clang(context: &Context, major: u32) -> Result<PathBuf> {
    let name = format!("clang-{major}");
    if let Ok(path) = locate(&name, "") {
        return Ok(path);
    }
    let prefix = xtask_support::conda(context, &name)?;
    Ok(prefix.join("bin").join(name))
}

fn check(context: &Context, major: u32) -> Result<()> {
    let clang = clang(context, major)?;
    let folder = context.scratch(&format!("clang-{major}"))?;
    fs::copy(
        context.root.join("fixtures/record/branch.c"),
        folder.join("branch.c"),
    )?;
    let run = |program: &PathBuf, line: &str| {
        let mut command = Command::new(program);
        command.current_dir(&folder).args(line.split_whitespace());
        command.capture()
    };
    let sampleprof = context.bin("sampleprof")?;
    // clang 13 cannot read today's profiles with probes.
    for (flags, recording, bounds) in KINDS.into_iter().skip(usize::from(major == 13)) {
        // The system's compiler links, since conda-forge's lacks a C library.
        run(
            &clang,
            &format!("-O2 -gline-tables-only {flags} -fPIE -c branch.c"),
        )?;
        run(&"cc".into(), "branch.o -o app")?;
        let record = format!("record --timer --overhead 40 {recording} -o app.prof -- ./app 800");
        let said = String::from_utf8(run(&sampleprof, &record)?.stderr)?;
        let advice = said.lines().find_map(|line| line.strip_prefix("  clang "));
        let advice = advice.with_context(|| format!("no advice in: {said}"))?;
        run(&clang, &format!("{advice} -Werror -S -emit-llvm branch.c"))?;
        let share = rare_share(&fs::read_to_string(folder.join("branch.ll"))?);
        ensure!(
            share.is_some_and(|share| bounds.contains(&share)),
            "clang {major} with {flags} {recording} gives the branch of 10% a share of {share:?}"
        );
    }
    if major > 13 {
        // As C++ the program has linkage names, which these flags leave out of the debug info.
        let flags = "-O2 -gline-tables-only -fpseudo-probe-for-profiling -fPIE";
        fs::copy(folder.join("branch.c"), folder.join("branch.cc"))?;
        run(&clang, &format!("{flags} -c branch.cc"))?;
        run(&"cc".into(), "branch.o -o app")?;
        run(
            &sampleprof,
            "record --timer --overhead 40 -o app.prof -- ./app 800",
        )?;
        let using = "-fprofile-sample-use=app.prof -Rpass=pgo-icall-prom";
        let said =
            String::from_utf8(run(&clang, &format!("{flags} {using} -c branch.cc"))?.stderr)?;
        ensure!(
            said.contains("Promote indirect call to _Z3mulm"),
            "clang {major} does not know where a C++ call leads: {said}"
        );
    }
    println!("clang {major} knows the odds");
    Ok(())
}

/// The weight of the way to `rare`, as a share of the branch that leads there in `hot`.
fn rare_share(ir: &str) -> Option<f64> {
    let body = ir.split("@hot(").nth(1)?.split_once("urem")?.1;
    let branch = body.lines().find(|line| line.contains("br i1"))?;
    let node = branch.split("!prof ").nth(1)?.split(',').next()?;
    let start = format!("{node} = !{{!\"branch_weights\", i32 ");
    let weights = ir.lines().find_map(|line| line.strip_prefix(&start))?;
    let (rare, often) = weights.strip_suffix('}')?.split_once(", i32 ")?;
    let rare: f64 = rare.parse().ok()?;
    Some(rare / (rare + often.parse::<f64>().ok()?))
}
