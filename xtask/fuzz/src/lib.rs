//! One entry point for each group of parsers. Each takes any bytes, and puts what it accepts to
//! use; a panic is a finding. `cargo xtask fuzz` drives them, and the test here replays their
//! seeds and past findings, which are the files in `fixtures/fuzz/NAME/`.

mod art;
mod jit;
mod layout;
mod perf;
mod sample;

use std::path::{Path, PathBuf};

/// A group of parsers.
pub struct Target {
    /// Its name on the command line and under `fixtures/fuzz/`.
    pub name: &'static str,
    /// Feeds it one input.
    pub run: fn(&[u8]),
    seeds: fn() -> Vec<Vec<u8>>,
}

/// Every target.
pub const TARGETS: &[Target] = &[
    Target {
        name: "sample-text",
        run: sample::run,
        seeds: sample::text_seeds,
    },
    Target {
        name: "sample-binary",
        run: sample::run,
        seeds: sample::binary_seeds,
    },
    Target {
        name: "perf-script",
        run: perf::script,
        seeds: Vec::new,
    },
    Target {
        name: "perf-data",
        run: perf::data,
        seeds: perf::data_seeds,
    },
    Target {
        name: "elf",
        run: perf::elf,
        seeds: || read_all(&["demo/app"]),
    },
    Target {
        name: "dex",
        run: art::app,
        seeds: art::app_seeds,
    },
    Target {
        name: "art-profile",
        run: art::profile,
        seeds: art::profile_seeds,
    },
    Target {
        name: "art-text",
        run: art::text,
        seeds: || read_all(&["art/baseline-prof.txt", "art/mapping.txt"]),
    },
    Target {
        name: "layout",
        run: layout::run,
        seeds: || {
            read_all(&[
                "layout/shop.map",
                "layout/shop-gold.map",
                "layout/callgrind.out",
            ])
        },
    },
    Target {
        name: "jit",
        run: jit::run,
        seeds: || read_all(&["jit/base/Bits.dasm", "jit/diff/Words.dasm"]),
    },
];

impl Target {
    /// Its inputs from `fixtures/`, past findings included.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        let kept = pgokit_fs::files_below(&fixture("fuzz").join(self.name)).flatten();
        (self.seeds)()
            .into_iter()
            .chain(kept.flat_map(std::fs::read))
            .collect()
    }
}

/// Keeps the libraries on the calling thread, so that coverage depends on the input alone.
pub fn use_one_thread() {
    let _ = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global();
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../fixtures")
        .join(name)
}

fn read(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap_or_else(|error| panic!("fixtures/{name}: {error}"))
}

fn read_all(names: &[&str]) -> Vec<Vec<u8>> {
    names.iter().map(|name| read(name)).collect()
}

#[test]
fn seeds_and_past_findings_cause_no_panic() {
    for target in TARGETS {
        let seeds = target.seeds();
        assert!(!seeds.is_empty(), "{} has no seeds", target.name);
        seeds.iter().for_each(|seed| (target.run)(seed));
    }
}
