//! Checks that real compilers apply what we write.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use xtask_support::Context;
use xtask_support::sample::{clang, ours};
use xtask_support::shell::{Run, debian};

/// Each input, whether it is probe-based, and the flags of each way to write it.
const FORMATS: &[(&str, bool, &[&str])] = &[
    (
        "lines.prof",
        false,
        &[
            "--text",
            "--binary",
            "--extbinary",
            "--gcc",
            "--use-md5",
            "--compress-all-sections",
            "--split-layout",
        ],
    ),
    (
        "monday.prof",
        true,
        &[
            "--text",
            "--extbinary",
            "--use-md5 --compress-all-sections",
            "--convert-sample-profile-layout=nest",
        ],
    ),
];

pub(crate) fn clang_applies_each_format(context: &Context) -> Result<()> {
    let profile = context.scratch("sample-clang")?.join("profile");
    for &(input, probes, formats) in FORMATS {
        let input = context.root.join("fixtures/sample").join(input);
        let entry_count = |profile: &Path| {
            let ir = clang(context, 1, probes)?
                .args(["-S", "-emit-llvm", "-o", "-"])
                .arg(format!("-fprofile-sample-use={}", profile.display()))
                .read()?;
            entry_count(&ir, "roll").context("the IR has no entry count for `roll`")
        };
        let wanted = entry_count(&input)?;
        ensure!(
            wanted > 100,
            "llvm-profgen's own profile gives an entry count of {wanted}"
        );
        for flags in formats {
            ours(context, "merge")?
                .args(flags.split(' '))
                .arg(&input)
                .arg("-o")
                .arg(&profile)
                .run()?;
            let count = entry_count(&profile)?;
            println!(
                "{} {flags}: `roll` is entered {count} times",
                input.file_name().unwrap_or_default().display()
            );
            // Nesting moves counts between a function and its inlined copies.
            ensure!(
                count == wanted || flags.contains("nest") && count > 100,
                "expected {wanted}"
            );
        }
    }
    Ok(())
}

fn entry_count(ir: &str, function: &str) -> Option<i64> {
    let definition = ir
        .lines()
        .find(|line| line.starts_with("define") && line.contains(&format!("@{function}(")))?;
    let node = definition.split_once("!prof ")?.1.split(' ').next()?;
    let count = ir.lines().find_map(|line| {
        line.strip_prefix(&format!("{node} = !{{!\"function_entry_count\", i64 "))
    })?;
    count.split([',', '}']).next()?.parse().ok()
}

const PROGRAM: &str = "\
void a(void), b(void);
void work(int x) {
  if (x)
    a();
  else
    b();
  __asm__ volatile(\"\");
}
";

/// Line 2 has three discriminators, of which the middle one is hottest; line 4 is split between
/// the function and a clone of it.
const PROFILE: &str = "\
work:20000:7000
 1: 7000
 2.1: 11
 2.2: 4321
 2.3: 12
 4: 2000
 5: 7000
work.part.0:679:0
 4: 679
";

pub(crate) fn gcc_sees_the_counts(context: &Context) -> Result<()> {
    let work = context.scratch("sample-gcc")?;
    fs::write(work.join("work.c"), PROGRAM)?;
    fs::write(work.join("work.prof"), PROFILE)?;
    ours(context, "merge")?
        .current_dir(&work)
        .args(["--gcc12", "work.prof", "-o", "work.afdo"])
        .run()?;
    let flags = [
        "-O2",
        "-g",
        "-c",
        "work.c",
        "-fauto-profile=work.afdo",
        "-fdump-ipa-afdo-details-blocks=dump",
    ];
    debian("gcc-12", "gcc-12")?
        .current_dir(&work)
        .args(flags)
        .run()?;
    let dump = fs::read_to_string(work.join("dump"))?;
    for count in [7000, 4321, 2679] {
        ensure!(
            dump.contains(&format!("count {count} (auto FDO)")),
            "no block of GCC's has the count {count}:\n{dump}"
        );
    }
    println!("GCC 12 gave its blocks the counts 7000, 4321 and 2679");
    Ok(())
}
