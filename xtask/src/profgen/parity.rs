//! `gen` against llvm-profgen, on kinds of binary that the kit lacks.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{CLANG_FLAGS, clang, walk};
use crate::context::Context;
use crate::shell::{Run, debian};

const ARM: &str =
    "--target=aarch64-linux-gnu -nostdlib -Wl,--unresolved-symbols=ignore-all,-e,main";

/// A name, and flags on top of the usual ones.
const BUILDS: &[(&str, &[&str])] = &[
    ("x86-library.so", &["-shared -fPIC"]),
    (
        "x86-probes.so",
        &["-shared -fPIC -fvisibility=hidden -fpseudo-probe-for-profiling"],
    ),
    ("arm", &[ARM]),
    ("arm-probes", &[ARM, "-fpseudo-probe-for-profiling"]),
    (
        "arm-library.so",
        &[ARM, "-shared -fPIC -fvisibility=protected"],
    ),
    ("dwarf4-zlib", &["-g -gdwarf-4 -gz=zlib"]),
    ("zstd", &["-g -Wl,--compress-debug-sections=zstd"]),
    ("dwo5", &["-g -gsplit-dwarf"]),
    ("dwo4", &["-g -gdwarf-4 -gsplit-dwarf"]),
    (
        "thin-lto",
        &["-flto=thin -funique-internal-linkage-names -ffunction-sections -Wl,--gc-sections"],
    ),
    ("block-sections", &["-fbasic-block-sections=all"]),
    ("flow-sensitive", &["-mllvm -enable-fs-discriminator"]),
    (
        "flow-sensitive-probes",
        &["-mllvm -enable-fs-discriminator -fpseudo-probe-for-profiling"],
    ),
];

/// Our command and llvm-profgen's for the same job. Each writes text to its own file in `folder`.
pub(super) fn commands(
    context: &Context,
    binary: &Path,
    script: &Path,
    folder: &Path,
) -> Result<[Command; 2]> {
    let mut ours = Command::new(context.bin("sampleprof")?);
    ours.arg("gen");
    let mut both = [ours, debian("llvm-profgen-22", "llvm-22")?];
    for (command, name) in both.iter_mut().zip(["ours.txt", "llvm.txt"]) {
        command
            .arg("--binary")
            .arg(binary)
            .arg("--perfscript")
            .arg(script);
        command
            .args(["--format=text", "--csspgo-preinliner=0", "--output"])
            .arg(folder.join(name));
    }
    Ok(both)
}

/// Compares what the [`commands`] wrote.
pub(super) fn ensure_equal(folder: &Path, job: &str) -> Result<()> {
    let (ours, theirs) = (
        fs::read(folder.join("ours.txt"))?,
        fs::read(folder.join("llvm.txt"))?,
    );
    ensure!(
        !ours.is_empty() && ours == theirs,
        "{job}: ours.txt and llvm.txt differ in {}",
        folder.display()
    );
    Ok(())
}

pub(super) fn check(context: &Context) -> Result<()> {
    let folder = context.scratch("profgen-llvm")?;
    let script = folder.join("script.txt");
    for (name, flags) in BUILDS {
        let binary = folder.join(name);
        let flags = flags.iter().flat_map(|flags| flags.split(' '));
        let source = context.root.join("fixtures/demo/app.c");
        clang()?
            .current_dir(&folder)
            .args(CLANG_FLAGS)
            .args(flags)
            .arg(source)
            .arg("-o")
            .arg(&binary)
            .capture()?;
        for stacks in [false, true] {
            walk::write_script(&binary, 1000, stacks, &script)?;
            for mut command in commands(context, &binary, &script, &folder)? {
                command
                    .args(["--gen-cs-nested-profile=0", "--csprof-merge-cold-context=0"])
                    .capture()?;
            }
            ensure_equal(&folder, &format!("{name}, stacks: {stacks}"))?;
        }
    }
    Ok(())
}
