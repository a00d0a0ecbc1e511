//! `gen` against llvm-profgen, on kinds of binary that the kit lacks.

use anyhow::Result;

use xtask_support::Context;
use xtask_support::profgen::{clang, commands, ensure_equal};
use xtask_support::shell::Run;
use xtask_support::toolchain::clang_flags;
use xtask_support::walk;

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

pub(crate) fn check(context: &Context) -> Result<()> {
    let folder = context.scratch("profgen-llvm")?;
    let script = folder.join("script.txt");
    for (name, flags) in BUILDS {
        let binary = folder.join(name);
        let flags = flags.iter().flat_map(|flags| flags.split(' '));
        let source = context.root.join("fixtures/demo/app.c");
        clang()?
            .current_dir(&folder)
            .args(clang_flags())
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
