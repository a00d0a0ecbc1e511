//! The pages of code that start-up touches, in our order and in the peers'.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use xtask_support::Context;
use xtask_support::measure::print_header;

use super::programs::{MDBOOK, Program, RECIPES};

/// Each link's file, and its name in tables.
pub(super) const LINKS: [(&str, &str); 4] = [
    ("plain", "plain link"),
    ("cdsort", "lld's cdsort"),
    ("temporal", "LLVM's temporal order"),
    ("ours", "ours"),
];

/// LLVM would otherwise keep only the first 10,000 functions of a trace.
const MERGE: &str = "llvm-profdata-22 merge --temporal-profile-max-trace-length=1000000";
const WITH_TEMPORAL: &str = "-Wl,--bp-startup-sort=function,--irpgo-profile";

/// The mean pages and bytes of functions, in runs that are traced on the linked program itself.
fn measure(program: &Program<'_>, link: &str, commands: &[&str]) -> Result<(f64, f64)> {
    program.trace(link, commands, "measured.trace")?;
    let report = program.codelayout(&format!(
        "report --symbols {link}.bin --trace measured.trace"
    ))?;
    let mean = &report["startup"]["mean"];
    let [pages, bytes] = [&mean["before"]["pages"], &mean["function_bytes"]]
        .map(|figure| figure.as_f64().unwrap_or(f64::NAN));
    Ok((pages, bytes))
}

/// Our traces as a text profile of LLVM's, for a program that has no instrumented build.
fn as_temporal_profile(trace: &str) -> String {
    let mut names = BTreeSet::new();
    let mut runs = Vec::new();
    for run in trace.split("\nrun ").skip(1) {
        let functions: Vec<_> = run
            .lines()
            .skip(1)
            .filter_map(|line| line.split(' ').nth(2))
            .collect();
        runs.push(format!("1\n{}\n", functions.join(",")));
        names.extend(functions);
    }
    let count = runs.len();
    let records: String = names
        .iter()
        .map(|name| format!("{name}\n1\n1\n1\n\n"))
        .collect();
    format!(
        ":ir\n:temporal_prof_traces\n{count}\n{count}\n{}\n{records}",
        runs.concat()
    )
}

/// Makes all links, and gives those of LLVM's order beyond the one in [`LINKS`].
fn link_all(program: &Program<'_>) -> Result<Vec<(&'static str, &'static str)>> {
    program.link("plain", "")?;
    program.trace("plain", program.recipe.train, "train.trace")?;
    program.shell("codelayout order --symbols plain.bin --trace train.trace -o ours.order")?;
    program.link("ours", "-Wl,--symbol-ordering-file=ours.order")?;

    program.count_calls()?;
    program.link("cdsort", "-Wl,--call-graph-ordering-file=train.calls")?;

    let trace = fs::read_to_string(program.folder.join("train.trace"))?;
    fs::write(
        program.folder.join("train.proftext"),
        as_temporal_profile(&trace),
    )?;
    program.shell(&format!(
        "{MERGE} train.proftext -o train.profdata; llvm-profdata-22 order train.profdata -o llvm.order"
    ))?;
    program.link("temporal", &format!("{WITH_TEMPORAL}=train.profdata"))?;
    program.link("profdata", "-Wl,--symbol-ordering-file=llvm.order")?;
    let mut more = vec![("profdata", "the same, by `llvm-profdata order`")];
    if program.folder.join("instrumented").exists() {
        for (number, arguments) in program.recipe.train.iter().enumerate() {
            let name = program.recipe.name;
            program.shell(&format!(
                "LLVM_PROFILE_FILE={number}.profraw instrumented/release/{name} {arguments}"
            ))?;
        }
        program.shell(&format!("{MERGE} *.profraw -o instrumented.profdata"))?;
        program.link(
            "instrumented",
            &format!("{WITH_TEMPORAL}=instrumented.profdata"),
        )?;
        program.shell("codelayout order --symbols plain.bin --trace instrumented.profdata -o ours-instrumented.order")?;
        program.link(
            "ours-instrumented",
            "-Wl,--symbol-ordering-file=ours-instrumented.order",
        )?;
        more.push(("instrumented", "LLVM's, from an instrumented build"));
        more.push(("ours-instrumented", "ours, from that build's profile"));
    }
    Ok(more)
}

pub(crate) fn pages(context: &Context) -> Result<()> {
    print_header(&[
        "program",
        "order",
        "pages",
        "of plain",
        "of the functions' bytes",
        "training",
        "another kind of job",
    ]);
    for recipe in RECIPES {
        let program = Program::open(context, recipe)?;
        let more = link_all(&program)?;
        let mut plain = None;
        for (link, title) in LINKS[..3].iter().chain(&more).chain(&LINKS[3..]) {
            let (pages, bytes) = measure(&program, link, recipe.test)?;
            println!(
                "| {} | {title} | {pages} | {:.0}% | {:.2}× | {} | {} |",
                recipe.name,
                100.0 * pages / *plain.get_or_insert(pages),
                pages * 4096.0 / bytes,
                measure(&program, link, recipe.train)?.0,
                measure(&program, link, &[recipe.unlike])?.0,
            );
        }
    }
    Ok(())
}

/// Orders one release of a Rust program with what was made from the one before.
pub(crate) fn next_release(context: &Context) -> Result<()> {
    let program = Program::open(context, &MDBOOK)?;
    program.shell("sh link-earlier.sh -o earlier.bin")?;
    program.trace("earlier", MDBOOK.train, "earlier.trace")?;
    program.link("plain", "")?;
    program.trace("plain", MDBOOK.train, "train.trace")?;
    let (plain, _) = measure(&program, "plain", MDBOOK.test)?;
    print_header(&["mdbook 0.5.4, ordered with", "pages", "share of the gain"]);
    println!("| nothing | {plain} | |");
    let mut fresh = None;
    for (title, flags) in [
        ("its own traces", "--symbols plain.bin --trace train.trace"),
        (
            "the traces of 0.5.3",
            "--symbols plain.bin --trace earlier.trace",
        ),
        (
            "the order file of 0.5.3",
            "--symbols earlier.bin --trace earlier.trace",
        ),
    ] {
        program.shell(&format!("codelayout order {flags} -o next.order"))?;
        program.link("next", "-Wl,--symbol-ordering-file=next.order")?;
        let (pages, _) = measure(&program, "next", MDBOOK.test)?;
        let gain = (plain - pages) / (plain - *fresh.get_or_insert(pages));
        println!("| {title} | {pages} | {:.0}% |", 100.0 * gain);
    }
    Ok(())
}
