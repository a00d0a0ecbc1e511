//! `fixtures/instr/src/shapes.cc`, built and run in each mode of instrumentation.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::Context;
use crate::shell::{Run, debian};

/// The versions of clang that are tried. Only the last one has to be installed.
pub const CLANGS: [u32; 3] = [14, 19, 22];

/// A way to instrument a program.
pub struct Mode {
    /// What files and messages call it.
    pub name: &'static str,
    /// The oldest of [`CLANGS`] that has it.
    pub since: u32,
    /// The flags for clang.
    pub flags: String,
    /// The flag that names the program to a merge, if the raw profile has no records.
    pub correlation: Option<&'static str>,
}

/// Every mode.
pub fn modes() -> Vec<Mode> {
    let mode = |name, since, flags| Mode {
        name,
        since,
        flags,
        correlation: None,
    };
    let front_end = |more| format!("-fprofile-instr-generate -fcoverage-mapping {more}");
    let ir = |more| format!("-fprofile-generate {more}");
    let correlated = |flag, mode| Mode {
        correlation: Some(flag),
        ..mode
    };
    let in_debug_info = ir("-g -mllvm -profile-correlate=debug-info -mllvm -disable-vp");
    let in_binary = front_end("-mllvm -profile-correlate=binary");
    vec![
        mode("front-end", 14, front_end("")),
        mode("mcdc", 19, front_end("-fcoverage-mcdc")),
        mode(
            "continuous",
            14,
            front_end("-mllvm -runtime-counter-relocation"),
        ),
        mode(
            "one-byte",
            19,
            front_end("-mllvm -enable-single-byte-coverage"),
        ),
        mode("ir", 14, ir("")),
        mode("library", 14, ir("")),
        mode("entry-first", 14, ir("-mllvm -pgo-instrument-entry")),
        mode("entry-only", 14, ir("-mllvm -pgo-function-entry-coverage")),
        mode("blocks", 19, ir("-mllvm -pgo-block-coverage")),
        mode("vtables", 19, ir("-mllvm -enable-vtable-value-profiling")),
        mode("temporal", 19, ir("-mllvm -pgo-temporal-instrumentation")),
        mode("context", 14, "-fcs-profile-generate".to_owned()),
        correlated("--debug-info", mode("debug-info", 19, in_debug_info)),
        correlated("--binary-file", mode("binary", 19, in_binary)),
    ]
}

/// One of LLVM's programs, such as `llvm-cov`, in one version.
pub fn llvm(program: &str, version: u32) -> Result<Command> {
    let packages = format!("clang-{version} llvm-{version} libclang-rt-{version}-dev");
    debian(&format!("{program}-{version}"), &packages)
}

/// A command that compiles `shapes.cc`, with no path of this machine in its names.
pub fn compile(context: &Context, version: u32) -> Result<Command> {
    let mut clang = llvm("clang", version)?;
    clang.current_dir(context.root.join("fixtures/instr/src"));
    clang.args(["-O2", "-fno-rtti", "-ffile-compilation-dir=.", "shapes.cc"]);
    Ok(clang)
}

impl Mode {
    /// Whether the front end places the counters.
    pub fn is_front_end(&self) -> bool {
        self.flags.starts_with("-fprofile-instr-generate")
    }

    /// Builds `work/app`, runs it twice, and gives the raw profiles.
    pub fn record(&self, context: &Context, version: u32, work: &Path) -> Result<[PathBuf; 2]> {
        let program = work.join("app");
        let mut clang = compile(context, version)?;
        clang.args(self.flags.split_whitespace());
        if self.name == "library" {
            let library = work.join("plugin.so");
            llvm("clang", version)?
                .current_dir(context.root.join("fixtures/instr/src"))
                .args(["-fprofile-generate", "-shared", "-fPIC", "plugin.c", "-o"])
                .arg(&library)
                .run()?;
            clang.arg("-Wl,--no-as-needed").arg(library);
        }
        clang.args(["-Wl,--build-id", "-o"]).arg(&program).run()?;
        run_twice(&program, if self.name == "continuous" { "%c" } else { "" })
    }
}

/// Runs an instrumented program with two amounts of work. `pattern` goes into the profiles' names,
/// and must expand to nothing.
pub fn run_twice(program: &Path, pattern: &str) -> Result<[PathBuf; 2]> {
    let run = |name: &str, rounds: &str| -> Result<PathBuf> {
        let path = |pattern| program.with_file_name(format!("{name}{pattern}.profraw"));
        Command::new(program)
            .arg(rounds)
            .env("LLVM_PROFILE_FILE", path(pattern))
            .read()?;
        Ok(path(""))
    };
    Ok([run("short", "5")?, run("long", "300")?])
}
