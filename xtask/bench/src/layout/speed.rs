//! What ordering and tracing cost.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use anyhow::Result;
use xtask_support::Context;
use xtask_support::layout::shell;
use xtask_support::measure::{Cost, measure, median, print_header};
use xtask_support::shell::{Run, python};

use super::programs::{CLANG, Program};

fn time(context: &Context, folder: &Path, runs: usize, line: &str) -> Result<Cost> {
    median(runs, || measure(&shell(context, folder, line)?))
}

/// Writes `copies` of the program in `folder`, as one program.
fn multiply(folder: &Path, copies: u64) -> Result<()> {
    let symbols = fs::read_to_string(folder.join("symbols.tsv"))?;
    let calls = fs::read_to_string(folder.join("train.calls"))?;
    let mut all_symbols = String::new();
    let mut all_calls = String::new();
    for copy in 0..copies {
        for (row, address) in symbols.lines().filter_map(|line| line.rsplit_once("\t0x")) {
            let address = u64::from_str_radix(address, 16)? + (copy << 32);
            writeln!(all_symbols, "p{copy}_{row}\t{address}")?;
        }
        for (caller, rest) in calls.lines().filter_map(|line| line.split_once(' ')) {
            writeln!(all_calls, "p{copy}_{caller} p{copy}_{rest}")?;
        }
    }
    fs::write(folder.join("symbols"), all_symbols)?;
    Ok(fs::write(folder.join("calls"), all_calls)?)
}

/// The floor is the same command with an algorithm that only sorts.
pub(crate) fn order(context: &Context) -> Result<()> {
    let kit = context.kit("layout")?;
    let folder = context.scratch("layout-speed")?;
    python(&kit.join("score.py"))?
        .arg("unpack")
        .args([&kit.join("data/llvm"), &folder])
        .run()?;
    print_header(&[
        "functions",
        "page-aware",
        "its CPU",
        "its memory",
        "cdsort",
        "floor",
    ]);
    for (copies, runs) in [(1, 3), (10, 1)] {
        multiply(&folder, copies)?;
        let with = |algorithm: &str| {
            let line = format!(
                "codelayout order --symbols symbols --calls calls --page-size 4096 --algorithm {algorithm} -o order"
            );
            time(context, &folder, runs, &line)
        };
        let cost = with("page-aware")?;
        println!(
            "| {} | {:.2} s | {:.2} s | {:.0} MiB | {:.2} s | {:.2} s |",
            fs::read_to_string(folder.join("order"))?.lines().count(),
            cost.wall,
            cost.cpu,
            cost.peak_mib,
            with("cdsort")?.wall,
            with("density")?.wall,
        );
    }
    Ok(())
}

pub(crate) fn tracing(context: &Context) -> Result<()> {
    const FUNCTIONS: usize = 100_000;
    let program = Program::open(context, &CLANG)?;
    let mut calls = String::new();
    let mut bodies = String::new();
    for number in 0..FUNCTIONS {
        writeln!(calls, "call f{number}")?;
        writeln!(
            bodies,
            ".p2align 6\n.type f{number}, @function\nf{number}: ret"
        )?;
    }
    let source = format!(".globl main\nmain:\n{calls}xor %eax, %eax\nret\n{bodies}");
    fs::write(program.folder.join("many.s"), source)?;
    program.shell("clang-22 many.s -z noexecstack -o many")?;
    program.link("plain", "")?;

    print_header(&["command", "functions", "that ran", "alone", "traced"]);
    let compile = format!("./plain.bin {}", CLANG.test[1]);
    for (title, file, line) in [
        ("clang `--version`", "plain.bin", "./plain.bin --version"),
        ("clang `-O2 -c`", "plain.bin", &compile),
        ("nothing but first calls", "many", "./many"),
    ] {
        let alone = time(context, &program.folder, 5, line)?;
        let traced = time(
            context,
            &program.folder,
            5,
            &format!("codelayout trace -o cost.trace -- {line}"),
        )?;
        println!(
            "| {title} | {} | {} | {:.2} s | {:.2} s |",
            program
                .shell(&format!("nm {file} | grep -ci ' [tw] '"))?
                .trim(),
            program.shell("grep -c ^0x cost.trace")?.trim(),
            alone.wall,
            traced.wall,
        );
    }
    Ok(())
}
