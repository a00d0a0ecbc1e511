//! Times a program with megabytes of hot code, LLVM's optimiser and back end, in several orders.
//! It is recorded on some of Lua's files and timed on others.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};

use xtask_support::Context;
use xtask_support::layout::{Program, clang, files_in, lua_sources};
use xtask_support::measure::print_header;
use xtask_support::shell::{Run, debian};

const ROUNDS: usize = 13;
const TRAINING: [&str; 2] = ["ltable.bc", "lstrlib.bc"];
const TIMED: [&str; 3] = ["lcode.bc", "lgc.bc", "ldo.bc"];

pub(crate) fn run(context: &Context) -> Result<()> {
    let config = |line: &str| {
        debian("llvm-config-22", "llvm-22-dev")?
            .args(line.split(' '))
            .read()
    };
    let libraries = config("--link-static --ldflags --libs passes native bitreader")?;
    // The program calls neither Polly nor the compressors, whose libraries are separate packages.
    let libraries = libraries
        .split_whitespace()
        .filter(|flag| !flag.contains("Polly"));
    let link_flags: Vec<_> = libraries
        .chain([
            "-lstdc++",
            "-lm",
            "-Wl,--gc-sections,--strip-debug,--unresolved-symbols=ignore-all,--no-warn-symbol-ordering",
        ])
        .collect();
    let include = format!("-I{}", config("--includedir")?.trim());
    let source = context.root.join("xtask/bench/src/layout/compiler_main.c");
    let program = Program::compile(
        context.scratch("layout-run-time")?,
        &[source],
        &["-O2", &include],
        &link_flags,
    )?;
    let mut sources = files_in(&lua_sources(context)?, "c")?;
    sources.retain(|path| {
        TRAINING
            .iter()
            .chain(&TIMED)
            .any(|name| path.with_extension("bc").ends_with(name))
    });
    clang(&program.folder)?
        .args(["-c", "-O2", "-emit-llvm", "-Xclang", "-disable-llvm-passes"])
        .args(sources)
        .run()?;
    program.link("original", "lld", &[])?;
    program.record("original", &TRAINING.map(PathBuf::from))?;

    let orders = ["original", "c3", "cdsort", "page-aware"];
    for algorithm in &orders[1..] {
        program.codelayout(
            context,
            &format!("order --symbols original.map --algorithm {algorithm} -o order"),
        )?;
        program.link(algorithm, "lld", &["-Wl,--symbol-ordering-file=order"])?;
    }
    let expected = program.command("original").args(TIMED).read()?;
    let mut times = orders.map(|_| Vec::new());
    // Taking turns spreads any drift of the machine over all orders.
    for _ in 0..ROUNDS {
        for (name, times) in orders.iter().zip(&mut times) {
            let start = Instant::now();
            ensure!(
                program.command(name).args(TIMED).read()? == expected,
                "{name} prints something else"
            );
            times.push(start.elapsed().as_secs_f64() * 1000.0);
        }
    }
    print_header(&[
        "order",
        "far calls",
        "hot pages",
        "median time",
        "quartiles",
    ]);
    for (name, times) in orders.iter().zip(&mut times) {
        times.sort_by(f64::total_cmp);
        let report =
            &program.codelayout(context, &format!("report --symbols {name}.map"))?["before"];
        let (far, pages) = (
            report["far"]["percent"].as_f64().unwrap_or(f64::NAN),
            &report["hot_pages"],
        );
        println!(
            "| {name} | {far:.1}% | {pages} | {:.0} ms | {:.0} to {:.0} ms |",
            times[ROUNDS / 2],
            times[ROUNDS / 4],
            times[ROUNDS * 3 / 4]
        );
    }
    Ok(())
}
