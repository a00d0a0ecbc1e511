//! `record` on real programs, and the compilers that then apply its profiles.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use xtask_support::Context;
use xtask_support::profgen::{cargo_build, clang};
use xtask_support::shell::{Run, debian};
use xtask_support::toolchain::{clang_flags, clang_use_flags, rustc_flags, rustc_use_flags};

/// Enough of the demo program for some hundreds of samples on any machine.
const ROUNDS: &str = "1600";

struct Bench {
    folder: PathBuf,
    source: PathBuf,
    sampleprof: PathBuf,
}

impl Bench {
    fn new(context: &Context, name: &str) -> Result<Self> {
        let source = context.root.join("fixtures/demo/app.c");
        Ok(Self {
            folder: context.scratch(name)?,
            source,
            sampleprof: context.bin("sampleprof")?,
        })
    }

    fn clang(&self, flags: &str) -> Result<Command> {
        let mut command = clang()?;
        command
            .current_dir(&self.folder)
            .args(clang_flags())
            .arg(&self.source)
            .args(flags.split(' '));
        Ok(command)
    }

    fn tool(&self, args: &str) -> Command {
        let mut command = Command::new(&self.sampleprof);
        command.current_dir(&self.folder).args(args.split(' '));
        command
    }

    fn read(&self, name: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(self.folder.join(name))?).into_owned())
    }
}

/// Checks that a command ends with `code` and says `words`.
fn expect(command: &mut Command, code: i32, words: &str) -> Result<()> {
    let output = command.output()?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(
        output.status.code() == Some(code) && said.contains(words),
        "{command:?}: {}: {said}",
        output.status
    );
    Ok(())
}

/// Checks that LLVM IR gives the function whose name holds `name` a count of entries above 1.
fn ensure_entered(ir: &str, name: &str) -> Result<()> {
    let definition = ir
        .lines()
        .find(|line| line.starts_with("define") && line.contains(name));
    let node = definition.and_then(|line| line.split("!prof ").nth(1)?.split(' ').next());
    let start = format!(
        "{} = !{{!\"function_entry_count\", i64 ",
        node.context("no profile data")?
    );
    let count = ir.lines().find_map(|line| {
        line.strip_prefix(&start)?
            .split([',', '}'])
            .next()?
            .parse::<i64>()
            .ok()
    });
    ensure!(count > Some(1), "{name} has the entry count {count:?}");
    Ok(())
}

pub(crate) fn with_clang(context: &Context) -> Result<()> {
    let bench = Bench::new(context, "profgen-clang")?;
    let kinds = [
        ("-fPIE -pie", "--trace=1"),
        ("-no-pie", "--trace=0"),
        ("-fpseudo-probe-for-profiling", "--format=text"),
        ("-fno-omit-frame-pointer", "--stacks"),
        ("-fno-omit-frame-pointer", "--stacks --csspgo-preinliner"),
        (
            "-fno-omit-frame-pointer -fpseudo-probe-for-profiling",
            "--stacks --csspgo-preinliner",
        ),
    ];
    for (build, record) in kinds {
        bench.clang(&format!("{build} -o app"))?.run()?;
        expect(
            &mut bench.tool(&format!(
                "record --overhead 20 {record} -o app.prof -- ./app {ROUNDS}"
            )),
            0,
            "-fprofile-sample-use=app.prof",
        )?;
        let mut rebuild = bench.clang(&format!("{build} -S -emit-llvm -o -"))?;
        ensure_entered(
            &rebuild
                .args(clang_use_flags(Path::new("app.prof")))
                .read()?,
            "@find_word",
        )?;
    }
    bench.tool(&format!("record --stacks --csspgo-preinliner=0 --gen-cs-nested-profile=0 --format=text -o cs.txt -- ./app {ROUNDS}")).capture()?;
    ensure!(
        bench.read("cs.txt")?.contains(" @ count_words:"),
        "no calling contexts"
    );

    // A shared library, by way of a process that forks and a program that only starts it.
    bench
        .clang("-shared -fPIC -Dmain=run -o libapp.so")?
        .run()?;
    fs::write(
        bench.folder.join("host.c"),
        "int run(int, char **);\nint main(int n, char **v) { return run(n, v); }\n",
    )?;
    clang()?
        .current_dir(&bench.folder)
        .args(["host.c", "./libapp.so", "-o", "host"])
        .run()?;
    let mut record = bench.tool("record --binary libapp.so -o lib.prof -- sh -c");
    expect(
        record.arg(format!("./host {ROUNDS} & ./host {ROUNDS}; wait")),
        0,
        "find_word",
    )?;
    expect(
        &mut bench.tool("show lib.prof --binary libapp.so"),
        0,
        "100.0% of the samples",
    )?;
    expect(
        &mut bench.tool("show lib.prof --binary host"),
        0,
        "Missing functions",
    )
}

pub(crate) fn with_gcc(context: &Context) -> Result<()> {
    let bench = Bench::new(context, "profgen-gcc")?;
    let gcc = |flags: &str| -> Result<()> {
        debian("gcc-12", "gcc-12")?
            .current_dir(&bench.folder)
            .args(["-O2", "-g"])
            .arg(&bench.source)
            .args(flags.split(' '))
            .run()
    };
    gcc("-o app")?;
    expect(
        &mut bench.tool(&format!(
            "record --overhead 20 --format=gcc -o app.afdo -- ./app {ROUNDS}"
        )),
        0,
        "-fauto-profile=app.afdo",
    )?;
    gcc("-c -fauto-profile=app.afdo -fdump-tree-optimized-details-blocks=afdo.txt")?;
    let dump = bench.read("afdo.txt")?;
    let function = dump
        .split(";; Function ")
        .filter(|part| part.starts_with("find_word "));
    let counts = function.flat_map(|part| part.split(", count ").skip(1));
    let hottest = counts.filter(|rest| {
        rest.lines()
            .next()
            .is_some_and(|line| line.contains("auto FDO"))
    });
    let hottest = hottest
        .filter_map(|rest| rest.split(' ').next()?.parse::<u64>().ok())
        .max();
    ensure!(
        hottest > Some(100),
        "GCC's hottest block of find_word has the count {hottest:?}"
    );
    Ok(())
}

pub(crate) fn with_cargo(context: &Context) -> Result<()> {
    let bench = Bench::new(context, "profgen-cargo")?;
    let package = context.root.join("fixtures/threads");
    let target = bench.folder.join("target");
    let flags = rustc_flags();
    let mut build = cargo_build(context, &package, &target, &flags);
    build.capture()?;
    let mut record = bench.tool("record -o app.prof --");
    record
        .arg(build.get_program())
        .arg("run")
        .args(build.get_args().skip(1));
    record.envs(
        build
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    expect(&mut record, 0, "release/threads, which has")?;
    let mut flags = rustc_use_flags(&bench.folder.join("app.prof"));
    flags.push(format!(
        "--emit=llvm-ir={}",
        bench.folder.join("app.ll").display()
    ));
    cargo_build(context, &package, &target, &flags).capture()?;
    ensure_entered(&bench.read("app.ll")?, "collatz_steps")
}

/// One run of an executable with two libraries gives each a profile that clang applies.
pub(crate) fn with_libraries(context: &Context) -> Result<()> {
    let bench = Bench::new(context, "profgen-libraries")?;
    let source = context.root.join("fixtures/record/three-parts.c");
    let build = |flags: &str| -> Result<Command> {
        let mut command = clang()?;
        command
            .current_dir(&bench.folder)
            .args(clang_flags())
            .arg(&source)
            .args(flags.split(' '));
        Ok(command)
    };
    build("-DPART=first -shared -fPIC -o libfirst.so")?.run()?;
    build("-DPART=second -shared -fPIC -o libsecond.so")?.run()?;
    build("./libfirst.so ./libsecond.so -o app")?.run()?;
    expect(
        &mut bench.tool("record -o app.prof -- ./app"),
        0,
        "libsecond.so, which has",
    )?;
    for (flags, function) in [
        ("-DPART=first", "@first"),
        ("-DPART=second", "@second"),
        ("-UPART", "@own"),
    ] {
        let mut rebuild = build(&format!("{flags} -S -emit-llvm -o -"))?;
        ensure_entered(
            &rebuild
                .args(clang_use_flags(Path::new("app.prof")))
                .read()?,
            function,
        )?;
    }

    bench.clang("-fno-debug-info-for-profiling -o app")?.run()?;
    let mut record = bench.tool(&format!("record -o bad.prof -- ./app {ROUNDS}"));
    expect(&mut record, 1, "no declaration line")?;
    // A binary that is named is refused before the program starts.
    let mut record = bench.tool("record --binary app -o bad.prof -- absent");
    expect(&mut record, 1, "no declaration line")
}
