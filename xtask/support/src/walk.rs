//! Made-up recordings with branch records, for binaries that cannot run here with any: a seeded
//! random walk through llvm-objdump's listing, which owes nothing to our own decoder.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::shell::{Run, debian};

const LOAD_ADDRESS: u64 = 0x5612_3400_0000;
const LIBRARY: u64 = 0x7f00_0000_1000 - LOAD_ADDRESS;
const BRANCHES: usize = 32;
/// The walk starts from, and calls indirectly, at most this many of the functions.
const HOT_FUNCTIONS: usize = 500;

#[derive(Clone, Copy)]
enum Step {
    Next,
    Call(Option<u64>),
    Jump(Option<u64>),
    Branch(u64),
    Return,
}

struct Listing {
    steps: Vec<(u64, Step)>,
    index: HashMap<u64, usize>,
    functions: Vec<u64>,
}

fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok()
}

fn step(text: &str) -> Step {
    let code = text.split('<').next().unwrap_or(text);
    let is_direct = text.contains('<') && !code.contains('*');
    let target = code
        .split_whitespace()
        .next_back()
        .and_then(hex)
        .filter(|_| is_direct);
    let name = code.split_whitespace().next().unwrap_or("");
    let is_conditional = ["j", "b.", "cb", "tb"]
        .iter()
        .any(|start| name.starts_with(start));
    match (name, target) {
        ("callq" | "bl" | "blr", _) => Step::Call(target),
        ("jmp" | "jmpq" | "b" | "br", _) => Step::Jump(target),
        ("retq" | "ret", _) => Step::Return,
        (_, Some(target)) if is_conditional => Step::Branch(target),
        _ => Step::Next,
    }
}

fn listing(binary: &Path) -> Result<Listing> {
    let flags = ["--disassemble", "--section=.text", "--no-show-raw-insn"];
    let text = debian("llvm-objdump-22", "llvm-22")?
        .args(flags)
        .arg(binary)
        .read()?;
    let mut steps = Vec::new();
    let mut functions = Vec::new();
    for line in text.lines() {
        if line.ends_with(">:") {
            // `_start` calls only the C library. Here its call would lead anywhere, and put much of
            // the walk under a caller without debug info, whose counts llvm-profgen drops and we keep.
            if !line.ends_with("<_start>:") {
                functions.extend(line.split(' ').next().and_then(hex));
            }
        } else if let Some((address, rest)) = line.split_once(':') {
            steps.extend(hex(address).map(|address| (address, step(rest))));
        }
    }
    let index: HashMap<u64, usize> = steps.iter().map(|step| step.0).zip(0..).collect();
    functions.retain(|address| index.contains_key(address));
    let stride = functions.len().div_ceil(HOT_FUNCTIONS).max(1);
    Ok(Listing {
        steps,
        index,
        functions: functions.into_iter().step_by(stride).collect(),
    })
}

/// The line that says where the executable segment is.
fn mapping(binary: &Path) -> Result<String> {
    let headers = debian("llvm-readelf-22", "llvm-22")?
        .arg("--segments")
        .arg(binary)
        .read()?;
    let line = headers
        .lines()
        .find(|line| line.contains("LOAD") && line.contains("R E"));
    let fields: Vec<u64> = line
        .context("no code")?
        .split_whitespace()
        .skip(1)
        .map_while(hex)
        .collect();
    let offset = fields[0] & !0xfff;
    let address = fields[1] & !0xfff;
    let size = (fields[1] + fields[3] - address).next_multiple_of(0x1000);
    let start = LOAD_ADDRESS + address;
    let name = binary.file_name().context("no name")?.display();
    Ok(format!(
        "PERF_RECORD_MMAP2 7/7: [{start:#x}({size:#x}) @ {offset:#x} 08:01 1 0]: r-xp /opt/{name}"
    ))
}

struct Walk<'a> {
    listing: &'a Listing,
    random: u64,
    at: u64,
    returns: Vec<u64>,
    branches: VecDeque<(u64, u64)>,
}

impl Walk<'_> {
    fn pick(&mut self, limit: usize) -> usize {
        self.random = self
            .random
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.random >> 33) as usize % limit
    }

    fn any_function(&mut self) -> u64 {
        self.listing.functions[self.pick(self.listing.functions.len())]
    }

    /// Runs up to and through the next taken branch.
    fn advance(&mut self) {
        let mut from = self.at;
        let to = loop {
            let Some(&index) = self.listing.index.get(&from) else {
                // Code outside the binary returns to it, or calls it.
                from = LIBRARY;
                break self.returns.pop().unwrap_or_else(|| self.any_function());
            };
            let next = self
                .listing
                .steps
                .get(index + 1)
                .map_or(LIBRARY, |step| step.0);
            match self.listing.steps[index].1 {
                Step::Call(target) => {
                    self.returns.push(next);
                    let too_deep = self.returns.len() > 12;
                    break if too_deep {
                        LIBRARY
                    } else {
                        target.unwrap_or_else(|| self.any_function())
                    };
                }
                Step::Jump(target) => break target.unwrap_or_else(|| self.any_function()),
                Step::Branch(target) if self.pick(2) == 0 => break target,
                Step::Return => break self.returns.pop().unwrap_or(LIBRARY),
                _ => from = next,
            }
        };
        self.branches.push_front((from, to));
        self.branches.truncate(BRANCHES);
        self.at = to;
    }
}

/// Writes a perf script of `samples` samples.
pub fn write_script(binary: &Path, samples: usize, stacks: bool, script: &Path) -> Result<()> {
    let listing = listing(binary)?;
    let mut walk = Walk {
        listing: &listing,
        random: 1,
        at: LIBRARY,
        returns: Vec::new(),
        branches: VecDeque::new(),
    };
    let mut out = BufWriter::new(File::create(script)?);
    writeln!(out, "{}", mapping(binary)?)?;
    for sample in 0..samples {
        // Fresh starts keep the walk from staying in an endless loop.
        if sample % 4 == 0 {
            walk.at = LIBRARY;
            walk.returns = Vec::new();
        }
        (0..BRANCHES).for_each(|_| walk.advance());
        if stacks {
            writeln!(out)?;
            for address in [&walk.at].into_iter().chain(walk.returns.iter().rev()) {
                writeln!(out, "\t{:16x}", LOAD_ADDRESS + address)?;
            }
        } else {
            write!(out, " {:16x}", LOAD_ADDRESS + walk.at)?;
        }
        for (from, to) in &walk.branches {
            write!(
                out,
                " {:#x}/{:#x}/P/-/-/1 ",
                LOAD_ADDRESS + from,
                LOAD_ADDRESS + to
            )?;
        }
        writeln!(out)?;
    }
    Ok(out.flush()?)
}
