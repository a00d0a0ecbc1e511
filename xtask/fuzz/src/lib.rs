//! One entry point for each group of parsers. Each takes any bytes, and puts what it accepts to
//! use. A panic is a finding, and so is a small input that takes much memory. `cargo xtask fuzz`
//! drives them, and the test here replays their seeds and past findings, which are the files in
//! `fixtures/fuzz/NAME/`.

mod art;
mod commands;
mod inputs;
mod instr;
mod jit;
mod layout;
mod perf;
mod sample;

use crate::inputs::{SMALL_INPUT, fixture, read_all};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const HEAP_FOR_SMALL_INPUT: usize = 24 << 20;

/// A group of parsers.
pub struct Target {
    /// Its name on the command line and under `fixtures/fuzz/`.
    pub name: &'static str,
    run: fn(&[u8]),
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
        name: "instr-profile",
        run: instr::profile,
        seeds: instr::profile_seeds,
    },
    Target {
        name: "instr-program",
        run: instr::program,
        seeds: || read_all(&["instr/correlated.debug"]),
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
        seeds: || {
            read_all(&[
                "art/baseline-prof.txt",
                "art/mapping.txt",
                "art/r8/mapping.txt",
                "art/r8/usage.txt",
            ])
        },
    },
    Target {
        name: "layout",
        run: layout::run,
        seeds: layout::seeds,
    },
    Target {
        name: "jit",
        run: jit::run,
        seeds: || read_all(&["jit/base/Bits.dasm", "jit/diff/Words.dasm"]),
    },
    Target {
        name: "commands",
        run: commands::run,
        seeds: commands::seeds,
    },
];

impl Target {
    /// Feeds it one input.
    pub fn run(&self, data: &[u8]) {
        let before = HEAP.current_usage();
        HEAP.reset_peak_usage();
        (self.run)(data);
        let taken = HEAP.peak_usage().saturating_sub(before);
        assert!(
            data.len() >= SMALL_INPUT || taken <= HEAP_FOR_SMALL_INPUT,
            "{}: {} bytes of input took {taken} of memory",
            self.name,
            data.len()
        );
    }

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

#[test]
fn seeds_and_past_findings_cause_no_panic() {
    for target in TARGETS {
        let seeds = target.seeds();
        assert!(!seeds.is_empty(), "{} has no seeds", target.name);
        seeds.iter().for_each(|seed| target.run(seed));
    }
}
