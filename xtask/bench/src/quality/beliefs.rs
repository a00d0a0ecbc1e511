//! What LLVM believes about the code that it has built, against what that code then does.
//!
//! With `-pgo-analysis-map`, LLVM writes each machine block's frequency and branch probabilities,
//! and each function's entry count, into the binary. Its verdicts are the sections `.text.hot` and
//! `.text.unlikely`, which the link map shows.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context as _, Result, ensure};
use sample_profgen::pgokit_binary::Compiler;
use serde_json::Value;
use xtask_support::Context;
use xtask_support::measure::print_header;
use xtask_support::shell::{Run, debian};

use super::exact::Exact;
use super::programs::chosen;
use super::scores::{Odds, Overlap, percent};
use super::training::Trainer;
use super::way::Way;
use super::workshop::{Build, Workshop};

/// rustc has no flag for the map, so for this job alone lld generates its code.
const THROUGH_LLD: [&str; 3] = [
    "-Clinker-plugin-lto",
    "-Clink-arg=-Wl,--lto-basic-block-address-map",
    "-Clink-arg=-Wl,-mllvm,-pgo-analysis-map=func-entry-count,-mllvm,-pgo-analysis-map=bb-freq,\
     -mllvm,-pgo-analysis-map=br-prob",
];

#[derive(Default)]
struct Beliefs {
    /// The overlap of the blocks within each function, times the bytes that it ran, and those bytes.
    blocks: (f64, f64),
    odds: Odds,
    entries: Overlap<u64>,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Beliefs {
    /// Takes one function of `llvm-readobj --bb-addr-map`.
    fn add(&mut self, function: &Value, exact: &Exact) -> Option<()> {
        const CERTAIN: f64 = (1_u64 << 31) as f64;
        let mut blocks = Vec::new();
        let mut starts = BTreeMap::new();
        for range in items(&function["BB Ranges"]) {
            for block in items(&range["BB Entries"]) {
                let start = range["Base Address"].as_u64()? + block["Offset"].as_u64()?;
                starts.insert(block["ID"].as_u64()?, start);
                blocks.push(start..start + block["Size"].as_u64()?);
            }
        }
        let analyses = &function["PGO analyses"];
        let entries = analyses["FuncEntryCount"].as_f64()?;
        let mut within = Overlap::default();
        self.entries
            .estimate
            .insert(function["At"].as_u64()?, entries);
        self.entries.truth.insert(function["At"].as_u64()?, 0.0);
        for (block, believed) in blocks.into_iter().zip(items(&analyses["PGO BB entries"])) {
            if block.is_empty() {
                continue;
            }
            let size = (block.end - block.start) as f64;
            let runs = exact.runs(block.start);
            let frequency = believed["Frequency"].as_f64()?;
            within.estimate.insert(block.start, size * frequency);
            within.truth.insert(block.start, size * runs);

            // By target: the believed probability and the true count.
            let mut ways = BTreeMap::<u64, (f64, f64)>::new();
            for next in items(&believed["Successors"]) {
                let target = *starts.get(&next["ID"].as_u64()?)?;
                ways.entry(target).or_default().0 += next["Probability"].as_f64()? / CERTAIN;
            }
            if ways.len() < 2 {
                continue;
            }
            let mut fallen_through = runs;
            for (&(_, to), &count) in exact.jumps.range((block.start, 0)..(block.end, 0)) {
                ways.entry(to).or_default().1 += count as f64;
                fallen_through -= count as f64;
            }
            // The next block may start after some padding.
            if let Some((_, way)) = ways.range_mut(block.end..).next() {
                way.1 += fallen_through.max(0.0);
            }
            self.odds.add(&Vec::from_iter(ways.into_values()));
        }
        let bytes: f64 = within.truth.values().sum();
        if bytes > 0.0 {
            self.blocks.0 += bytes * within.score();
            self.blocks.1 += bytes;
        }
        Some(())
    }

    fn of(build: &Build, exact: &Exact) -> Result<Self> {
        let mut read = debian("llvm-readobj-22", "llvm-22")?;
        read.args(["--bb-addr-map", "--elf-output-style=JSON"]);
        let files: Value = serde_json::from_str(&read.arg(&build.binary).read()?)?;
        let mut beliefs = Self::default();
        for function in items(&files[0]["BBAddrMap"]) {
            let added = beliefs.add(&function["Function"], exact);
            added.context("llvm-readobj printed an incomplete function")?;
        }
        for (&(_, to), &count) in &exact.calls {
            if let Some(entries) = beliefs.entries.truth.get_mut(&to) {
                *entries += count as f64;
            }
        }
        Ok(beliefs)
    }
}

/// The share of the executed instructions that lie in input sections whose names start so.
fn share_in(sections: &str, link_map: &str, exact: &Exact) -> Result<f64> {
    let marker = format!(":({sections}");
    let mut inside = 0;
    for line in link_map.lines().filter(|line| line.contains(&marker)) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let start = u64::from_str_radix(words[0], 16)?;
        let end = start + u64::from_str_radix(words[2], 16)?;
        inside += exact
            .instructions
            .range(start..end)
            .map(|(_, n)| n)
            .sum::<u64>();
    }
    Ok(inside as f64 / exact.instructions.values().sum::<u64>() as f64)
}

pub(crate) fn run(context: &Context) -> Result<()> {
    let shop = Workshop::new(context)?;
    let ways = Way::chosen("instrumented; exact; default")?;
    print_header(&[
        "program",
        "profile",
        "blocks",
        "branches",
        "entries",
        "ran as hot",
        "ran as cold",
        "instructions",
        "jumps",
        "calls",
    ]);
    for program in chosen("tuning held-out")? {
        let mut trainer = Trainer::new(&shop, program);
        let compiler = shop.producer(program).compiler;
        ensure!(
            compiler != Compiler::Gcc,
            "GCC does not note what it believes"
        );
        if compiler == Compiler::Rustc {
            trainer.last_flags = THROUGH_LLD.map(str::to_owned).into();
        }
        for way in &ways {
            let build = trainer.build(way)?;
            let exact = trainer.exact(&build)?;
            let beliefs = Beliefs::of(&build, &exact)?;
            let link_map = fs::read_to_string(build.file("map"))?;
            let scores = [
                beliefs.blocks.0 / beliefs.blocks.1,
                beliefs.odds.score(),
                beliefs.entries.score(),
                share_in(".text.hot.", &link_map, &exact)?,
                share_in(".text.unlikely.", &link_map, &exact)?,
            ];
            let totals = [
                exact.instructions.values().sum::<u64>(),
                exact.jumps.values().sum(),
                exact.calls.values().sum(),
            ];
            println!(
                "| {} | {} | {} | {} |",
                program.title(),
                way.title,
                scores.map(percent).join(" | "),
                totals
                    .map(|n| format!("{:.2} M", n as f64 / 1e6))
                    .join(" | ")
            );
        }
    }
    Ok(())
}
