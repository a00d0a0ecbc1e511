//! The estimated counts of machine code, against the exact ones.

use std::collections::BTreeMap;

use anyhow::Result;
use sample_profgen::address_profile::{AddressProfile, Collector, EXTERNAL, Options};
use sample_profgen::pgokit_binary::{Binary, Flow, Image};
use sample_profgen::pgokit_perf::{self, Event};
use xtask_support::Context;
use xtask_support::measure::print_header;

use super::exact::Exact;
use super::programs::chosen;
use super::scores::{Odds, Overlap};
use super::training::Trainer;
use super::way::Way;
use super::workshop::Workshop;

/// One recording has the evidence of a default one of 150 seconds; every nth sample and trace of it
/// stand for a shorter one.
const DENSE: (&[&str], u32) = (&["--overhead=30"], 10);
const LENGTHS: [(&str, usize); 3] = [("5 s", 30), ("30 s", 5), ("150 s", 1)];

fn estimate<'a>(
    image: &'a Image,
    recording: &[u8],
    every: usize,
    has_traces: bool,
) -> Result<AddressProfile<'a>> {
    let mut collector = Collector::new(Binary::parse(image)?, &[], &Options::new());
    let mut samples = 0;
    let mut traces = 0;
    pgokit_perf::data::read(recording, |event| {
        let is_kept = match event {
            Event::Sample(_) => {
                samples += 1;
                samples % every == 0
            }
            Event::Trace(_) => {
                traces += 1;
                has_traces && traces % every == 0
            }
            _ => true,
        };
        if is_kept {
            collector.add(event);
        }
    })?;
    Ok(collector.finish()?)
}

/// The overlap of instructions' counts, the odds of conditional branches, and the overlap of calls.
fn score(profile: &AddressProfile<'_>, exact: &Exact) -> [f64; 3] {
    let binary = profile.binary();
    let counts = profile.total();
    let mut blocks = Overlap::default();
    for ((first, last), count) in counts.ranges().iter() {
        for instruction in binary.instructions(first..last + 1) {
            blocks.estimate.insert(instruction.address, count as f64);
        }
    }
    let edges: BTreeMap<_, _> = profile.edges().iter().collect();
    let mut odds = Odds::default();
    for (&address, &runs) in &exact.instructions {
        blocks.truth.insert(address, runs as f64);
        if let Some(instruction) = binary.instruction(address)
            && let Flow::Branch(target) = instruction.flow
        {
            let edge = |to| edges.get(&(address, to)).map_or(0.0, |&count| count as f64);
            let all = edge(target) + edge(instruction.end());
            let estimate = if all > 0.0 { edge(target) / all } else { 0.5 };
            let taken = exact.jumps.get(&(address, target));
            let taken = taken.map_or(0.0, |&count| count as f64);
            odds.add(&[(estimate, taken), (1.0 - estimate, runs as f64 - taken)]);
        }
    }
    let is_call = |from, to| {
        let is_entry = binary.symbol_at(to).is_some_and(|s| s.address == to);
        from != EXTERNAL && is_entry
    };
    let inner_calls = |calls: &mut dyn Iterator<Item = ((u64, u64), u64)>| {
        let inner = calls.filter(|&((from, to), _)| is_call(from, to));
        inner.map(|(call, count)| (call, count as f64)).collect()
    };
    let calls = Overlap {
        estimate: inner_calls(&mut counts.branches().iter()),
        truth: inner_calls(&mut exact.calls.iter().map(|(&call, &count)| (call, count))),
    };
    [blocks.score(), odds.score(), calls.score()]
}

fn print_row(title: &str, cells: &[[f64; 3]]) {
    let cell = |scores: &[f64; 3]| {
        scores
            .map(|score| format!("{:.1}", 100.0 * score))
            .join(" / ")
    };
    let cells: Vec<String> = cells.iter().map(cell).collect();
    println!("| {title} | {} |", cells.join(" | "));
}

pub(crate) fn run(context: &Context) -> Result<()> {
    let shop = Workshop::new(context)?;
    let programs = chosen("tuning held-out")?;
    let mut titles = vec!["blocks / branches / calls, in %".to_owned()];
    for kind in ["", ", no traces"] {
        titles.extend(LENGTHS.map(|(length, _)| format!("{length}{kind}")));
    }
    print_header(&Vec::from_iter(titles.iter().map(String::as_str)));
    let mut means = vec![[0.0; 3]; 2 * LENGTHS.len()];
    for program in &programs {
        let trainer = Trainer::new(&shop, program);
        let build = trainer.recorded_build(&Way::parse("exact lines")?)?;
        let exact = trainer.exact(&build)?;
        let recording = std::fs::read(trainer.record(&build, DENSE.0, DENSE.1, 1)?)?;
        let image = Image::open(&build.binary)?;
        let mut row = Vec::new();
        for has_traces in [true, false] {
            for (_, every) in LENGTHS {
                row.push(score(
                    &estimate(&image, &recording, every, has_traces)?,
                    &exact,
                ));
            }
        }
        print_row(&program.title(), &row);
        for (mean, score) in means.as_flattened_mut().iter_mut().zip(row.as_flattened()) {
            *mean += score / programs.len() as f64;
        }
    }
    print_row("mean", &means);
    Ok(())
}
