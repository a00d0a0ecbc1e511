//! Steady-state time of clang in several orders, each made from the calls of the same training.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pgo_build::SpeedUp;
use xtask_support::Context;
use xtask_support::measure::print_header;
use xtask_support::shell::Run;

use super::programs::{CLANG, Program};

const TIMED: &str = "-O2 -c lua/lgc.c -o -";
/// One call times for this long. It adds its rounds to those of earlier calls on the same links.
const SITTING: Duration = Duration::from_secs(165);
const LINKS: [(&str, &str); 4] = [
    ("cdsort", "lld's cdsort"),
    ("plain", "plain link"),
    ("packed", "ours, page-aware"),
    ("mixed", "ours, for start-up with `--calls`"),
];

/// Of `second` over `first`, which were timed in pairs, with its 99% interval.
pub(super) fn speed_up(first: &[f64], second: &[f64]) -> String {
    let pairs: Vec<_> = first.iter().copied().zip(second.iter().copied()).collect();
    match SpeedUp::from_pairs(&pairs).filter(|_| first != second) {
        Some(SpeedUp {
            ratio, low, high, ..
        }) => format!("{ratio:.3}× ({low:.3} to {high:.3})"),
        None => String::new(),
    }
}

pub(crate) fn link(context: &Context) -> Result<()> {
    let program = Program::open(context, &CLANG)?;
    program.link("plain", "-Wl,-Map=plain.map,--no-demangle")?;
    program.count_calls()?;
    program.trace("plain", CLANG.train, "train.trace")?;
    program.link("cdsort", "-Wl,--call-graph-ordering-file=train.calls")?;
    for (link, flags) in [
        (
            "packed",
            "--symbols plain.map --page-size 4096 --algorithm page-aware",
        ),
        ("mixed", "--symbols plain.bin --trace train.trace"),
    ] {
        program.shell(&format!(
            "codelayout order {flags} --calls train.calls -o {link}.order"
        ))?;
        program.link(link, &format!("-Wl,--symbol-ordering-file={link}.order"))?;
    }
    print_header(&["order", "far calls", "start-up pages"]);
    for (link, title) in LINKS {
        let report = program.codelayout(&format!(
            "report --symbols {link}.bin --calls train.calls --trace train.trace"
        ))?;
        let far = report["before"]["far"]["percent"]
            .as_f64()
            .unwrap_or(f64::NAN);
        println!(
            "| {title} | {far:.1}% | {} |",
            report["startup"]["mean"]["before"]["pages"]
        );
    }
    Ok(fs::write(program.folder.join("rounds.json"), "[]")?)
}

pub(crate) fn time(context: &Context) -> Result<()> {
    let program = Program::open(context, &CLANG)?;
    let saved = program.folder.join("rounds.json");
    ensure!(saved.exists(), "run layout-steady-links first");
    let mut rounds: Vec<[f64; LINKS.len()]> = serde_json::from_slice(&fs::read(&saved)?)?;
    // How a file came into the cache decides the size of its pages there, so all are read alike.
    program.shell("sync *.bin; for file in *.bin; do dd if=$file iflag=nocache count=0; done")?;
    for (link, _) in LINKS {
        fs::read(program.binary(link))?;
    }
    let expected = program.command("plain", TIMED).capture()?.stdout;
    let sitting = Instant::now();
    while sitting.elapsed() < SITTING {
        let mut round = [0.0; LINKS.len()];
        for turn in 0..LINKS.len() {
            // Each order takes each place, and follows each other, in turn.
            let index = turn ^ (rounds.len() % LINKS.len());
            let (link, title) = LINKS[index];
            let clock = Instant::now();
            let output = program.command(link, TIMED).capture()?.stdout;
            round[index] = clock.elapsed().as_secs_f64();
            ensure!(output == expected, "{title} gives other code");
        }
        rounds.push(round);
    }
    fs::write(&saved, serde_json::to_vec(&rounds)?)?;

    let times = |index: usize| rounds.iter().map(|round| round[index]).collect::<Vec<_>>();
    print_header(&[
        "order",
        "median",
        &format!("speed-up over cdsort, {} rounds", rounds.len()),
    ]);
    for (index, (_, title)) in LINKS.iter().enumerate() {
        let mut sorted = times(index);
        sorted.sort_by(f64::total_cmp);
        let median = 1e3 * sorted[sorted.len() / 2];
        println!(
            "| {title} | {median:.0} ms | {} |",
            speed_up(&times(0), &times(index))
        );
    }
    Ok(())
}
