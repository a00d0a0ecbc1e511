//! `instrprof` beside each compiler's own llvm-profdata.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use xtask_support::Context;
use xtask_support::instr::{CLANGS, Mode, compile, llvm, modes, run_twice};
use xtask_support::shell::Run;

const NEWEST: u32 = CLANGS[CLANGS.len() - 1];

/// The results of merging the same raw profiles with both tools.
struct Merged {
    ours: PathBuf,
    theirs: PathBuf,
}

impl Merged {
    fn new(context: &Context, version: u32, raw: &[PathBuf], flags: &[String]) -> Result<Self> {
        let merge = |mut tool: Command, name: &str| -> Result<PathBuf> {
            let output = raw[0].with_file_name(name);
            tool.arg("merge").args(flags).args(raw).arg("-o");
            tool.arg(&output).run()?;
            Ok(output)
        };
        Ok(Self {
            ours: merge(Command::new(context.bin("instrprof")?), "ours.profdata")?,
            theirs: merge(llvm("llvm-profdata", version)?, "theirs.profdata")?,
        })
    }

    /// Fails unless `user` makes the same of both.
    fn agree(&self, what: &str, user: impl Fn(&Path) -> Result<String>) -> Result<()> {
        // Under one name, since compilers record it.
        let used = self.ours.with_file_name("used.profdata");
        let result_of = |profile| {
            fs::copy(profile, &used)?;
            user(&used)
        };
        let ours = result_of(&self.ours)?;
        ensure!(!ours.is_empty(), "{what} is empty");
        ensure!(ours == result_of(&self.theirs)?, "{what} differs");
        Ok(())
    }

    fn have_the_same_text(&self, version: u32) -> Result<()> {
        self.agree("the text", |profile| {
            let mut tool = llvm("llvm-profdata", version)?;
            tool.args(["merge", "--text"]).arg(profile).read()
        })
    }

    fn give_the_same_report(&self, version: u32, program: &Path) -> Result<()> {
        self.agree("the coverage report", |profile| {
            let mut tool = llvm("llvm-cov", version)?;
            tool.arg("export").arg(program).arg("--instr-profile");
            tool.arg(profile).read()
        })
    }
}

/// In each mode, the merge, the code made from it and the coverage report equal those of LLVM's merge.
pub(crate) fn with_clang(context: &Context) -> Result<()> {
    for version in CLANGS {
        if version != NEWEST && llvm("clang", version).is_err() {
            eprintln!("skipped: clang-{version} is not installed");
            continue;
        }
        for mode in modes().iter().filter(|mode| mode.since <= version) {
            check_mode(context, version, mode)
                .with_context(|| format!("clang {version}, mode {}", mode.name))?;
        }
    }
    Ok(())
}

fn check_mode(context: &Context, version: u32, mode: &Mode) -> Result<()> {
    let work = context.scratch("instr-clang")?;
    let program = work.join("app");
    let raw = mode.record(context, version, &work)?;
    let names_program = |flag| format!("{flag}={}", program.display());
    let flags = Vec::from_iter(mode.correlation.map(names_program));
    let merged = Merged::new(context, version, &raw, &flags)?;
    merged.have_the_same_text(version)?;
    if let Some(flag) = mode.correlation {
        check_lookup_by_build_id(context, flag, &raw, &merged)?;
    }
    if mode.is_front_end() {
        merged.give_the_same_report(version, &program)?;
    }
    // Compilers do not optimise by these.
    if matches!(mode.name, "one-byte" | "entry-only") {
        return Ok(());
    }
    merged.agree("the code", |profile| {
        compile(context, version)?
            .arg(format!("-fprofile-use={}", profile.display()))
            .args(["-S", "-emit-llvm", "-o", "-"])
            .read()
    })?;
    if version == NEWEST {
        check_printing(context, &merged)?;
    }
    Ok(())
}

fn check_lookup_by_build_id(
    context: &Context,
    flag: &str,
    raw: &[PathBuf],
    merged: &Merged,
) -> Result<()> {
    let work = merged.ours.with_file_name("");
    let ours = || context.bin("instrprof").map(Command::new);
    let shown = ours()?
        .args(["show", "--binary-ids"])
        .arg(&merged.ours)
        .read()?;
    let id = shown.lines().last().context("no build id")?;
    let folder = work.join(".build-id").join(&id[..2]);
    fs::create_dir_all(&folder)?;
    fs::copy(work.join("app"), folder.join(format!("{}.debug", &id[2..])))?;
    let source = flag.trim_start_matches('-').trim_end_matches("-file");
    let mut merge = ours()?;
    merge.args(["merge", "--correlate", source, "--debug-file-directory"]);
    let found = merge.arg(&work).args(raw).capture()?.stdout;
    ensure!(
        found == fs::read(&merged.ours)?,
        "--correlate gives another result"
    );
    Ok(())
}

fn check_printing(context: &Context, merged: &Merged) -> Result<()> {
    let lines = [
        "show theirs.profdata --all-functions --counts --ic-targets --memop-sizes --show-vtables",
        "show theirs.profdata --detailed-summary --topn=3 --binary-ids --temporal-profile-traces",
        "overlap theirs.profdata theirs.profdata",
    ];
    for line in lines {
        let print = |mut tool: Command| {
            tool.current_dir(merged.ours.with_file_name(""));
            tool.args(line.split(' ')).read()
        };
        let ours = print(Command::new(context.bin("instrprof")?))?;
        let theirs = print(llvm("llvm-profdata", NEWEST)?)?;
        ensure!(ours == theirs, "`{line}` gives\n{ours}\nand not\n{theirs}");
    }
    Ok(())
}

/// The same for rustc, whose LLVM must be no newer than the newest that is installed.
pub(crate) fn with_rustc(context: &Context) -> Result<()> {
    let rustc = || {
        let mut rustc = Command::new("rustc");
        rustc.current_dir(context.root.join("fixtures/instr/src"));
        rustc.args(["--edition=2024", "-O", "words.rs"]);
        rustc
    };
    let version = Command::new("rustc").arg("-vV").read()?;
    if !version.contains(&format!("LLVM version: {NEWEST}.")) {
        eprintln!("skipped: rustc does not have LLVM {NEWEST}");
        return Ok(());
    }
    for flag in ["-Cinstrument-coverage", "-Cprofile-generate"] {
        let program = context.scratch("instr-rustc")?.join("app");
        rustc().args([flag, "-o"]).arg(&program).run()?;
        let merged = Merged::new(context, NEWEST, &run_twice(&program, "")?, &[])?;
        merged.have_the_same_text(NEWEST)?;
        if flag.ends_with("coverage") {
            merged.give_the_same_report(NEWEST, &program)?;
            continue;
        }
        merged.agree("the code", |profile| {
            rustc()
                .arg(format!("-Cprofile-use={}", profile.display()))
                .args(["--emit=asm", "-o", "-"])
                .read()
        })?;
    }
    Ok(())
}
