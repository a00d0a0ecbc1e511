//! Runs llvm-profdata and a link to sampleprof of the same name on generated profiles, and
//! compares what they write.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use xtask_support::Context;
use xtask_support::sample::llvm;
use xtask_support::shell::{Run, python};

const INPUTS: [(&str, &str); 4] = [
    ("flat", "flat"),
    ("probes", "flat --probes"),
    ("cs", "cs"),
    ("cs-probes", "cs --probes"),
];

/// `IN` is a folder of three profiles, and `A` and `B` are two of them.
const COMMANDS: &[&str] = &[
    "merge -text IN",
    "merge --text --weighted-input=7,A B --convert-sample-profile-layout=nest",
    "merge --text A B --convert-sample-profile-layout=nest --generate-merged-base-profiles",
    "merge --text A --convert-sample-profile-layout=flat --function=^_ZN[45] --no-function=[[:digit:]]{3}E",
    "show A --detailed-summary",
    "show B --json",
    "overlap A B",
    "overlap A B --profile-summary-cutoff-hot=999999",
];
const WITH_CONTEXTS: &[&str] = &[
    "merge --text IN --sample-merge-cold-context --sample-frame-depth-for-cold-context=3 --profile-summary-cutoff-cold=990000",
    "merge --text IN --sample-merge-cold-context --sample-trim-cold-context --profile-summary-cutoff-cold=999000 --profile-summary-contextless=false",
];

pub(crate) fn check(context: &Context) -> Result<()> {
    let work = context.scratch("sample-llvm")?;
    let link = work.join("llvm-profdata");
    fs::hard_link(context.bin("sampleprof")?, &link)?;
    let mut compared = 0;
    for (name, kind) in INPUTS {
        let mut generate = python(&context.kit("sample")?.join("gen_large.py"))?;
        generate
            .current_dir(&work)
            .args(kind.split(' '))
            .args([name, "--mb=1.5", "--shards=3", "--seed=7"])
            .run()?;
        for line in COMMANDS
            .iter()
            .chain(WITH_CONTEXTS.iter().filter(|_| name.starts_with("cs")))
        {
            let line = line
                .replace("IN", name)
                .replace('A', &format!("{name}/shard0000.txt"))
                .replace('B', &format!("{name}/shard0001.txt"));
            let (command, args) = line.split_once(' ').unwrap_or_default();
            let theirs = llvm(command)?
                .current_dir(&work)
                .args(args.split(' '))
                .read()?;
            let ours = Command::new(&link)
                .current_dir(&work)
                .args([command, "--sample"])
                .args(args.split(' '))
                .read()?;
            let difference = ours
                .lines()
                .zip(theirs.lines())
                .find(|(ours, theirs)| ours != theirs);
            ensure!(ours == theirs, "`{line}` differs from LLVM: {difference:?}");
            compared += 1;
        }
    }
    println!("{compared} commands gave the same output as llvm-profdata");
    Ok(())
}
