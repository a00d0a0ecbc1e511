//! How much slower a program runs while it is recorded, and what that buys.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use pgokit_perf::Event;
use xtask_support::Context;
use xtask_support::measure::print_header;
use xtask_support::shell::Run;

use super::programs::{Program, chosen};
use super::training::Trainer;
use super::way::Way;
use super::workshop::Workshop;

const PAIRS: usize = 60;
/// The length of a timed run, and of the one in which traces are counted, in twentieths of a second.
const SHORT_RUN: u32 = 5;
const LONG_RUN: u32 = 30;

struct Subject<'a> {
    shop: &'a Workshop<'a>,
    program: &'a Program,
    binary: PathBuf,
    sampleprof: &'a Path,
}

impl Subject<'_> {
    /// A shell between the recorder and the program takes the time, which leaves out making the
    /// profile.
    fn seconds(&self, record_flags: Option<&[&str]>, length: u32) -> Result<f64> {
        let mut command = Command::new("env");
        if let Some(flags) = record_flags {
            command
                .arg(self.sampleprof)
                .args(["record", "--timer", "-o", "overhead.prof"]);
            command.args(flags).arg("--");
        }
        let timed = "TIMEFORMAT=%3R; exec 2>&1; time \"$@\" >/dev/null";
        command
            .args(["bash", "-c", timed, "bash"])
            .arg(&self.binary);
        let rounds = length * self.program.rounds;
        command.args(self.shop.arguments(self.program, "test", rounds));
        Ok(command
            .current_dir(&self.shop.folder)
            .read()?
            .trim()
            .parse()?)
    }

    /// The slowdown of each pair of runs in per cent, sorted.
    fn slowdowns(&self) -> Result<Vec<f64>> {
        let mut percents = Vec::new();
        for pair in 0..PAIRS {
            // The order alternates, since a run is affected by the one before it.
            let mut times = [0.0; 2];
            for index in [pair % 2, 1 - pair % 2] {
                times[index] = self.seconds((index == 1).then_some(&[]), SHORT_RUN)?;
            }
            percents.push(100.0 * (times[1] / times[0] - 1.0));
        }
        percents.sort_by(f64::total_cmp);
        Ok(percents)
    }

    /// Traces, and branches in them, for each second.
    fn evidence(&self) -> Result<(f64, f64)> {
        let seconds = self.seconds(Some(&["--keep", "overhead.data"]), LONG_RUN)?;
        let mut traces = 0.0;
        let mut branches = 0.0;
        let recording = std::fs::read(self.shop.folder.join("overhead.data"))?;
        pgokit_perf::data::read(&recording, |event| {
            if let Event::Trace(trace) = event {
                traces += 1.0;
                branches += trace.branches.len() as f64;
            }
        })?;
        Ok((traces / seconds, branches / seconds))
    }
}

pub(crate) fn run(context: &Context) -> Result<()> {
    let shop = Workshop::new(context)?;
    let sampleprof = context.bin("sampleprof")?;
    let mut subjects = Vec::new();
    for program in chosen("sqlite quickjs luau")? {
        let binary = Trainer::new(&shop, program)
            .recorded_build(&Way::parse("default")?)?
            .binary;
        subjects.push(Subject {
            shop: &shop,
            program,
            binary,
            sampleprof: &sampleprof,
        });
    }
    print_header(&[
        "program",
        "slowed by",
        "95% interval",
        "traces a second",
        "traced branches a second",
    ]);
    for subject in subjects {
        let percents = subject.slowdowns()?;
        // The median lies between these two order statistics with a probability of 95%.
        let rank = ((PAIRS as f64 - 1.96 * (PAIRS as f64).sqrt()) / 2.0) as usize;
        let interval = format!(
            "{:.1}% to {:.1}%",
            percents[rank - 1],
            percents[PAIRS - rank]
        );
        let (traces, branches) = subject.evidence()?;
        let name = subject.program.name;
        println!(
            "| {name} | {:.1}% | {interval} | {traces:.0} | {branches:.0} |",
            percents[PAIRS / 2]
        );
    }
    Ok(())
}
