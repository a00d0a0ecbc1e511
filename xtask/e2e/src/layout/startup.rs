//! Traces a program, orders it for start-up, relinks it, and counts the pages of the result.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;

use xtask_support::Context;
use xtask_support::conda;
use xtask_support::layout::shell;
use xtask_support::shell::{Run, debian};

/// The program's own functions fit one page. The C runtime's have no sections of their own, and lie
/// on up to three more.
const MAX_PAGES: u64 = 4;
const JOB: &str = "job threads fork ready";

struct Folder<'c>(&'c Context, PathBuf);

impl<'c> Folder<'c> {
    fn with_copy(context: &'c Context, name: &str, fixture: &str) -> Result<Self> {
        let folder = Self(context, context.scratch(name)?);
        let sources = context.root.join("fixtures").join(fixture).join(".");
        shell(context, &folder.1, r#"cp -R "$SOURCES" ."#)?
            .env("SOURCES", sources)
            .run()?;
        Ok(folder)
    }

    fn run(&self, script: &str) -> Result<String> {
        shell(self.0, &self.1, script)?
            .env_remove("CARGO_TARGET_DIR")
            .read()
    }

    /// The pages that the run in `app.trace` would read in `program`.
    fn pages(&self, program: &str) -> Result<u64> {
        let report = self.run(&format!(
            "codelayout report --symbols {program} --trace app.trace --json -"
        ))?;
        let report: Value = serde_json::from_str(&report)?;
        report["startup"]["mean"]["before"]["pages"]
            .as_u64()
            .context("the report has no pages")
    }
}

/// Each linker is given the flags that `order` prints, and only the binary is read.
pub(crate) fn linkers(context: &Context) -> Result<()> {
    debian("ld.lld-22", "lld-22")?;
    let folder = Folder::with_copy(context, "layout-linkers", "startup")?;
    let new_ld = conda(context, "ld_impl_linux-64=2.44")?.join("bin/x86_64-conda-linux-gnu-ld");
    let new_ld = new_ld.display();
    folder.run(&format!(
        "mkdir new lld; ln -s '{new_ld}' new/ld.bfd; ln -s \"$(command -v ld.lld-22)\" lld/ld.lld"
    ))?;
    for compiler in ["gcc", "clang-22"] {
        for (format, linker) in [
            ("lld", "-Blld -fuse-ld=lld"),
            ("gold", "-fuse-ld=gold"),
            ("gnu-ld", "-Bnew -fuse-ld=bfd"),
            ("script", "-Bnew -fuse-ld=bfd"),
            ("script", "-fuse-ld=bfd"),
        ] {
            let build = |flags: &str| {
                folder.run(&format!("rm -f app; make -s CC={compiler} CFLAGS='-O2 -ffunction-sections' LDFLAGS='{linker} {flags}'"))
            };
            build("")?;
            let output = folder.run(&format!("codelayout trace -o app.trace -- ./app {JOB}"))?;
            let before = folder.pages("app")?;
            let advice = folder.run(&format!(
                "codelayout order --symbols app --trace app.trace --format {format} -o app.order"
            ))?;
            let flags = advice
                .lines()
                .find_map(|line| line.strip_prefix("link with: "));
            build(flags.context("no flags were advised")?)?;
            let after = folder.pages("app")?;
            let again = folder.run("codelayout order --symbols app --trace app.trace -o -")?;
            ensure!(
                again.contains("compute\n"),
                "an ordered program cannot be ordered again"
            );
            eprintln!("{compiler}, {format}, {linker}: {before} pages, then {after}");
            ensure!(
                before > 2 * MAX_PAGES && after <= MAX_PAGES,
                "the order was not followed"
            );
            ensure!(
                folder.run(&format!("./app {JOB}"))? == output,
                "the program prints something else"
            );
        }
    }
    Ok(())
}

/// The commands of the manual's section `heading`.
fn recipe(context: &Context, heading: &str) -> Result<String> {
    let manual = fs::read_to_string(context.root.join("docs/codelayout.md"))?;
    let section = manual.split_once(heading).map(|(_, section)| section);
    let block = section.and_then(|section| section.split_once("```sh\n")?.1.split_once("```"));
    Ok(block
        .with_context(|| format!("the manual has no commands under {heading}"))?
        .0
        .to_owned())
}

pub(crate) fn recipes(context: &Context) -> Result<()> {
    let folder = Folder::with_copy(context, "layout-cmake", "startup")?;
    folder.run(&recipe(context, "### CMake")?.replace("ARGS", JOB))?;
    ensure!(
        folder.pages("build/app")? <= MAX_PAGES,
        "CMake's program is not in order"
    );

    let folder = Folder::with_copy(context, "layout-cargo", "calc")?;
    let commands = recipe(context, "### Rust")?.replace("ARGS", "50");
    let commands = commands
        .replace("release/app", "release/calc")
        .replace("--bin app", "--bin calc");
    let (first_build, _) = commands
        .split_once('\n')
        .context("the recipe has one line")?;
    folder.run(&format!(
        "{first_build}; cp target/release/calc plain\n{commands}"
    ))?;
    let before = folder.pages("plain")?;
    let after = folder.pages("target/release/calc")?;
    eprintln!("cargo: {before} pages, then {after}");
    ensure!(2 * after < before, "cargo's program is not in order");
    Ok(())
}

/// An instrumented build's profile takes the place of a trace.
pub(crate) fn temporal(context: &Context) -> Result<()> {
    let folder = Folder::with_copy(context, "layout-temporal", "startup")?;
    let order = folder.run(
        "make -s CC=clang-22 CFLAGS='-O2 -fprofile-generate -mllvm -pgo-temporal-instrumentation'
         LLVM_PROFILE_FILE=app.profraw ./app job threads > /dev/null
         make -sB CC=clang-22 CFLAGS='-O2 -ffunction-sections'
         codelayout order --symbols app --trace app.profraw -o -",
    )?;
    let expected = "main\nparse_flags\nsave\nload\ncompute\nthread_main\nin_thread\n";
    ensure!(order == expected, "the order is {order:?}");
    Ok(())
}
