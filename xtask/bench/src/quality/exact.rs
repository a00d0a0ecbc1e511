//! Exact counts of a run, from callgrind.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};
use sample_profgen::address_profile::EXTERNAL;
use xtask_support::shell::{Run, debian};

use super::workshop::Build;

/// What ran in one binary, by link-time address.
#[derive(Default)]
pub(super) struct Exact {
    pub(super) instructions: BTreeMap<u64, u64>,
    /// Taken jumps within a function, by source and target.
    pub(super) jumps: BTreeMap<(u64, u64), u64>,
    /// Calls and tail calls into the binary.
    pub(super) calls: BTreeMap<(u64, u64), u64>,
}

impl Exact {
    /// Runs `build` under callgrind, unless that has been done.
    pub(super) fn count(build: &Build, arguments: &[OsString]) -> Result<Self> {
        let counts = build.file("callgrind");
        // Older versions of Valgrind cannot read clang's DWARF 5.
        let stripped = build.file("stripped");
        if !counts.exists() {
            let mut strip = debian("llvm-objcopy-22", "llvm-22")?;
            strip.arg("--strip-debug").arg(&build.binary);
            strip.arg(&stripped).run()?;
            let unfinished = build.file("callgrind-unfinished");
            let mut valgrind = debian("valgrind", "valgrind")?;
            valgrind.args(["--tool=callgrind", "--dump-instr=yes", "--dump-line=no"]);
            valgrind.args(["--collect-jumps=yes", "--skip-plt=no", "--separate-recs=1"]);
            valgrind.args(["--compress-pos=no", "--compress-strings=no"]);
            valgrind.arg(format!("--callgrind-out-file={}", unfinished.display()));
            valgrind.arg(&stripped).args(arguments).capture()?;
            fs::rename(unfinished, &counts)?;
        }
        Self::parse(&fs::read_to_string(&counts)?)
            .with_context(|| format!("cannot read {}", counts.display()))
    }

    /// A line `calls=COUNT TARGET`, `jump=COUNT TARGET` or `jcnd=TAKEN/RUN TARGET` has its source on
    /// the next line. `ob=` names the file of what follows, and `cob=` that of the next callee.
    fn parse(text: &str) -> Option<Self> {
        let address = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
        let is_ours = |file: &str| file.ends_with(".stripped");
        let mut exact = Self::default();
        let mut is_inside = false;
        let mut is_callee_inside = None;
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            match line.split_once('=') {
                Some(("ob", file)) => is_inside = is_ours(file),
                Some(("cob", file)) => is_callee_inside = Some(is_ours(file)),
                Some((kind @ ("calls" | "jump" | "jcnd"), rest)) => {
                    let mut words = rest.split_whitespace();
                    let count: u64 = words.next()?.split('/').next()?.parse().ok()?;
                    let to = address(words.next()?)?;
                    let from = address(lines.next()?.split_whitespace().next()?)?;
                    if kind != "calls" && is_inside {
                        *exact.jumps.entry((from, to)).or_default() += count;
                    } else if kind == "calls" && is_callee_inside.take().unwrap_or(is_inside) {
                        let from = if is_inside { from } else { EXTERNAL };
                        *exact.calls.entry((from, to)).or_default() += count;
                    }
                }
                None if is_inside && line.starts_with("0x") => {
                    let (at, count) = line.trim_end().split_once(' ')?;
                    *exact.instructions.entry(address(at)?).or_default() +=
                        count.parse::<u64>().ok()?;
                }
                _ => {}
            }
        }
        (!exact.instructions.is_empty()).then_some(exact)
    }

    pub(super) fn runs(&self, address: u64) -> f64 {
        self.instructions.get(&address).map_or(0.0, |&n| n as f64)
    }

    /// As `sampleprof gen --unsymbolized-profile` reads it.
    pub(super) fn unsymbolized_profile(&self) -> String {
        let mut text = format!("{}\n", self.instructions.len());
        for (address, count) in &self.instructions {
            _ = writeln!(text, "{address:x}-{address:x}:{count}");
        }
        _ = writeln!(text, "{}", self.calls.len());
        for ((from, to), count) in &self.calls {
            _ = writeln!(text, "{from:x}->{to:x}:{count}");
        }
        text
    }
}
