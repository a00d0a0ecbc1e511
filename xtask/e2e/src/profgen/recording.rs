//! `record` on real programs, and the compilers that then apply its profiles.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};

use xtask_support::Context;
use xtask_support::profgen::{CLANG_FLAGS, cargo_build, clang, clang_use_flags, rustc_use_flags};
use xtask_support::shell::{Run, debian};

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
            .args(CLANG_FLAGS)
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
        (
            "-fno-omit-frame-pointer -fpseudo-probe-for-profiling",
            "--stacks",
        ),
    ];
    for (build, record) in kinds {
        bench.clang(&format!("{build} -o app"))?.run()?;
        expect(
            &mut bench.tool(&format!("record {record} -o app.prof -- ./app {ROUNDS}")),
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
            "record --format=gcc -o app.afdo -- ./app {ROUNDS}"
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
    let (package, target) = (
        context.root.join("fixtures/threads"),
        bench.folder.join("target"),
    );
    let flags = ["-Zdebug-info-for-profiling".to_owned()];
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

/// What belongs to the program stays with it, and what goes wrong is explained.
pub(crate) fn behaviour(context: &Context) -> Result<()> {
    let bench = Bench::new(context, "profgen-record")?;
    bench.clang("-o app")?.run()?;
    let shell = |script: &str| {
        let mut command = bench.tool("record -o app.prof -- sh -c");
        command.arg(format!("./app {ROUNDS} >/dev/null; {script}"));
        command
    };
    let scripts = [
        ("head -1; exit 7", 7, "A small text pipeline"),
        ("kill -TERM $$", 143, "next, build with"),
        // A signal that is sent to the recorder reaches the program, and the profile is written.
        (
            "trap 'exit 9' TERM; kill -TERM $PPID; while :; do sleep 0.1; done",
            9,
            "next, build with",
        ),
    ];
    for (script, code, words) in scripts {
        expect(
            shell(script).stdin(fs::File::open(&bench.source)?),
            code,
            words,
        )?;
        fs::remove_file(bench.folder.join("app.prof"))?;
    }

    let mut running = Command::new(bench.folder.join("app"))
        .arg("1000000")
        .stdout(Stdio::null())
        .spawn()?;
    let attach = |flags: &str| {
        bench.tool(&format!(
            "record -o app.prof --pid {} {flags}",
            running.id()
        ))
    };
    let attached = expect(&mut attach("--duration 2"), 0, "times as long").and_then(|()| {
        let mut interrupted = Command::new("timeout");
        let record = attach("--trace");
        interrupted
            .args(["--preserve-status", "-sINT", "3"])
            .arg(record.get_program())
            .args(record.get_args());
        expect(interrupted.current_dir(&bench.folder), 0, "find_word")
    });
    running.kill().and_then(|()| running.wait())?;
    attached?;

    // As in a container whose seccomp filter lacks one system call.
    clang()?
        .current_dir(&bench.folder)
        .arg(context.root.join("xtask/e2e/src/profgen/forbid.c"))
        .args(["-o", "forbid"])
        .run()?;
    for (call, code, words) in [
        ("perf_event_open", 1, "--cap-add PERFMON"),
        ("ptrace", 0, "took no traces"),
    ] {
        let mut confined = Command::new(bench.folder.join("forbid"));
        confined
            .current_dir(&bench.folder)
            .arg(call)
            .arg(&bench.sampleprof);
        confined.args([
            "record", "--timer", "-F4999", "-o", "app.prof", "--", "./app", ROUNDS,
        ]);
        expect(&mut confined, code, words)?;
    }

    let record = || bench.tool(&format!("record -o bad.prof -- ./app {ROUNDS}"));
    bench.clang("-s -o app")?.run()?;
    expect(&mut record(), 1, "stripped")?;
    bench.clang("-g0 -o app")?.run()?;
    expect(&mut record(), 1, "has no debug info")?;
    bench.clang("-fno-debug-info-for-profiling -o app")?.run()?;
    expect(&mut record(), 0, "no declaration line")
}
